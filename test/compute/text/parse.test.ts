import fc from 'fast-check';
import { afterEach, describe, expect, test } from 'vitest';
import { storageOf } from '../../../src/compute/column/column.js';
import { bitAt } from '../../../src/compute/column/scalars.js';
import { parseColumn } from '../../../src/compute/text/parse.js';
import type { Scalar } from '../../../src/plan/literals/scalars.js';
import { STRING } from '../../../src/types/data-type.js';
import { parseType } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { scalarsOf, untidyColumn } from '../../support/typed-values.js';
import { askDuckDb } from './text-oracle.js';

const arena = testArena();
afterEach(() => arena.free());

/** The stored values, with null where parsing failed. */
function parse(name: string, texts: readonly string[]): Scalar[] {
  const type = parseType(name);
  const { column, failed } = parseColumn(arena, untidyColumn(arena, STRING, texts), type);
  expect(column.storage).toBe(storageOf(type));
  return scalarsOf(arena, column, type).map((value, row) => (failed && bitAt(arena.heap, failed, row) ? null : value));
}

const sample = (pattern: RegExp): string[] => fc.sample(fc.stringMatching(pattern), { seed: 11, numRuns: 1500 });

const NOT_VALUES = ['', ' ', '-', '.', 'x', '1e', 'e1', '1 1', '- 1', '--1', '1..2', '1__0', '_1', '1,5', '١'];
const NUMBERS = [
  ...NOT_VALUES,
  ...['\t1\n', '1_000', '1_0.0_1', '1.', '.5', '-0', '0e400', '1e-400', '1e400', '127.5', '255.4', '999.995'],
  ...['9223372036854775807', '9223372036854775808', '-9223372036854775808', '18446744073709551615', '9'.repeat(60)],
  ...sample(/^ ?[+-]?[0-9]{1,4}(\.[0-9]{1,5})? ?$/),
  ...sample(/^-?[1-9][0-9]{0,19}(\.[0-9]{1,12})?$/),
  ...sample(/^-?[1-9](\.[0-9]{1,2})?[eE][+-]?[0-3]$/),
];
const FLOATS = [
  ...NUMBERS,
  ...['inf', '-Infinity', '+INF', 'NaN', 'infinit', 'nanx', '16777217', '16777217.0000000001', '7.038531e-26'],
  ...['3.4028235e38', '3.4028236e38', '4.9e-324', '9007199254740993', '7.006492321624085354618647916449581e-46'],
  ...sample(/^-?[0-9]{1,9}\.[0-9]{0,12}e-?[0-9]{1,2}$/),
];
const CLOCKS = ['1:2:3', '01:02', '01', '24:00:00', '24:00:01', '23:59:60', '01:60', '01:02:03.', '01:02:03.1234567'];
const MOMENTS = [
  ...NOT_VALUES,
  ...['2020-1-2', '2020/01/02', '2020/01-02', '1900-02-29', '2000-02-29', '2020-01-02x', '2020-01-02T', '20200102'],
  ...['-0001-01-01', '12020-01-02', '2020-01-02 03:04:05 UTC', '1960-01-02 03:04:05.1235', '2020-01-02 03:04:05+2'],
  ...CLOCKS.map((clock) => `2020-01-02 ${clock}`),
  ...sample(
    /^ ?(19|20)[0-9]{2}-[01][0-9]-[0-3][0-9]([T ][0-2][0-9]:[0-5][0-9]:[0-6][0-9](\.[0-9]{1,10})?(Z|[+-][01][0-9](:?[0-5][0-9])?)?)?$/,
  ),
];
const UUID = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';

describe('agrees with DuckDB', () => {
  const unscaled = (type: string) => `replace(try_cast(x as ${type})::varchar, '.', '')::hugeint`;
  // DuckDB takes only some of the negative numbers that round to zero as unsigned, where we take them all.
  const unsigned = NUMBERS.filter((text) => !(text.includes('-') && Math.abs(Number(text)) < 0.5));

  test.each<[string, string, string[]]>([
    [
      'bool',
      'try_cast(x as boolean)',
      [...NOT_VALUES, ...'t T true TRUE False f 1 0 yes N no 2 tr truer 10'.split(' ')],
    ],
    ['int8', 'try_cast(x as tinyint)', NUMBERS],
    ['int32', 'try_cast(x as integer)', NUMBERS],
    ['int64', 'try_cast(x as bigint)', NUMBERS],
    ['uint8', 'try_cast(x as utinyint)', unsigned],
    ['uint64', 'try_cast(x as ubigint)', unsigned],
    ['decimal(5,2)', unscaled('decimal(5,2)'), NUMBERS],
    ['decimal(38,20)', unscaled('decimal(38,20)'), NUMBERS],
    ['date', "try_cast(x as date) - date '1970-01-01'", MOMENTS],
    ['time', 'epoch_us(try_cast(x as time))', [...CLOCKS, '01:02:03+02', '2020-01-02 03:04:05', 'noon', '']],
    ['timestamp', 'epoch_us(try_cast(x as timestamptz))', MOMENTS],
    ['timestamp(us,local)', 'epoch_us(try_cast(x as timestamp))', MOMENTS],
    ['timestamp(ms,local)', 'epoch_ms(try_cast(x as timestamp_ms))', MOMENTS],
    ['timestamp(ns,local)', 'epoch_ns(try_cast(x as timestamp_ns))', MOMENTS],
    [
      'uuid',
      "replace(try_cast(x as uuid)::varchar, '-', '')",
      [
        UUID,
        `{${UUID}}`,
        `{${UUID}`,
        UUID.toUpperCase(),
        UUID.replaceAll('-', ''),
        UUID.slice(1),
        `${UUID}0`,
        `g${UUID.slice(1)}`,
      ],
    ],
  ])('on %s', async (name, expression, texts) => {
    const theirs = await askDuckDb(expression, texts);
    const ours = parse(name, texts).map((value) => (value === null ? null : String(value)));
    expect(texts.map((text, row) => [text, ours[row], theirs[row]]).filter(([, a, b]) => a !== b)).toEqual([]);
    expect(new Set(ours).size).toBeGreaterThan(1);
  });

  test.each([
    ['float64', 'try_cast(x as double)'],
    ['float32', 'try_cast(x as float)::double'],
  ])('on %s', async (name, expression) => {
    const toNumber = (text: Scalar) => (text === null ? null : Number(String(text).replace('inf', 'Infinity')));
    expect(parse(name, FLOATS).map(toNumber)).toEqual((await askDuckDb(expression, FLOATS)).map(toNumber));
  });
});

test.each<[string, string, Scalar]>([
  ['bool', ' true ', true],
  ['integer', '9007199254740991', '9007199254740991'],
  ['integer', '9007199254740992', null],
  ['int32', `0.${'0'.repeat(99)}1e100`, '1'],
  ['int32', '1e99999999999999999999', null],
  ['decimal(38,0)', `${'9'.repeat(38)}.5`, null],
  ['decimal(38,0)', String(2n ** 128n + 5n), null],
  ['float16', '2049', '2048'],
  ['float16', '2049.0000000000000000001', '2050'],
  ['date', '+5881580-07-12', null],
  ['date', '31/01/26', null],
  ['timestamp', '1-2-03 04:05', null],
  ['date', '0031-01-26', '-708180'],
  ['time(ms)', '23:59:59.9999', '86399999'],
  ['timestamp(ns)', '2262-04-11T23:47:16.854775807Z', '9223372036854775807'],
  ['timestamp(ns)', '2262-04-11T23:47:16.854775808Z', null],
  ['timestamp(ns)', '1677-09-21T00:12:43.145224192Z', '-9223372036854775808'],
  ['timestamp(ns)', '1677-09-21T00:12:43.145224191Z', null],
  ['timestamp', '2020-01-01T00:00+24:00', null],
])('%s reads %j as %s', (name, text, value) => {
  expect(parse(name, [text])).toEqual([value]);
});

test('null rows stay null and do not fail', () => {
  const type = parseType('int32');
  const { column, failed } = parseColumn(arena, untidyColumn(arena, STRING, ['1', null]), type);
  expect([scalarsOf(arena, column, type), failed]).toEqual([['1', null], 0]);
});
