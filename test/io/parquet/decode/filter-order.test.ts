import { expect, it } from 'vitest';
import { col } from '../../../../src/index.js';
import { FilterOrder } from '../../../../src/io/parquet/decode/filter-order.js';
import { bound } from '../../../plan/plans.js';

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
