import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { col, fromRows, PreciseDate, range } from '../../../src/index.js';
import { fromArrowSchema } from '../../../src/io/arrow/schema.js';
import { typeName } from '../../../src/types/data-type.js';
import { SETTINGS } from '../../support/settings.js';

const PAST_SAMPLE = 5000;
const typesOf = async (pipeline) =>
  fromArrowSchema(await pipeline.schema()).map(({ name, type }) => `${name}: ${typeName(type)}`);
const endingWith = (first, last) => [...new Array(PAST_SAMPLE).fill(first), last];
const failure = (code, message) => ({ code, message: expect.stringMatching(message) });

describe('inference', () => {
  it('gives each kind of value its type, and the value back', async () => {
    const row = {
      number: -0,
      bigint: -(2n ** 63n),
      text: '\ufeffé😀',
      flag: true,
      at: new Date('9999-12-31T23:59:59.999Z'),
      fine: new PreciseDate(-1n),
      bytes: Uint8Array.of(1, 2),
      list: [[1, null], null, []],
      map: new Map([['k', { n: 1n }]]),
    };
    expect(await typesOf(fromRows([row]))).toEqual([
      'number: float64',
      'bigint: int64',
      'text: string',
      'flag: bool',
      'at: timestamp',
      'fine: timestamp(ns)',
      'bytes: binary',
      'list: list<list<float64>>',
      'map: map<string, struct<n: int64>>',
    ]);
    const [back] = await fromRows([row]).toArray();
    expect(back).toEqual(row);
    expect(back.fine.epochNanoseconds).toBe(-1n);
  });

  it('unites keys that only some rows have, and keeps those that are always null', async () => {
    const rows = [{ a: 1, never: null, user: { x: 1 }, none: {} }, { user: { y: 'y' }, b: undefined }, { b: [] }];
    expect(await fromRows(rows).toArray()).toEqual([
      { a: 1, never: null, user: { x: 1, y: null }, none: {}, b: null },
      { a: null, never: null, user: { x: null, y: 'y' }, none: null, b: null },
      { a: null, never: null, user: null, none: null, b: [] },
    ]);
  });

  it('takes any text as a name', async () => {
    const json =
      '[{"__proto__":{"constructor":1},"a\\"\\n":2,"toString":null},{"__proto__":null,"a\\"\\n":null,"toString":3}]';
    const sparse = JSON.parse(json);
    sparse[1] = { toString: 3 };
    delete sparse[0].toString;
    expect(JSON.stringify(await fromRows(sparse).toArray())).toBe(json);
  });

  it('reads an object as it was when it was handed over', async () => {
    function* reusing() {
      for (const row = { n: 0 }; row.n < 3; row.n++) yield row;
    }
    expect(await fromRows(reusing()).toArray()).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }]);
  });
});

describe('a schema', () => {
  it.each([
    ['int64', [1, -(2 ** 40), 2n], [1n, -(2n ** 40n), 2n]],
    ['uint64', [2 ** 40, 2n ** 64n - 1n], [2n ** 40n, 2n ** 64n - 1n]],
    ['integer', [-3n, 2 ** 53 - 1], [-3, 2 ** 53 - 1]],
    ['float32', [0.1], [Math.fround(0.1)]],
    [
      'decimal(12,8)',
      [0.05, -1.5e-7, '1.5', 2n, null],
      ['0.05000000', '-0.00000015', '1.50000000', '2.00000000', null],
    ],
    ['date', ['2026-01-02', new Date(0)], [new Date('2026-01-02'), new Date(0)]],
    ['timestamp', ['2026-01-02T03:00+01:00', '2026-01-02'], [new Date('2026-01-02T02:00Z'), new Date('2026-01-02')]],
    ['time', ['09:30'], ['09:30:00']],
    ['variant', [1, 'a', { b: [true] }], [1, 'a', { b: [true] }]],
  ])('lets %s take what stands for its values', async (x, given, expected) => {
    const rows = given.map((value) => ({ x: value }));
    expect((await fromRows(rows, { schema: { x } }).toArray()).map((row) => row.x)).toEqual(expected);
  });

  it.each([
    ['int8', 128],
    ['int32', 1.5],
    ['int32', '1.5'],
    ['int64', 2 ** 53],
    ['uint64', -1n],
    ['float32', 1e300],
    ['float64', 2n ** 53n + 1n],
    ['decimal(4,2)', 0.1 + 0.2],
    ['decimal(4,2)', '1.005'],
    ['decimal(4,2)', '100'],
    ['date', new Date(1)],
    ['date', '2026-02-30'],
    ['timestamp', new Date(Number.NaN)],
    ['timestamp(ms)', '2026-01-01T00:00:00.0001Z'],
    ['timestamp(ns)', new Date('3000-01-01')],
    ['uuid', 'abc'],
    ['string', 1],
    ['bool', 0],
  ])('does not let %s take %s', async (x, value) => {
    await expect(fromRows([{}, { x: value }], { schema: { x } }).toArray()).rejects.toMatchObject(
      failure('SCHEMA_MISMATCH', /row 2, column "x": .* does not fit/),
    );
  });

  it('gives the order when whole, and leaves it when partial', async () => {
    const rows = [{ a: 1, b: 2 }];
    expect(await typesOf(fromRows(rows, { schema: { b: 'int8', a: 'int8' } }))).toEqual(['b: int8', 'a: int8']);
    const partial = fromRows(rows, { schema: { c: 'date', b: 'int8' } });
    expect(await typesOf(partial)).toEqual(['a: float64', 'b: int8', 'c: date']);
  });
});

describe('an error names the row, the column and the remedy', () => {
  const cycle = { self: [] };
  cycle.self.push(cycle, cycle);
  it.each([
    ['a late key', endingWith({ a: 1 }, { a: 1, b: 2 }), /row 5001, column "b": .*Declare it in the schema/],
    ['a late field', endingWith({ a: {} }, { a: { b: 2 } }), /row 5001, column "a", field "b": /],
    ['a late value', endingWith({ a: null }, { a: 1 }), /row 5001, column "a": 1 follows .*only nulls.*Declare/],
    ['mixed kinds', [{ a: [{ b: 1 }] }, { a: [{}, { b: 'x' }] }], /row 2, column "a", item 1, field "b": "x" does not/],
    ['a late non-row', endingWith({}, null), /row 5001: a row is a plain object, but this is null/],
    ['hidden content', [{ a: new URL('file:///a') }], /row 1, column "a": no column holds an instance of URL/],
    ['a cycle', [cycle], /row 1, column "self": .*contain itself/],
    ['broken text', [{ a: '\ud83d' }, { a: '\ude00' }], /row 1, column "a": .*surrogate/],
  ])('for %s', (_, rows, message) => expect(fromRows(rows).count()).rejects.toThrow(message));

  it('for a missing value', () =>
    expect(fromRows([{ a: 1 }, {}], { schema: { a: 'int8!' } }).toArray()).rejects.toThrow(
      /row 2, column "a": .*null/,
    ));
});

describe('a stream of rows', () => {
  it('comes out as it trickles in, and is destroyed when the consumer leaves', async () => {
    const source = new Readable({ objectMode: true, read() {} });
    source.push({ n: 0 });
    for await (const { n } of fromRows(source).rows()) {
      if (n === 2) break;
      source.push({ n: n + 1 });
    }
    expect(source.destroyed).toBe(true);
  });

  it('is pulled by its bytes, and no further than is consumed', async () => {
    let pulled = 0;
    async function* large() {
      for (const text = 'x'.repeat(100_000); ; pulled++) yield { text };
    }
    for await (const _ of fromRows(large()).batches({ memory: '8MiB' })) {
      await delay(50);
      break;
    }
    expect(pulled).toBeLessThan(10);
  });

  it('is interrupted while it is stuck, and left whole by an aborted schema()', async () => {
    const source = new Readable({ objectMode: true, read() {} });
    source.push({ n: 1 });
    await expect(fromRows(source).schema({ signal: AbortSignal.timeout(5) })).rejects.toThrow(/timeout/);
    source.push({ n: 2 });
    source.push(null);
    expect(await fromRows(source).toArray()).toEqual([{ n: 1 }, { n: 2 }]);
    await expect(fromRows(source).toArray()).rejects.toThrow(/earlier run/);
  });

  it('fails with its own error', async () => {
    const error = new Error('mine');
    async function* failing() {
      yield* endingWith({ a: 1 }, { a: 2 });
      throw error;
    }
    await expect(fromRows(ReadableStream.from(failing())).count()).rejects.toBe(error);
  });
});

describe('range', () => {
  const MAX = Number.MAX_SAFE_INTEGER;
  it.each([
    [
      [0, 10, 3],
      [0, 3, 6, 9],
    ],
    [
      [3, -3, -3],
      [3, 0],
    ],
    [[5, 5], []],
    [[5, 4, 7], []],
    [
      [-MAX, MAX, MAX - 1],
      [-MAX, -1, MAX - 2],
    ],
  ])('of %j', async (args, ids) => expect(await range(...args).toArray()).toEqual(ids.map((id) => ({ id }))));

  it.each(Object.entries(SETTINGS))('keeps its order under %s', async (_, options) => {
    const rows = await range(-1000, 1000).filter(col('id').mod(500).eq(0)).toArray(options);
    expect(rows.map(({ id }) => id)).toEqual([-1000, -500, 0, 500]);
    expect(await range(0, 999).count(options)).toBe(999);
  });

  it('makes no more than is wanted', async () => expect(await range(0, MAX).limit(2).count({ threads: 1 })).toBe(2));

  it.each([[[0, 1.5]], [[0, 1, 0]], [[0]]])('refuses %j', (args) =>
    expect(() => range(...args)).toThrow(/range\(\) needs/),
  );
});

it.each([
  [[[null, 2]]],
  [
    [
      ['a', 1],
      [undefined, 2],
    ],
  ],
])('a map with a null key is refused: %j', async (entries) => {
  await expect(fromRows([{ m: new Map(entries) }]).toArray()).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
    message: expect.stringMatching(/column "m".*a key of a map cannot be null/),
  });
});
