import fc from 'fast-check';
import { afterEach, describe, expect, test } from 'vitest';
import { formatColumn } from '../../../src/compute/text/format.js';
import { parseColumn } from '../../../src/compute/text/parse.js';
import type { Scalar } from '../../../src/plan/literals/scalars.js';
import { STRING } from '../../../src/types/data-type.js';
import { parseType } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { allHalves, anyScalar, scalarsOf, TYPE_NAMES, untidyColumn } from '../../support/typed-values.js';
import { askDuckDb } from './text-oracle.js';

const arena = testArena();
afterEach(() => arena.free());

function format(name: string, scalars: readonly Scalar[]): (string | null)[] {
  const type = parseType(name);
  return scalarsOf(arena, formatColumn(arena, untidyColumn(arena, type, scalars), type), STRING) as (string | null)[];
}

const sample = (values: fc.Arbitrary<Scalar>) => fc.sample(values, { seed: 7, numRuns: 2000 }) as (string | null)[];

test.each<[string, Scalar, string | null]>([
  ['null', null, null],
  ['bool', true, 'true'],
  ['bool', false, 'false'],
  ['int32', '-2147483648', '-2147483648'],
  ['int64', '-9223372036854775808', '-9223372036854775808'],
  ['uint64', '18446744073709551615', '18446744073709551615'],
  ['decimal(5,2)', '-5', '-0.05'],
  ['decimal(5,2)', '12340', '123.40'],
  ['decimal(38,38)', '1', `0.${'0'.repeat(37)}1`],
  ['float64', '-0', '-0'],
  ['float64', '-Infinity', '-Infinity'],
  ['float32', String(Math.fround(0.1)), '0.1'],
  ['float32', String(2 ** -149), '1e-45'],
  ['float16', '0.0999755859375', '0.1'],
  ['float16', '65504', '65500'],
  ['date', '-719528', '0000-01-01'],
  ['date', '-2147483648', '-5877641-06-23'],
  ['date', '2932897', '+10000-01-01'],
  ['time', '3723050000', '01:02:03.05'],
  ['time(ms)', '86400000', '24:00:00'],
  ['time(ms)', '-9223372036854775808', '-2562047788015:12:55.808'],
  ['timestamp', '0', '1970-01-01T00:00:00Z'],
  ['timestamp(ns,local)', '-1', '1969-12-31T23:59:59.999999999'],
  ['timestamp(ms)', '-9223372036854775808', '-292275055-05-16T16:47:04.192Z'],
  ['uuid', '00112233445566778899aabbccddeeff', '00112233-4455-6677-8899-aabbccddeeff'],
  ['binary', '00ff10a0b1c2d3e4f506', '00ff10a0b1c2d3e4f506'],
])('%s %s is %s', (name, scalar, text) => {
  expect(format(name, [scalar, null, scalar])).toEqual([text, null, text]);
});

describe('agrees with DuckDB', () => {
  const between = (min: bigint, max: bigint) => fc.bigInt(min, max).map(String);
  test.each<[string, string, fc.Arbitrary<Scalar>]>([
    ['decimal(38,0)', 'x::hugeint', anyScalar(parseType('decimal(38,0)'))],
    ['decimal(38,7)', 'x::decimal(38,0) * 0.0000001', anyScalar(parseType('decimal(38,7)'))],
    ['date', "date '1970-01-01' + x::int", between(-719_162n, 2_932_896n)],
    ['time', "time '00:00' + to_microseconds(x::bigint)", between(0n, 86_399_999_999n)],
    ['timestamp(us,local)', "replace(make_timestamp(x::bigint)::varchar, ' ', 'T')", between(-(2n ** 55n), 2n ** 57n)],
    ['uuid', 'x::uuid', anyScalar(parseType('uuid'))],
  ])('on %s', async (name, expression, values) => {
    const scalars = sample(values);
    expect(format(name, scalars)).toEqual(await askDuckDb(expression, scalars));
  });

  test('on how few digits a single needs', async () => {
    const powersOfTwo = Array.from({ length: 277 }, (_, index) => String(2 ** (index - 149)));
    const scalars = [...sample(fc.float({ noNaN: true, noDefaultInfinity: true }).map(String)), ...powersOfTwo];
    const digits = (text: string | null) =>
      Number(text)
        .toExponential()
        .replace(/e.*|\D/g, '').length;
    const theirs = await askDuckDb('x::double::float', scalars);
    const ours = format('float32', scalars);
    expect(ours.filter((text, row) => digits(text) > digits(theirs[row]!))).toEqual([]);
    expect(await askDuckDb('x::float', ours)).toEqual(theirs);
  });
});

describe('text reads back as the same value', () => {
  test.each(TYPE_NAMES.filter((name) => name !== 'binary'))('for %s', (name) => {
    const type = parseType(name);
    const scalars = sample(anyScalar(type));
    const { column, failed } = parseColumn(arena, formatColumn(arena, untidyColumn(arena, type, scalars), type), type);
    expect(scalarsOf(arena, column, type)).toEqual(scalars);
    expect(failed).toBe(0);
  });

  test('for every half', () => {
    const type = parseType('float16');
    const halves = allHalves(arena);
    const { column } = parseColumn(arena, formatColumn(arena, halves, type), type);
    expect(scalarsOf(arena, column, type)).toEqual(scalarsOf(arena, halves, type));
  });
});
