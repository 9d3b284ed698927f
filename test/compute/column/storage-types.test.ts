// Kernels that work on whole vectors, or on as few bytes as a value needs, at the sizes where those change.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asc, col, desc, fromRows, scanParquet } from '../../../src/index.js';

const EDGES = Array.from({ length: 64 }, (_, bits) => 1n << BigInt(bits))
  .flatMap((power) => [power - 1n, power, -power, -power - 1n])
  .filter((value) => BigInt.asIntN(64, value) === value);

const order = (left, right) => (left < right ? -1 : Number(left > right));

test.each([
  ['int64', EDGES],
  ['int32', EDGES.filter((value) => BigInt.asIntN(32, value) === value).map(Number)],
])('%s sorts in order across every change of length, before and after another key', async (type, values) => {
  const rows = [null, ...values].flatMap((value) => [2, 1].map((side) => ({ value, side })));
  const table = fromRows(rows, { schema: { value: type, side: 'int32' } });
  const ascending = [null, ...values.toSorted(order)];
  const distinct = [...new Set(ascending)];
  const unique = table.distinct();
  expect(await unique.sort(asc('value', { nulls: 'first' }), 'side').toArray()).toEqual(
    distinct.flatMap((value) => [1, 2].map((side) => ({ value, side }))),
  );
  expect(await unique.sort('side', desc('value')).toArray()).toEqual(
    [1, 2].flatMap((side) => distinct.toReversed().map((value) => ({ value, side }))),
  );
});

test('a filter that drops few rows keeps the others whole, in every storage type and through Parquet', async () => {
  const schema = { id: 'int32', small: 'int32', large: 'int64', wide: 'decimal(30,0)', flag: 'bool' } as const;
  const cases = fc.tuple(
    fc.array(fc.nat(5), { minLength: 60, maxLength: 200 }),
    fc.array(fc.nat(200), { maxLength: 3 }),
  );
  const property = fc.asyncProperty(cases, async ([draws, dropped]) => {
    const rows = draws.map((draw, id) => {
      const values = { small: -1 - id, large: BigInt(id) << 40n, wide: `${id + 1}${'0'.repeat(25)}`, flag: draw > 2 };
      return { id, ...(draw === 0 ? { small: null, large: null, wide: null, flag: null } : values) };
    });
    const file = Buffer.concat(await fromRows(rows, { schema }).toReadable('parquet').toArray());
    const kept = scanParquet(file, { schema }).filter(
      col('id')
        .isIn([-1, ...dropped])
        .not(),
    );
    expect(await kept.toArray()).toEqual(rows.filter(({ id }) => !dropped.includes(id)));
  });
  await fc.assert(property, { seed: 3, numRuns: 40 });
});

test.each([1, 2, 3])('a product past 64 bits is exact in the last of %i rows', async (length) => {
  const rows = Array.from({ length }, (_, row) => ({ factor: row === length - 1 ? '-4294967296' : '3' }));
  const squares = fromRows(rows, { schema: { factor: 'decimal(18,0)' } }).select((c) => ({
    square: c.factor.mul(c.factor),
  }));
  expect((await squares.toArray()).map(({ square }) => square)).toEqual([
    ...Array(length - 1).fill('9'),
    String(1n << 64n),
  ]);
});
