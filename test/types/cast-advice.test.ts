// Takes the code out of each message, runs it as it stands, and checks the values that it gives.
import { expect, test } from 'vitest';
import { col, concat, type Expression, fromRows, lit, type Pipeline, scanCsv } from '../../src/index.js';
import { castAdvice } from '../../src/types/cast-advice.js';
import { canCast } from '../../src/types/casts.js';
import { parseType } from '../../src/types/type-names.js';

const x = col('x');
const cast = (type: string): Expression<unknown> => x.cast(type as 'string');

/** One row, whose column `x` has the type and is made from the text. */
function rowOf(type: string, text: string): Pipeline {
  const isJson = type === 'variant' || type.includes('<');
  const value = isJson ? x.parseJson(type as 'variant') : cast(type);
  return fromRows([{ x: text }]).select({ x: value });
}

function follow(calls: string): Expression<unknown> {
  return new Function('x', `return x${calls}`)(x);
}

async function textOf(rows: Pipeline, expression: Expression<unknown>): Promise<unknown> {
  return (await rows.select({ y: expression.cast('string') }).toArray())[0]!.y;
}

async function messageOf(rows: Pipeline, expression: Expression<unknown>): Promise<string> {
  const error = await textOf(rows, expression).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  return (error as Error).message;
}

const NOON = '2026-01-31T12:00:00Z';

test.each([
  // Casts that are refused.
  ['int64', '1769860800', 'timestamp', ".fromEpoch('s')", NOON],
  ['float64', '1769860800.25', 'timestamp', ".fromEpoch('s')", '2026-01-31T12:00:00.25Z'],
  ['int32', '20260131', 'timestamp', ".cast('string').parseTimestamp('%Y%m%d')", '2026-01-31T00:00:00'],
  ['int32', '1769860800', 'date', ".fromEpoch('s').date()", '2026-01-31'],
  ['int32', '20260131', 'date', ".cast('string').parseDate('%Y%m%d')", '2026-01-31'],
  ['decimal(12,2)', '20260131', 'date', ".cast('int64').cast('string').parseDate('%Y%m%d')", '2026-01-31'],
  ['decimal(8,1)', '3661.5', 'time', ".fromEpoch('s').cast('time')", '01:01:01.5'],
  ['timestamp', NOON, 'int64', ".epoch('s')", '1769860800'],
  ['date', '2026-01-31', 'float64', ".epoch('s')", '1769817600'],
  ['date', '2026-01-31', 'int32', ".format('%Y%m%d').cast('int32')", '20260131'],
  ['time', '01:01:01', 'int32', ".epoch('s')", '3661'],
  ['int32', '42', 'binary', ".cast('string').cast('binary')", '42'],
  ['binary', '42', 'int32', ".cast('string').cast('int32')", '42'],
  ['string', '[1, 2]', 'list<int32>', ".parseJson('list<int32>')", '[1,2]'],
  ['string', '{"a": 1}', 'variant', '.parseJson()', '{"a":1}'],
  ['variant', '{"a": 1}', 'struct<a: int32>', ".toJson().parseJson('struct<a: int32>')", '{"a":1}'],
  ['list<int32>', '[1, 2]', 'variant', '.toJson().parseJson()', '[1,2]'],
  // Casts that fail for the value.
  ['string', '1769860800', 'timestamp', ".cast('int64').fromEpoch('s')", NOON],
  ['string', '1769860800.25', 'timestamp', ".cast('float64').fromEpoch('s')", '2026-01-31T12:00:00.25Z'],
  ['string', '1769860800', 'date', ".cast('int64').fromEpoch('s').date()", '2026-01-31'],
  ['string', '20260131', 'date', ".parseDate('%Y%m%d')", '2026-01-31'],
  ['string', '3661', 'time', ".cast('int64').fromEpoch('s').cast('time')", '01:01:01'],
  ['string', '31/01/2026', 'date', ".parseDate('%d/%m/%Y')", '2026-01-31'],
  ['string', '31/01/2026 12:00', 'timestamp', ".parseTimestamp('%d/%m/%Y %H:%M')", '2026-01-31T12:00:00'],
  ['string', '3:05 PM', 'time', ".parseTimestamp('%I:%M %p').cast('time')", '15:05:00'],
  ['variant', '1769860800', 'timestamp', ".cast('int64').fromEpoch('s')", NOON],
  ['variant', '20260131', 'date', ".cast('string').parseDate('%Y%m%d')", '2026-01-31'],
  ['variant', '"31/01/2026"', 'date', ".cast('string').parseDate('%d/%m/%Y')", '2026-01-31'],
])('the %s %s, cast to %s, is told to use %s', async (from, value, to, calls, expected) => {
  const rows = rowOf(from, value);
  expect(await messageOf(rows, cast(to))).toContain(` ${calls}`);
  expect(await textOf(rows, follow(calls))).toBe(expected);
});

test.each([
  ['int64', '1769860800', '.year()', ".fromEpoch('s')", '2026'],
  ['variant', '"2026-01-31"', '.year()', ".cast('date')", '2026'],
  ['int32', '20260131', ".parseDate('%Y%m%d')", ".cast('string')", '2026-01-31'],
  ['string', '1769860800', ".fromEpoch('s')", ".cast('int64')", NOON],
  ['timestamp(us,local)', '2026-01-31 12:00', ".toZone('Asia/Tokyo')", ".assumeZone('UTC')", '2026-01-31T21:00:00'],
  ['date', '2026-01-31', ".format('%R%z')", ".assumeZone('UTC')", '00:00+0000'],
  ['timestamp', NOON, ".assumeZone('Asia/Tokyo')", ".toZone('UTC')", '2026-01-31T03:00:00Z'],
  ['date', '2026-01-31', ".truncate('hour', { every: 48 })", ".cast('timestamp')", '2026-01-30T00:00:00Z'],
  ['list<int32>', '[7]', ".cast('int32')", '.get(0)', '7'],
  ['struct<a: int32>', '{"a": 7}', ".cast('int32')", ".field('a')", '7'],
])('the %s %s, given to %s, is told to put %s first', async (from, value, refused, first, expected) => {
  const rows = rowOf(from, value);
  expect(await messageOf(rows, follow(refused))).toContain(first.replace(/^\.field.*/, '.field(name)'));
  expect(await textOf(rows, follow(first + refused))).toBe(expected);
});

test('a time of day is told how to get a date', async () => {
  const rows = rowOf('time', '12:00');
  expect(await messageOf(rows, cast('timestamp'))).toContain("concat(date, ' ', time).cast('timestamp')");
  expect(await textOf(rows, concat(lit('2026-01-31').cast('date'), ' ', x).cast('timestamp'))).toBe(NOON);
});

test('a number beside a timestamp is told to become one', async () => {
  const rows = rowOf('int64', '1769860800').derive({ at: lit(NOON).cast('timestamp') });
  for (const mixed of [x.eq(col('at')), col('at').eq(x)])
    expect(await messageOf(rows, mixed)).toContain("Convert x. For seconds since 1970, use .fromEpoch('s')");
  expect(await textOf(rows, x.fromEpoch('s').eq(col('at')))).toBe('true');
});

test('where text would give only nulls, no cast is told to go through it', () => {
  const types = [
    'bool',
    'int32',
    'float64',
    'decimal(9,2)',
    'uuid',
    'date',
    'time',
    'timestamp',
    'interval',
    'list<date>',
  ];
  const refused = types
    .flatMap((from) => types.map((to) => [parseType(from), parseType(to)] as const))
    .filter((pair) => !canCast(...pair));
  expect(refused.length).toBeGreaterThan(50);
  expect(refused.filter((pair) => /\.cast\('string'\)(?!\.parse)/.test(castAdvice(...pair)))).toEqual([]);
});

test.each([
  ['31/Jan/2026:13:00:00 +0100', 'string', 'parseTimestamp', x.parseTimestamp('%d/%b/%Y:%T %z')],
  ['1769860800', 'int64', 'fromEpoch', x.fromEpoch('s')],
] as const)(
  'a CSV timestamp such as %s is told to be declared as %s, for %s',
  async (value, type, method, converted) => {
    const scan = (declared: 'timestamp' | typeof type): Pipeline =>
      scanCsv(Buffer.from(`x\n${value}\n`), { schema: { x: declared } });
    const message = await messageOf(scan('timestamp'), x);
    expect(message).toContain(`declare it as ${type}, .${method}(`);
    expect(message).not.toContain('dayFirst');
    expect(await textOf(scan(type), converted)).toBe(NOON);
  },
);
