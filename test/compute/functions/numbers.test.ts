import { expect, test } from 'vitest';
import { col, when } from '../../../src/index.js';
import { type Cases, duckdb, expectAgreement, tableOf } from './agreement.js';

const FLOATS = [
  '0',
  '-0.0',
  '0.5',
  '-2.5',
  '0.49999999999999994',
  '1.005',
  '1',
  '-1',
  '1250',
  '1e300',
  '1.7e308',
  'inf',
  '-inf',
  'nan',
];
const numbers = await tableOf(
  'numbers',
  `select nullif(range - 60, 7)::integer * 25 as whole, whole::bigint * 1000000000001 as big,
     (whole * 0.0066)::decimal(4, 3) as narrow, (whole || '12345678901234567890.' || range * 5)::decimal(38, 6) as wide,
     whole::decimal(38, 2) as roomy, coalesce([${FLOATS.map((text) => `'${text}'::double`)}][range], whole / 700) as x,
     (whole / 800)::float as single
   from range(120)`,
);

test('rounding agrees with DuckDB', async () => {
  const cases: Cases = {};
  for (const name of ['whole', 'big', 'narrow', 'wide', 'roomy', 'x', 'single']) {
    const isFloat = name === 'x' || name === 'single';
    const add = (sql: string, expression: ReturnType<typeof col>) => {
      // DuckDB makes 0 of a null decimal that is rounded past all its digits.
      cases[isFloat ? sql : `if(${name} is null, null, ${sql}::varchar)`] = isFloat
        ? expression
        : expression.cast('string');
    };
    for (const digits of [0, 1, 2, 9, -1, -2, -22, -38]) add(`round(${name}, ${digits})`, col(name).round(digits));
    // DuckDB would make floats of integers.
    const exact = name === 'whole' || name === 'big' ? `${name}::decimal(38, 0)` : name;
    add(`floor(${exact})`, col(name).floor());
    add(`ceil(${exact})`, col(name).ceil());
  }
  await expectAgreement('numbers', numbers, cases);
});

test('roots and the special cases of powers agree with DuckDB', async () => {
  const x = col('x');
  await expectAgreement('numbers', numbers, {
    'sqrt(x)': x.sqrt(),
    'sqrt(narrow)': col('narrow').sqrt(),
    'pow(whole, 2)': col('whole').pow(2),
    "pow(x, 'inf'::double)": x.pow(Infinity),
    "pow(x, 'nan'::double)": x.pow(Number.NaN),
  });
});

test("logarithms and powers are within a rounding of DuckDB's", async () => {
  const x = col('x');
  const rows = await numbers.select({ ln: x.ln(), exp: x.exp(), pow: x.pow(col('single')) }).toArray();
  const expected = (
    await duckdb.connection.runAndReadAll('select ln(x), exp(x), pow(x, single) from numbers')
  ).getRowsJS();
  const isClose = (value: unknown, wanted: unknown) =>
    Object.is(value, wanted) || Math.abs(Number(value) / Number(wanted) - 1) <= 2 * Number.EPSILON;
  expect(
    rows.filter((row, at) => !Object.values(row).every((value, column) => isClose(value, expected[at]![column]))),
  ).toEqual([]);
});

test('rounding past the type fails only in live rows', async () => {
  const edges = await tableOf('edges', 'select unnest([15, 9223372036854775807]) as x');
  const rounded = col('x').round(-1);
  await expect(edges.select({ rounded }).toArray()).rejects.toThrow(
    'round(x, digits: -1) overflows int64 for 9223372036854775807',
  );
  expect(await edges.select({ y: when(col('x').lt(100), rounded) }).toArray()).toEqual([{ y: 20n }, { y: null }]);
});
