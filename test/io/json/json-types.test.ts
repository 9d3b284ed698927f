import { describe, expect, it } from 'vitest';
import { PreciseDate, scanNdjson } from '../../../src/index.js';
import { day, expectFailure } from '../../support/text-files.js';

const scan = (texts: readonly string[], options?) =>
  scanNdjson(Buffer.from(texts.map((text) => `{"v":${text}}\n`).join('')), options);
const values = async (texts: readonly string[], type?) =>
  (await scan(texts, type && { schema: { v: type } }).toArray()).map(({ v }) => v);
const objectOf = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, index]));

describe('a declared type', () => {
  it.each<[unknown, string[], unknown[]]>([
    ['int64', ['"12"', '"-9223372036854775808"', '7'], [12n, -(2n ** 63n), 7n]],
    ['int8', ['" +12 "', '"1e2"', '3.0', 'true', '"\\u0031"', 'null'], [12, 100, 3, 1, 1, null]],
    ['uint64', ['"18446744073709551615"', '1'], [2n ** 64n - 1n, 1n]],
    [
      'decimal(38,9)',
      ['"1.5"', '-2', '"12345678901234567890.1"'],
      ['1.500000000', '-2.000000000', '12345678901234567890.100000000'],
    ],
    ['float64', ['"1.5"', '"-inf"', '1e300', 'false', '"NaN"'], [1.5, -Infinity, 1e300, 0, Number.NaN]],
    ['float32', ['0.1', '"0.5"'], [Math.fround(0.1), 0.5]],
    ['bool', ['"true"', '"N"', '0', '2', '0.0', 'true'], [true, false, false, true, false, true]],
    ['string', ['12.50', 'true', '{"a": [1]}', '"x"', 'null'], ['12.50', 'true', '{"a": [1]}', 'x', null]],
    ['date', ['"2026/1/2"', '"2026-01-03T00:00:00Z"'], [day('2026-01-02'), day('2026-01-03')]],
    [
      'timestamp',
      ['"2026-01-02 03:04:05.25 UTC"', '"2026-01-02"'],
      [new Date('2026-01-02T03:04:05.25Z'), day('2026-01-02')],
    ],
    ['binary', ['"00fF"', 'null', '""'], [Uint8Array.of(0, 255), null, Uint8Array.of()]],
    ['interval', ['"P1Y-2M3DT1H-0.5S"'], [{ months: 10, days: 3, nanoseconds: 3_599_500_000_000n }]],
    ['list<int32>', ['["1",2,null]', '[]'], [[1, 2, null], []]],
    [
      'map<int32, bool>',
      ['{"1":true,"2":true,"01":false}'],
      [
        new Map([
          [1, false],
          [2, true],
        ]),
      ],
    ],
  ])('reads %s from %j', async (type, texts, expected) => expect(await values(texts, type)).toEqual(expected));

  it.each<[unknown, string, RegExp]>([
    ['int32', '"1.5"', /"1\.5" does not fit int32/],
    ['int32', '""', /"" does not fit int32/],
    ['int8', '128', /128 does not fit int8/],
    ['int64', '9223372036854775808', /9223372036854775808 does not fit int64/],
    ['float32', '1e39', /1e39 does not fit float32/],
    ['date', '"2026-01-02 10:00"', /does not fit date/],
    ['date', '20260102', /20260102 does not fit date/],
    ['timestamp(ms)', '"2026-01-02 03:04:05.0001 UTC"', /does not fit timestamp\(ms\)/],
    ['timestamp(ns)', '"2263-01-01T00:00:00Z"', /does not fit timestamp\(ns\)/],
    ['binary', '"AQ=="', /does not fit binary, which is written in hex/],
    ['interval', '"PT9999999999999S"', /does not fit interval/],
    ['list<int32>', '{}', /an object does not fit a list/],
    ['map<string, list<int8>>', '{"a":[1],"b":[1,"x"]}', /column "v", field "b", item 1: "x" does not fit int8/],
    [{ a: 'int32!' }, '{}', /field "a": there is no value, but it cannot be null/],
  ])('refuses %j for %s', (type, text, message) =>
    expectFailure(values(['null', text], type), 'SCHEMA_MISMATCH', new RegExp(`line 2.*${message.source}`)),
  );

  it.each<[unknown, string, unknown]>([
    [{ age: 'int64' }, '{"age":3,"name":"x"}', { age: 3n, name: 'x' }],
    [[{ at: { zip: 'string' } }], '[{"n":1,"at":{"zip":123,"city":"x"}}]', [{ n: 1, at: { zip: '123', city: 'x' } }]],
    ['map<string, struct<a: string>>', '{"k":{"a":1,"b":2}}', new Map([['k', { a: '1', b: 2 }]])],
    [{ later: 'int32' }, '{"name":"x"}', { name: 'x', later: null }],
    [{ k599: 'string' }, JSON.stringify(objectOf(600)), { k599: '599' }],
  ])('may be %j, with only some fields of an object', async (type, text, expected) =>
    expect(await values([text], type)).toEqual([expected]),
  );

  it('may add a field that comes after the sample, as the message advises', async () => {
    const texts = [...Array(9000).fill('[{"a":1}]'), '[{"a":1},{"b":2}]'];
    const message = /line 9001, column "v", item 1, field "b": .*Declare it in schema/;
    await expectFailure(scan(texts, { sampleSize: 1 }).toArray(), 'SCHEMA_MISMATCH', message);
    const rows = await scan(texts, { sampleSize: 1, schema: { v: [{ b: 'int32' }] } }).toArray();
    expect(rows.at(-1)).toEqual({
      v: [
        { a: 1, b: null },
        { a: null, b: 2 },
      ],
    });
  });
});

describe('an inferred type', () => {
  it.each<[string[], unknown[]]>([
    [['"2026-01-02T03:04:05\\u002B01:00"'], [new Date('2026-01-02T02:04:05Z')]],
    [
      ['"2026-01-02 03:04-0130"', '"2026-01-02"'],
      [new Date('2026-01-02T04:34Z'), day('2026-01-02')],
    ],
    [['"1969-12-31T23:59:59.999999999Z"'], [new PreciseDate(-1n)]],
    [
      ['"+012026-01-02"', '"2024-02-29"'],
      [day('+012026-01-02'), day('2024-02-29')],
    ],
    [['"9999-01-01T00:00:00.000000001Z"'], ['9999-01-01T00:00:00.000000001Z']],
    [['"2026-01-02T25:00"'], ['2026-01-02T25:00']],
    [['"2026-01-02T03:0"'], ['2026-01-02T03:0']],
    [
      ['1', '-99999999999999999999'],
      ['1', '-99999999999999999999'],
    ],
    [
      ['0.5', '9007199254740993'],
      ['0.5', '9007199254740993.0'],
    ],
    [
      ['-0', '1'],
      [-0, 1],
    ],
    [
      ['true', '[2147483648,-99999999999999999999,1e300,"é"]'],
      [true, [2147483648, '-99999999999999999999', 1e300, 'é']],
    ],
    [
      ['{}', '{}'],
      [{}, {}],
    ],
  ])('reads %j', async (texts, expected) => expect(await values(texts)).toEqual(expected));

  it.each([
    ['1', '"2"', /"2" does not fit integer/],
    ['"a"', '2', /2 does not fit string/],
    ['1.5', '"2"', /"2" does not fit float64/],
    ['"2026-01-02"', '"2026-01-02T10:00"', /does not fit date/],
  ])('takes, after a sample of %s, no %s', (first, late, message) =>
    expectFailure(scan([...Array(9000).fill(first), late], { sampleSize: 1 }).toArray(), 'SCHEMA_MISMATCH', message),
  );

  it('refuses half of a surrogate pair, unless it is not needed', async () => {
    await expectFailure(values(['"\\ud83d"']), 'INVALID_VALUE', /line 1, column "v": .*surrogate/);
    expect(await scan(['"\\ud83d"']).count()).toBe(1);
  });
});

describe('limits', () => {
  const nested = (depth: number) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

  it('allow 512 levels, of which a column may have 227', async () => {
    expect(await scan([nested(511)]).count()).toBe(1);
    await expectFailure(scan([nested(512)]).count(), 'INVALID_VALUE', /line 1: .*nested over 512 levels/);
    expect(JSON.stringify(await values([nested(227)]))).toBe(`[${nested(227)}]`);
    await expectFailure(values([nested(228)]), 'INVALID_VALUE', /variant is nested over 128 levels/);
  });

  it('allow 16,384 keys in the rows', async () => {
    const count = (keys: number) => scanNdjson(Buffer.from(`{}\n${JSON.stringify(objectOf(keys))}`)).count();
    expect(await count(16_384)).toBe(2);
    await expectFailure(count(16_385), 'LIMIT_EXCEEDED', /line 2: .*over 16384 different keys/);
  });

  it('charge the columns of one row to the budget', async () => {
    const sparse = scan(['[]', `[${JSON.stringify(objectOf(500))}${',{}'.repeat(50_000)}]`]);
    await expectFailure(sparse.toArray({ memory: '16MiB' }), 'OUT_OF_MEMORY', /line 2/);
    expect(await sparse.count({ memory: '16MiB' })).toBe(2);
  });

  it('leave lists of very different lengths whole', async () => {
    const lists = [0, 1, 30_000, 2, 0, 9000].map((length) => Array.from({ length }, (_, index) => [index]));
    expect(await values(lists.map((list) => JSON.stringify(list)))).toEqual(lists);
  });
});
