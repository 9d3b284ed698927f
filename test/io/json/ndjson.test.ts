import { describe, expect, it } from 'vitest';
import { col, PreciseDate, scanNdjson } from '../../../src/index.js';
import { day, expectFailure, inChunks } from '../../support/text-files.js';

const read = (text: string | Buffer, options?) => scanNdjson(Buffer.from(text), options).toArray();
const linesOf = (texts: readonly string[]) => texts.map((text) => `{"v":${text}}\n`).join('');
const values = async (texts: readonly string[], options?) => (await read(linesOf(texts), options)).map(({ v }) => v);

it('reads nested values, with keys that only some rows have', async () => {
  const text = '\ufeff{"a":1,"user":{"tags":["é"]}}\r\n\r\n  \n{"user":{"age":3},"constructor":true}\r {"a":null}';
  const rows = [
    { a: 1, user: { tags: ['é'], age: null }, constructor: null },
    { a: null, user: { tags: null, age: 3 }, constructor: true },
    { a: null, user: null, constructor: null },
  ];
  expect(JSON.stringify(await read(text))).toBe(JSON.stringify(rows));
  expect(JSON.stringify(await scanNdjson(inChunks(text, 1)).toArray())).toBe(JSON.stringify(rows));
});

describe('values', () => {
  it.each<[string[], unknown[], string?]>([
    [
      ['1', '9007199254740993'],
      [1n, 9007199254740993n],
    ],
    [['[{"__proto__":-9223372036854775808}]'], [[Object.fromEntries([['__proto__', -(2n ** 63n)]])]]],
    [
      ['1', '0.30000000000000004', '1e300', '"NaN"'],
      [1, 0.1 + 0.2, 1e300, Number.NaN],
    ],
    [
      ['0.12345678901234567890123', '1'],
      ['0.12345678901234567890123', '1.00000000000000000000000'],
    ],
    [
      ['"\\"12345678901234567890\\\\"', '"007"'],
      ['"12345678901234567890\\', '007'],
    ],
    [
      ['"2026-01-31"', 'null'],
      [day('2026-01-31'), null],
    ],
    [['"1970-01-01T01:00:00.000000001+01:00"'], [new PreciseDate(1n)]],
    [
      ['"2026-01-31"', '"2026-02-30"'],
      ['2026-01-31', '2026-02-30'],
    ],
    [
      ['1', '"a"', '{"b":[9007199254740993]}'],
      [1, 'a', { b: [9007199254740993n] }],
    ],
    [
      ['12345678901234567.89', '0.1', '1.5e20', '25E-2'],
      ['12345678901234567.89', '0.10', '150000000000000000000.00', '0.25'],
      'decimal(30,2)',
    ],
    [['0.12345678901234567890123', '9007199254740993'], [0.12345678901234568, 2 ** 53], 'float64'],
    [['1', '1e18'], [1n, 10n ** 18n], 'int64'],
    [['{"a":1}'], [new Map([['a', 1]])], 'map<string, int32>'],
    [['"2026-01-31"'], ['2026-01-31'], 'string'],
  ])('reads %j', async (texts, expected, type) =>
    expect(await values(texts, type && { schema: { v: type } })).toEqual(expected),
  );

  const usual = (text: string) => Array(9000).fill(text);

  it('takes 1.0 for a float', async () =>
    expect((await values([...usual('1.0'), '1.5'], { sampleSize: 1 })).at(-1)).toBe(1.5));

  it.each([
    ['1', '1.5', /line 9001, column "v": 1\.5 does not fit integer/],
    ['1', '9007199254740993', /9007199254740993n? does not fit integer/],
    ['[1.5]', '[1,0.12345678901234567890]', /column "v", item 1: 0\.12345678901234567890 does not fit float64/],
    ['{"a":1}', '{"b":1}', /line 9001, column "v", field "b": .*Declare it/],
    ['1', '1,"w":2', /line 9001, column "w"/],
    ['null', '1', /only nulls/],
  ])('refuses, after a sample of %s, %s', (first, late, message) =>
    expectFailure(values([...usual(first), late], { sampleSize: 1 }), 'SCHEMA_MISMATCH', message),
  );

  it('never rounds a declared decimal', () =>
    expectFailure(values(['1.005'], { schema: { v: 'decimal(5,2)' } }), 'SCHEMA_MISMATCH', /line 1, column "v"/));

  it('does not look at what the run does not need', async () => {
    const text = linesOf([...usual('{"a":1,"b":1}'), '{"a":2,"b":"x","c":1},"w":1']);
    const total = scanNdjson(Buffer.from(text), { sampleSize: 1 }).agg({ total: col('v').field('a').sum() });
    expect(await total.toArray()).toEqual([{ total: 9002 }]);
  });

  it('makes a variant of objects whose keys are data', async () => {
    const objects = Array.from({ length: 600 }, (_, index) => ({ [`k${index}`]: index }));
    expect(await values(objects.map((object) => JSON.stringify(object)))).toEqual(objects);
  });
});

it.each<[string | Buffer, RegExp]>([
  ['{"a":1}\r\n\r\n{"a":', /line 3: .* is not valid JSON/],
  ['{"a":1},\n{"a":2}', /line 1: .*commas between them only inside one array/],
  ['{\n  "a": 1,\n  "b": [1,]\n}', /line 1: .*goes wrong on line 3, at "\]/],
  ['{"a":1}\n// note\n', /line 2: .*JSON has no comments/],
  ["{'a':1}", /straight double quotes/],
  ['{"a":"C:\\data"}', /backslash in a string must be written twice/],
  ['[{"a":1},\n2]', /line 2: each item of the array must be an object, but this is 2\./],
  ['[{"a":1},\n{"a":2}\n', /line 2: the file ends before its array is closed/],
  ['[{"a":1}]\n{"a":2}', /line 2: there is text after the array/],
  ['[{"a":1},\n{"a":2}},{"a":3}]', /line 2: .*"}" closes nothing/],
  ['{"a":NaN}', /JSON has no NaN/],
  ['{"a":1}\n[1]\n', /line 2: each line must hold an object/],
  [Buffer.from('{}\n{"a":"\xe9"}', 'latin1'), /line 2: .*not UTF-8/],
])('reports the line of %j', (text, message) => expectFailure(read(text), 'CORRUPT_DATA', message));

it('stops at a line without end, and at values nested without end', async () => {
  await expectFailure(read(`{}\n{"a":"${'x'.repeat(200_000)}`, { maxRowSize: '100KiB' }), 'LIMIT_EXCEEDED', /line 2/);
  await expectFailure(values([`${'['.repeat(20_000)}1e400${']'.repeat(20_000)}`]), 'INVALID_VALUE', /line 1/);
});
