import { describe, expect, it } from 'vitest';
import { coalesce, col, fromRows, scanParquet, when } from '../../../src/index.js';
import { order, worthOfDigits, worthOfFloat } from '../../support/exact-numbers.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const TYPES = [
  ...['int8', 'uint16', 'int32', 'uint32', 'integer', 'int64', 'uint64', 'float16', 'float32', 'float64'],
  ...['decimal(9,2)', 'decimal(18,1)', 'decimal(38,0)', 'decimal(38,20)'],
] as const;

/** Each type takes those that it can hold, or else the nearest that it has. */
const TEXTS = [
  ...['0', '-1', '0.5', '0.1', '-0.1', '0.10000000000000000001', '-0.09999999999999999999', '0.30000000000000004'],
  ...['2049', '16777216', '16777217', '9007199254740992', '9007199254740993', '-9007199254740993', '-9007199254740992'],
  ...['1152921504606846977', '1152921504606846978', '9223372036854775807', '9223372036854775808', '4503599627370496.5'],
  ...['18446744073709551615', '99999999999999991611392', '100000000000000000000000', 'NaN', 'Infinity', '-Infinity'],
];

const texts = fromRows(TEXTS.map((text) => ({ text })));
const worthOf = (value) => (typeof value === 'number' ? worthOfFloat(value) : worthOfDigits(String(value)));

async function tableOf(type) {
  const values = texts.select({ value: col('text').tryCast(type) }).filter(col('value').isNotNull());
  const rows = (await values.distinct().toArray()).map(({ value }, place) => ({ value, place, worth: worthOf(value) }));
  const as = (name: string, place: string) =>
    fromRows(
      rows.map((row) => ({ [name]: row.value, [place]: row.place })),
      { schema: { [name]: type, [place]: 'int32' } },
    );
  return { type, rows, left: as('a', 'i'), right: as('b', 'j') };
}

const tables = await Promise.all(TYPES.map(tableOf));
const pairsOf = (rows) => rows.map(({ i, j }) => `${i} ${j}`).sort();
const [a, b] = [col('a'), col('b')];

describe.each(tables)('$type beside each other numeric type', (first) => {
  it('compares exactly, as a condition, a key and a list', async () => {
    for (const second of tables) {
      const { left } = first;
      const { right, type } = second;
      const all = first.rows.flatMap((x) =>
        second.rows.map((y) => ({ i: x.place, j: y.place, order: order(x.worth, y.worth) })),
      );
      const equal = all.filter((pair) => pair.order === 0);
      const isFound = first.rows.map(({ place }) => equal.some(({ i }) => i === place));

      const tests = { eq: a.eq(b), lt: a.lt(b), gte: a.gte(b) };
      const compared = await left.join(right, { type: 'cross' }).derive(tests).sort('i', 'j').toArray();
      expect(
        compared.map(({ eq, lt, gte }) => [eq, lt, gte]),
        type,
      ).toEqual(all.map(({ order }) => [order === 0, order < 0, order >= 0]));

      expect(pairsOf(await left.join(right, { on: { a: 'b' } }).toArray()), type).toEqual(pairsOf(equal));
      const found = await left.select({ found: a.isIn(right.select('b')) }).toArray();
      expect(
        found.map((row) => row.found),
        type,
      ).toEqual(isFound);

      const nearest = first.rows.map(({ place, worth }) => {
        const earlier = second.rows.filter((row) => row.worth <= worth).sort((x, y) => order(x.worth, y.worth));
        return { i: place, j: earlier.at(-1)?.place ?? null };
      });
      expect(pairsOf(await left.joinAsOf(right, { on: { a: 'b' } }).toArray()), type).toEqual(pairsOf(nearest));
    }
  });
});

const folder = temporaryFolder();
const one = (value: string, type) => fromRows([{ a: value }]).select({ a: a.cast(type) });

it('agrees in lists of values, in statistics and in merges', async () => {
  const [integers, floats] = ['int64', 'float64'].map((type) => tables.find((table) => table.type === type)!);
  const path = `${folder}/integers.parquet`;
  await integers.left.writeParquet(path, { rowGroupSize: 1 });
  const joined = await integers.left
    .join(floats.right, { on: { a: 'b' } })
    .sort('i')
    .select('i')
    .toArray();
  const listed = scanParquet(path).filter(a.isIn(floats.rows.map(({ value }) => value)));
  expect(await listed.select('i').toArray()).toEqual(joined);
  const merged = integers.left.merge(floats.right, { on: { a: 'b' }, notMatchedBySource: [{ delete: true }] });
  expect(await merged.sort('i').select('i').toArray()).toEqual(joined);
});

it('keeps an int32 whole beside a float32', async () => {
  const [integer, float] = [one('16777217', 'int32'), one('0.5', 'float32')];
  expect(await integer.union(float).toArray()).toEqual([{ a: 16_777_217 }, { a: 0.5 }]);
  const both = integer.join(float.rename({ a: 'b' }), { type: 'cross' });
  const chosen = both.select({ first: coalesce(a, b), chosen: when(b.gt(0), a).otherwise(b) });
  expect(await chosen.toArray()).toEqual([{ first: 16_777_217, chosen: 16_777_217 }]);
});

it.each([
  ['9007199254740993', 'int64'],
  ['12345678901234567.89', 'decimal(20,2)'],
])('refuses to round %s where it is mixed with floats, unless it is cast', async (value, type) => {
  const [exact, float] = [one(value, type), one('0.5', 'float64')];
  const refusal = { code: 'OVERFLOW', message: expect.stringContaining(".cast('float64')") };
  await expect(exact.union(float).toArray()).rejects.toMatchObject(refusal);
  await expect(
    exact
      .join(float.rename({ a: 'b' }), { type: 'cross' })
      .select({ c: coalesce(a, b) })
      .toArray(),
  ).rejects.toMatchObject(refusal);
  expect(
    await exact
      .select({ a: a.cast('float64') })
      .union(float)
      .toArray(),
  ).toEqual([{ a: Number(value) }, { a: 0.5 }]);
  expect(await one('19', type).union(float).toArray()).toEqual([{ a: 19 }, { a: 0.5 }]);
});

it('rounds the fraction of a decimal that is mixed with floats', async () => {
  const mixed = one('0.333333333333333333', 'decimal(38,18)').union(one('0.5', 'float64'));
  expect(await mixed.toArray()).toEqual([{ a: 1 / 3 }, { a: 0.5 }]);
});

it('compares the items of lists exactly', async () => {
  const rows = [
    { a: [2n ** 53n + 1n], b: [2 ** 53] },
    { a: [2n ** 53n], b: [2 ** 53] },
  ];
  const lists = fromRows(rows, { schema: { a: ['int64'], b: ['float64'] } });
  expect(await lists.select({ eq: a.eq(b), gt: a.gt(b) }).toArray()).toEqual([
    { eq: false, gt: true },
    { eq: true, gt: false },
  ]);
});

it('does not round a variant to the type that it is compared with', async () => {
  const rows = [5.4, 5, 1000].map((value) => ({ a: value, b: 5 }));
  const variants = fromRows(rows, { schema: { a: 'variant', b: 'int8' } });
  const tests = await variants.select({ eq: a.eq(b), lt: b.lt(a), listed: a.isIn([5n]) }).toArray();
  expect(tests.map(Object.values)).toEqual([
    [false, true, false],
    [true, false, true],
    [false, true, false],
  ]);
});
