import { createRequire } from 'node:module';
import * as arrow from 'apache-arrow';
import { afterEach, describe, expect, test } from 'vitest';
import { importBatch, rowsWithin } from '../../../src/io/arrow/import.js';
import { fromArrowSchema } from '../../../src/io/arrow/schema.js';
import type { Scalar } from '../../../src/plan/literals/scalars.js';
import { typeName } from '../../../src/types/data-type.js';
import { parseSchema } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { scalarsOf } from '../../support/typed-values.js';

const arena = testArena();
afterEach(() => arena.free());

const failure = (code: string, message: RegExp) =>
  expect.objectContaining({ code, message: expect.stringMatching(message) });
const built = (values: unknown[], type: arrow.DataType): arrow.Data => arrow.vectorFromArray(values, type).data[0]!;
const batchOf = (x: arrow.Data) => new arrow.RecordBatch({ x });

/** Data with just the given buffers, which nothing checks. `valid` is the first byte of its validity. */
function raw(type: arrow.DataType, length: number, values: unknown, offsets?: unknown, valid?: number): arrow.Data {
  const validity = valid === undefined ? undefined : Uint8Array.of(valid);
  return new arrow.Data(type, 0, length, validity ? -1 : 0, [offsets, values, validity] as never);
}

function encoded(codes: arrow.Data, ...parts: arrow.Data[]): arrow.Data {
  const type = new arrow.Dictionary(parts[0]!.type, codes.type as arrow.Int32);
  return Object.assign(codes.clone(type), { dictionary: new arrow.Vector(parts) });
}

/** The column's type name, then its values. */
function read(batch: arrow.RecordBatch, start = 0): Scalar[] {
  const schema = fromArrowSchema(batch.schema);
  const [column] = importBatch(arena, batch, schema, start, batch.numRows - start).columns;
  return [typeName(schema[0]!.type), ...scalarsOf(arena, column!, schema[0]!.type)];
}

describe('layouts', () => {
  const texts = ['skipped', 'skipped too', '', null, 'short', 'too long to be inline: ü', '\ufeffmark'];

  test.each([new arrow.Utf8(), new arrow.LargeUtf8(), new arrow.Utf8View()])('a slice of %s', (type) => {
    expect(read(batchOf(built(texts, type)).slice(1), 1)).toEqual(['string', ...texts.slice(2)]);
  });

  test.each([new arrow.LargeBinary(), new arrow.BinaryView(), new arrow.FixedSizeBinary(2)])('%s', (type) => {
    const data = built([Uint8Array.of(1, 2), null, Uint8Array.of(255, 0)], type);
    expect(read(batchOf(data), 1)).toEqual(['binary', null, 'ff00']);
  });

  test.each<[arrow.DataType, unknown, Scalar[]]>([
    [new arrow.Decimal(2, 5, 32), Int32Array.of(-5), ['decimal(5,2)', '-5']],
    [new arrow.Decimal(2, 18, 64), BigInt64Array.of(-5n), ['decimal(18,2)', '-5']],
    [new arrow.Decimal(2, 38, 256), BigInt64Array.of(-5n, -1n, -1n, -1n), ['decimal(38,2)', '-5']],
    [new arrow.TimeSecond(), Int32Array.of(61), ['time(ms)', '61000']],
    [new arrow.TimestampSecond(), BigInt64Array.of(-2n), ['timestamp(ms,local)', '-2000']],
    [new arrow.DateMillisecond(), BigInt64Array.of(-86_400_000n), ['date', '-1']],
  ])('%s', (type, values, expected) => {
    expect(read(batchOf(raw(type, 1, values)))).toEqual(expected);
  });

  test('nulls without buffers', () => {
    const data = arrow.makeData({ type: new arrow.Utf8(), length: 2, nullCount: 2, nullBitmap: new Uint8Array(1) });
    expect(read(batchOf(data))).toEqual(['string', null, null]);
  });

  test('a batch from another copy of apache-arrow', () => {
    const other: typeof arrow = createRequire(import.meta.url)('apache-arrow');
    expect(other.Utf8).not.toBe(arrow.Utf8);
    expect(read(other.tableFromArrays({ x: ['a', 'b', 'a'] }).batches[0]!)).toEqual(['string', 'a', 'b', 'a']);
  });
});

describe('dictionaries', () => {
  const parts = [built(['a', null], new arrow.Utf8()), built(['c'], new arrow.Utf8())];

  test.each([new arrow.Int8(), new arrow.Uint32(), new arrow.Uint64()])('with nulls, deltas and %s codes', (type) => {
    const codes = [0, 2, 1, null, 2, 0].map((code) => (code !== null && type.bitWidth === 64 ? BigInt(code) : code));
    const batch = batchOf(encoded(built(codes, type), ...parts));
    expect(read(batch.slice(1))).toEqual(['string', 'c', null, null, 'c', 'a']);
    expect(read(batch.slice(1, 3))).toEqual(['string', 'c', null]);
  });

  test('of numbers', () => {
    const data = encoded(built([1, null, 0], new arrow.Int32()), built([null, 2.5], new arrow.Float64()));
    expect(read(batchOf(data))).toEqual(['float64', '2.5', null, null]);
  });

  test('stay encoded when small, and are left behind when large', () => {
    const imported = (entries: string[]) => {
      const batch = batchOf(encoded(built([0, 0, 0], new arrow.Int32()), built(entries, new arrow.Utf8())));
      return importBatch(arena, batch, fromArrowSchema(batch.schema), 0, 3).columns[0]!;
    };
    expect(imported(['a', 'b']).dictionary?.length).toBe(2);
    expect(imported(['a', 'b'.repeat(2 ** 20)]).dictionary).toBeUndefined();
    expect(arena.account.used).toBeLessThan(2 ** 16);
  });
});

describe('bad values', () => {
  const utf8 = new arrow.Utf8();
  const letters = built(['a'], utf8);
  const view = (...words: number[]) => new Uint8Array(Int32Array.from(words).buffer);

  test.each<[string, arrow.Data, RegExp]>([
    ['invalid UTF-8', raw(utf8, 1, Uint8Array.of(0xff), Int32Array.of(0, 1)), /UTF-8/],
    ['a character across two rows', raw(utf8, 2, Buffer.from('é'), Int32Array.of(0, 1, 2)), /UTF-8/],
    ['descending offsets', raw(utf8, 2, Buffer.from('ab'), Int32Array.of(0, 9, 2)), /ascend/],
    ['offsets past the end', raw(utf8, 1, Buffer.from('ab'), Int32Array.of(0, 3)), /outside its buffer/],
    ['a negative offset', raw(utf8, 1, Buffer.from('ab'), Int32Array.of(-1, 1)), /outside its buffer/],
    ['too few offsets', raw(utf8, 2, Buffer.from('ab'), Int32Array.of(0, 1)), /outside its buffer/],
    ['too few values', raw(new arrow.Int32(), 2, Int32Array.of(1)), /outside its buffer/],
    ['a view of no buffer', raw(new arrow.Utf8View(), 1, view(20, 0, 3, 0)), /outside its buffer/],
    ['a view of negative length', raw(new arrow.Utf8View(), 1, view(-1, 0, 0, 0)), /outside its buffer/],
    ['a code past the end', encoded(built([1], new arrow.Int32()), letters), /outside its dictionary/],
    ['a negative code', encoded(built([-1], new arrow.Int8()), letters), /outside its dictionary/],
    ['a code of a large dictionary', encoded(built([2], new arrow.Int8()), letters, letters), /outside its dictionary/],
    ['too many digits', raw(new arrow.Decimal(0, 2, 128), 1, BigInt64Array.of(100n, 0n)), /decimal\(2,0\)/],
    ['more than 128 bits', raw(new arrow.Decimal(0, 38, 256), 1, BigInt64Array.of(1n, 0n, 1n, 0n)), /decimal/],
    ['too many seconds', raw(new arrow.TimestampSecond(), 1, BigInt64Array.of(2n ** 62n)), /timestamp/],
    ['a time outside the day', raw(new arrow.TimeSecond(), 1, Int32Array.of(86_401)), /24:00:00/],
    ['a date with a time', raw(new arrow.DateMillisecond(), 1, BigInt64Array.of(1n)), /midnight/],
  ])('%s', (_, data, message) => {
    expect(() => read(batchOf(data))).toThrow(failure('INVALID_VALUE', new RegExp(`^Column "x": .*${message.source}`)));
  });

  test.each<[string, arrow.Data, string]>([
    ['bytes', raw(utf8, 2, Uint8Array.of(0xff, 97), Int32Array.of(0, 1, 2), 0b10), 'a'],
    ['codes', encoded(raw(new arrow.Int32(), 2, Int32Array.of(-7, 0), undefined, 0b10), letters), 'a'],
    ['digits', raw(new arrow.Decimal(0, 2, 64), 2, BigInt64Array.of(999n, 1n), undefined, 0b10), '1'],
  ])('null rows may hold any %s', (_, data, value) => {
    expect(read(batchOf(data)).slice(1)).toEqual([null, value]);
  });
});

describe('schemas', () => {
  const list = new arrow.List(new arrow.Field('item', new arrow.Int32(), true));
  const batch = new arrow.RecordBatch({
    tags: built([[1], []], list),
    id: built([1, null], new arrow.Int32()),
    name: built(['a', 'b'], new arrow.Utf8()),
  });

  test('columns match by name, and others are not looked at', () => {
    const schema = parseSchema({ name: 'string!', id: 'int32' });
    const { columns } = importBatch(arena, batch, schema, 0, 2);
    expect(columns.flatMap((column, index) => scalarsOf(arena, column, schema[index]!.type))).toEqual([
      'a',
      'b',
      '1',
      null,
    ]);
  });

  test.each([
    [{ id: 'int64' }, /"id".*int64.*int32/],
    [{ id: 'int32!' }, /"id".*not null/],
    [{ nane: 'string' }, /Did you mean "name"/],
  ])('%j is a mismatch', (columns, message) => {
    expect(() => importBatch(arena, batch, parseSchema(columns), 0, 2)).toThrow(failure('SCHEMA_MISMATCH', message));
  });

  test('duplicate names are a mismatch', () => {
    const field = new arrow.Field('x', new arrow.Int32());
    expect(() => fromArrowSchema(new arrow.Schema([field, field]))).toThrow(failure('SCHEMA_MISMATCH', /"x"/));
  });

  test.each([new arrow.DenseUnion([0], [new arrow.Field('a', list)]), new arrow.Decimal(0, 40, 256)])(
    '%s is not supported',
    (type) => {
      const schema = new arrow.Schema([new arrow.Field('x', type)]);
      expect(() => fromArrowSchema(schema)).toThrow(failure('UNSUPPORTED', /^Column "x"/));
    },
  );
});

describe('rowsWithin', () => {
  const texts = Array.from({ length: 100 }, (_, row) => String(row).padEnd(row === 50 ? 5000 : 96));

  test.each([new arrow.Utf8(), new arrow.Utf8View(), new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())])(
    'keeps %s within the limits, but always moves on',
    (type) => {
      const batch = batchOf(built(texts, type));
      const within = (start: number, rows: number, bytes: number) =>
        rowsWithin(batch, fromArrowSchema(batch.schema), start, { rows, bytes });
      expect([within(0, 7, 1e6), within(90, 64, 1e6), within(0, 40, 1000), within(50, 64, 1000)]).toEqual([
        7, 10, 9, 1,
      ]);
    },
  );
});
