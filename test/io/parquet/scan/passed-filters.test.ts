import { expect, it } from 'vitest';
import { col, scanParquet } from '../../../../src/index.js';
import { doubles, int32s, leaf, OPTIONAL, oneColumn, TYPE } from '../../../support/parquet-builder.js';

const ORDERED = { 7: [{ 1: {} }] };
const x = col('x');
const countOf = (file, condition) => scanParquet(file).filter(condition).count();
const integers = (page, statistics) => oneColumn(leaf('x', TYPE.INT32, OPTIONAL), 3, [page], { statistics }, ORDERED);
const BOUNDS = { 5: int32s(7), 6: int32s(4) };

it('does not decode a column for a comparison that all its values pass', async () => {
  const tooShort = integers({ body: int32s(4), definitions: [1, 1, 1] }, { 3: 0n, ...BOUNDS });
  for (const condition of [x.gte(4), x.lt(8), x.neq(9), x.between(4, 7)])
    expect(await countOf(tooShort, condition)).toBe(3);
  await expect(countOf(tooShort, x.gt(4))).rejects.toMatchObject({ code: 'CORRUPT_DATA' });
});

it('still puts that column out, at the rows that pass the other filters', async () => {
  const file = integers({ body: int32s(4, 7, 5), definitions: [1, 1, 1] }, { 3: 0n, ...BOUNDS });
  const rows = scanParquet(file, { rowIndexColumn: 'at' }).filter(x.gte(4).and(col('at').mod(2).eq(0)));
  expect(await rows.select('x').toArray()).toEqual([{ x: 4 }, { x: 5 }]);
});

it.each([
  ['are counted', { 3: 1n, ...BOUNDS }],
  ['are not counted', BOUNDS],
])('drops the nulls, where they %s', async (_, statistics) => {
  expect(await countOf(integers({ body: int32s(4, 7), definitions: [1, 0, 1] }, statistics), x.gte(4))).toBe(2);
});

it('drops a NaN, of which the bounds say nothing', async () => {
  const statistics = { 3: 0n, 5: doubles(7), 6: doubles(4) };
  const file = oneColumn(
    leaf('x', TYPE.DOUBLE),
    3,
    [{ count: 3, body: doubles(4, Number.NaN, 7) }],
    { statistics },
    ORDERED,
  );
  expect(await countOf(file, x.lt(8))).toBe(2);
});
