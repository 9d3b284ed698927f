import { join } from 'node:path';
import { expect, it } from 'vitest';
import { col, range, scanParquet, when } from '../../../../src/index.js';
import { FilterOrder } from '../../../../src/io/parquet/decode/filter-order.js';
import { bound } from '../../../plan/plans.js';
import { tuned } from '../../../support/settings.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';

const folder = temporaryFolder();

/** The order after some batches in which each filter has passed its share of the rows. */
function settled(filters, shares: readonly number[]): readonly number[] {
  const order = new FilterOrder(filters.map(bound));
  for (let batch = 0; batch < 20; batch++) {
    let alive = 1000;
    for (const index of order.next()) {
      order.note(index, alive, alive * shares[index]!);
      alive *= shares[index]!;
    }
  }
  return order.next();
}

const [a, b, c] = ['int8', 'int32', 'int64'].map((name) => col(name).gt(0));

it('applies first the filters that drop the most rows, and keeps the ends of a range together', () => {
  expect(settled([a, b, col('int32').lt(9), c], [0.9, 0.8, 0.1, 0.5])).toEqual([1, 2, 3, 0]);
});

it('leaves a costly filter until a cheap one has thinned its rows', () => {
  expect(settled([col('string').like('%a%b%'), a], [0.1, 0.5])).toEqual([1, 0]);
});

it('moves no filter past one that can fail', () => {
  const failing = col('string').cast('int32').gt(0);
  expect(settled([a, b, failing, c], [0.9, 0.8, 0.1, 0.01])).toEqual([1, 0, 2, 3]);
});

it.each([
  ['float64', 2n ** 60n + 1n],
  ['int64!', null],
])('does not fail on a value that is no %s, in a row that an earlier filter drops', async (type, unreadable) => {
  const path = join(folder, 'guarded.parquet');
  const place = col('id').mod(50);
  const value = when(place.eq(35), unreadable).otherwise(place.cast('int64'));
  await range(0, 2000)
    .select({ ok: place.lt(10), value })
    .writeParquet(path);
  const guarded = scanParquet(path, { schema: { ok: 'bool', value: type } }).filter(col('ok'));
  const options = tuned({ threads: 1 }, { batchRows: 100 });
  expect(await guarded.filter(col('value').eq(3)).count(options)).toBe(40);
});
