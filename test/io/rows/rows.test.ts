import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { afterEach, describe, expect, test } from 'vitest';
import { PreciseDate } from '../../../src/io/rows/precise-date.js';
import { rowReader } from '../../../src/io/rows/reader.js';
import type { RowOptions } from '../../../src/io/rows/values.js';
import type { Scalar } from '../../../src/plan/literals/scalars.js';
import { parseSchema } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { dictionaryColumn, tableOf } from '../../support/typed-values.js';

const arena = testArena();
afterEach(() => arena.free());

function read(type: string, scalars: readonly Scalar[], options?: RowOptions): unknown[] {
  const { schema, batch } = tableOf(arena, ['x', type, scalars]);
  const rows = rowReader(schema, options)(arena, batch);
  arena.free();
  return rows.map(({ x }) => x);
}

test.each<[string, Scalar, unknown, RowOptions?]>([
  ['null', null, null],
  ['bool', true, true],
  ['int8', '-128', -128],
  ['uint32', '4294967295', 4294967295],
  ['int64', '-9223372036854775808', -(2n ** 63n)],
  ['uint64', '18446744073709551615', 2n ** 64n - 1n],
  ['uint64', '5', 5n],
  ['int64', '-9007199254740991', -9007199254740991, { int64: 'number' }],
  ['integer', '9007199254740991', 9007199254740991],
  ['float64', '-0', -0],
  ['decimal(12,2)', '12340', '123.40'],
  ['decimal(38,2)', '-1', -0.01, { decimal: 'number' }],
  ['date', '-1', new Date('1969-12-31')],
  ['timestamp(ms)', '8640000000000000', new Date(8.64e15)],
  ['timestamp(ns,local)', '-1000000', new Date(-1)],
  ['time', '3723500000', '01:02:03.5'],
  ['string', '\ufeffné', '\ufeffné'],
  ['uuid', '00112233445566778899aabbccddeeff', '00112233-4455-6677-8899-aabbccddeeff'],
  ['binary', '00ff', Uint8Array.of(0, 255)],
])('%s %s', (type, scalar, value, options) => {
  expect(read(type, [null, scalar, null], options)).toStrictEqual([null, value, null]);
});

test.each<[string, string, RegExp, RowOptions?]>([
  ['int64', '9007199254740992', /9007199254740992.*bigint/, { int64: 'number' }],
  ['uint64', '18446744073709551615', /18446744073709551615/, { int64: 'number' }],
  ['decimal(38,0)', '-9007199254740993', /-9007199254740993.*text/, { decimal: 'number' }],
  ['date', '100000001', /\+275760-09-14/],
  ['timestamp', '9223372036854775807', /\+294247-01-10/],
])('%s %s cannot be held', (type, scalar, message, options) => {
  const error = { code: 'INVALID_VALUE', message: expect.stringMatching(`^Column "x": .*${message.source}`) };
  expect(() => read(type, ['0', scalar], options)).toThrow(expect.objectContaining(error));
});

describe('digits below the millisecond', () => {
  test.each([
    ['timestamp', '1700000000123450', 1700000000123450000n, '2023-11-14T22:13:20.123450Z'],
    ['timestamp(ns)', '-1', -1n, '1969-12-31T23:59:59.999999999Z'],
  ])('are kept by %s', (type, ticks, nanoseconds, text) => {
    const [date] = read(type, [ticks]) as [PreciseDate];
    expect(date).toBeInstanceOf(PreciseDate);
    expect([date.epochNanoseconds, JSON.stringify(date), date.getTime()]).toEqual([
      nanoseconds,
      `"${text}"`,
      Date.parse(text),
    ]);
  });

  test('move with the date', () => {
    const date = new PreciseDate(1n);
    date.setTime(5);
    expect(date.epochNanoseconds).toBe(5_000_001n);
  });
});

test('any name is just a column', () => {
  const names = ['__proto__', 'constructor', 'toJSON', '"};\n'];
  const { schema, batch } = tableOf(arena, ...names.map((name) => [name, 'date', ['0', null]] as const));
  const rows = rowReader(schema)(arena, batch);
  expect(rows.map(Object.entries)).toEqual([new Date(0), null].map((value) => names.map((name) => [name, value])));
  for (const row of rows) expect(Object.getPrototypeOf(row)).toBe(Object.prototype);
});

test('text of any length and script comes out whole', () => {
  const texts = Array.from({ length: 600 }, (_, row) => (row % 97 === 0 ? '日本😀' : 'ab').repeat(row));
  expect(read('string', texts)).toEqual(texts);
});

test.each([[[1, null, 0, 1]], [[1]]])('a dictionary is decoded for codes %j', (codes) => {
  const batch = { length: codes.length, columns: [dictionaryColumn(arena, ['a', 'b'], codes)] };
  const rows = rowReader(parseSchema({ x: 'string' }))(arena, batch);
  expect(rows).toEqual(codes.map((code) => ({ x: code === null ? null : 'ab'[code] })));
});

test('a value that is kept does not keep its batch', () => {
  expect((read('binary', ['00', '0102'])[1] as Uint8Array).buffer.byteLength).toBe(2);

  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');
  const used = (): number => {
    collect();
    return process.memoryUsage().heapUsed;
  };
  const { schema, batch } = tableOf(arena, ['x', 'string', new Array(5000).fill('x'.repeat(100))]);
  const reader = rowReader(schema);
  const before = used();
  const kept = Array.from({ length: 40 }, () => reader(arena, batch)[7]);
  expect((used() - before) / kept.length).toBeLessThan(50_000);
});
