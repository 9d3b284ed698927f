import * as arrow from 'apache-arrow';
import { afterEach, describe, expect, test } from 'vitest';
import { makeList, makeStruct } from '../../../src/compute/column/column.js';
import { decodeStrings } from '../../../src/compute/column/strings.js';
import { formatColumn } from '../../../src/compute/text/format.js';
import { from } from '../../../src/index.js';
import { toArrowSchema } from '../../../src/io/arrow/export.js';
import { importBatch, rowsWithin } from '../../../src/io/arrow/import.js';
import { fromArrowSchema } from '../../../src/io/arrow/schema.js';
import { rowReader } from '../../../src/io/rows/reader.js';
import { type DataType, INT32 } from '../../../src/types/data-type.js';
import { parseType } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { batchOf, structOf, variantsOf } from '../../support/nested-samples.js';
import { untidyColumn } from '../../support/typed-values.js';

const arena = testArena();
afterEach(() => arena.free());

const SECOND_IS_NULL = Uint8Array.of(0b101);

const built = (values: unknown[], type: arrow.DataType) => ({ data: arrow.vectorFromArray(values, type).data[0] });
const raw = (type: arrow.DataType, data: ArrayBufferView, length: number) => ({
  data: arrow.makeData({ type, data, length }),
});
const item = (type: arrow.DataType) => new arrow.Field('item', type, true);
const failure = (code: string, message: RegExp) =>
  expect.objectContaining({ code, message: expect.stringMatching(message) });

function listsOf({ data: child, metadata }, offsets: number[], nullBitmap?: Uint8Array) {
  const type = new arrow.List(new arrow.Field('item', child.type, true, metadata));
  return { data: arrow.makeData({ type, valueOffsets: Int32Array.from(offsets), nullBitmap, child }) };
}

async function valuesOf(x, options?): Promise<unknown[]> {
  return (await from(batchOf({ x })).toArray(options)).map((row) => row.x);
}

function textsOf(x): string[] {
  const batch = batchOf({ x });
  const schema = fromArrowSchema(batch.schema);
  const [column] = importBatch(arena, batch, schema, 0, batch.numRows).columns;
  return decodeStrings(arena, formatColumn(arena, column, schema[0].type));
}

describe('rows', () => {
  test.each(['int64', 'timestamp', 'decimal(38,0)'])(
    'fail for a nested %s that is too large, unless under a null',
    (name) => {
      const slot = { type: parseType(name), nullable: true };
      const leaves = untidyColumn(arena, slot.type, ['0', '9223372036854775807', '0']);
      const offsets = arena.copyOf(new Uint8Array(Uint32Array.of(0, 1, 2, 3).buffer));
      const read = (type: DataType, column) =>
        rowReader([{ name: 'x', type, nullable: true }], { int64: 'number', decimal: 'number' })(arena, {
          length: 3,
          columns: [column],
        });
      const struct: DataType = { kind: 'struct', fields: [{ name: 'a', ...slot }] };
      const validity = arena.copyOf(SECOND_IS_NULL);
      const zero = name === 'timestamp' ? new Date(0) : 0;
      expect(read(struct, makeStruct(3, validity, [leaves]))).toEqual([
        { x: { a: zero } },
        { x: null },
        { x: { a: zero } },
      ]);
      expect(read({ kind: 'list', item: slot }, makeList(3, validity, offsets, leaves))).toEqual([
        { x: [zero] },
        { x: null },
        { x: [zero] },
      ]);
      expect(() => read(struct, makeStruct(3, 0, [leaves]))).toThrow(
        failure('INVALID_VALUE', /^Column "x": Field "a"/),
      );
    },
  );

  test.each([
    [built(['k', 'k'], new arrow.Utf8()), 'k'],
    [built([0, 0], new arrow.DateDay()), new Date(0)],
  ])('keep the last value of a repeated key', async (key, expected) => {
    const child = structOf({ key, value: built([1, 2], new arrow.Int32()) });
    const type = new arrow.Map_(new arrow.Field('entries', child.type));
    const [map] = await valuesOf({ data: arrow.makeData({ type, valueOffsets: Int32Array.of(0, 2), child }) });
    expect([...map]).toEqual([[expected, 2]]);
  });
});

describe('Arrow input', () => {
  test.each([
    [new arrow.List(item(new arrow.Int32())), [[1, null], null, [], null]],
    [new arrow.FixedSizeList(2, item(new arrow.Int32())), [null, [1, 2], null, null]],
    [new arrow.Struct([item(new arrow.Utf8())]), [{ item: 'a' }, null, { item: null }, null]],
  ])("may be a %s from Arrow's builders", async (type, values) => {
    expect(await valuesOf(built(values, type))).toEqual(values);
  });

  test.each([
    [new arrow.IntervalYearMonth(), Int32Array.of(-14), [-14, 0, 0n]],
    [new arrow.IntervalDayTime(), Int32Array.of(3, -2), [0, 3, -2_000_000n]],
    [new arrow.DurationSecond(), BigInt64Array.of(-90_000n), [0, 0, -90_000_000_000_000n]],
    [new arrow.DurationMillisecond(), BigInt64Array.of(7n), [0, 0, 7_000_000n]],
    [new arrow.DurationMicrosecond(), BigInt64Array.of(7n), [0, 0, 7000n]],
    [new arrow.DurationNanosecond(), BigInt64Array.of(-(2n ** 63n)), [0, 0, -(2n ** 63n)]],
  ])('gives %s as an interval', async (type, data, [months, days, nanoseconds]) => {
    expect(await valuesOf(raw(type, data, 1))).toEqual([{ months, days, nanoseconds }]);
  });

  const bytes = built([Uint8Array.of(65), Uint8Array.of(255), Uint8Array.of(65)], new arrow.Binary());
  test.each([
    ['duration', raw(new arrow.DurationSecond(), BigInt64Array.of(0n, 10n ** 10n, 0n), 3)],
    ['time', raw(new arrow.TimeSecond(), Int32Array.of(0, -1, 0), 3)],
    ['text', { data: bytes.data.clone(new arrow.Utf8()) }],
    ['variant', variantsOf([[0], [0x0c], [0]])],
  ])('is refused for a bad %s, unless it lies under a null', async (_, leaves) => {
    for (const nest of [
      (nulls?) => listsOf(leaves, [0, 1, 2, 3], nulls),
      (nulls?) => ({ data: structOf({ leaves }, nulls) }),
    ]) {
      await expect(valuesOf(nest())).rejects.toEqual(failure('INVALID_VALUE', /^Column "x"/));
      expect((await valuesOf(nest(SECOND_IS_NULL))).map((value) => value === null)).toEqual([false, true, false]);
    }
  });

  test.each([[[0, 4]], [[-1, 1]], [[0, 2, 1]]])('is refused for the list offsets %j', async (offsets) => {
    await expect(valuesOf(listsOf(bytes, offsets))).rejects.toEqual(failure('INVALID_VALUE', /malformed/));
  });

  test('may have nulls in a required field only under a null', async () => {
    const { data: child } = built([1, null, 3], new arrow.Int32());
    const type = new arrow.Struct([new arrow.Field('a', child.type, false)]);
    const structs = (nullBitmap?) => ({ data: arrow.makeData({ type, length: 3, nullBitmap, children: [child] }) });
    expect(await valuesOf(structs(SECOND_IS_NULL))).toEqual([{ a: 1 }, null, { a: 3 }]);
    await expect(valuesOf(structs())).rejects.toEqual(failure('SCHEMA_MISMATCH', /Field "a".*not null/));
  });

  test('is read only for the fields that the schema names', () => {
    const large = built(['x'.repeat(10_000), 'y'], new arrow.Utf8());
    const batch = batchOf({
      x: listsOf({ data: structOf({ large, small: built([1, 2], new arrow.Int32()) }) }, [0, 1, 2]),
    });
    const only = (name: string) => {
      const type = { kind: 'struct', fields: [{ name, type: INT32, nullable: true }] };
      return [{ name: 'x', type: { kind: 'list', item: { type, nullable: true } }, nullable: true }];
    };
    const schema = only('small');
    expect(rowReader(schema)(arena, importBatch(arena, batch, schema, 1, 1))).toEqual([{ x: [{ small: 2 }] }]);
    const limits = { rows: 10, bytes: 1000 };
    expect([schema, fromArrowSchema(batch.schema)].map((fields) => rowsWithin(batch, fields, 0, limits))).toEqual([
      2, 1,
    ]);
    expect(() => importBatch(arena, batch, only('smal'), 0, 2)).toThrow(
      failure('SCHEMA_MISMATCH', /no field "smal".*"small"/),
    );
    expect(() => importBatch(arena, batch, only('large'), 0, 2)).toThrow(
      failure('SCHEMA_MISMATCH', /"large".*int32.*string/),
    );
  });
});

test.each<DataType>([
  { kind: 'integer' },
  { kind: 'uuid' },
  { kind: 'interval' },
  { kind: 'variant' },
  { kind: 'string', annotation: 'json' },
  { kind: 'string', annotation: 'enum' },
  { kind: 'binary', annotation: 'bson' },
  { kind: 'binary', annotation: 'geometry' },
  { kind: 'binary', annotation: 'geometry', crs: 'srid:5070' },
  { kind: 'binary', annotation: 'geometry', crs: '{"type":"ProjectedCRS"}' },
  { kind: 'binary', annotation: 'geography' },
  { kind: 'binary', annotation: 'geography', crs: 'EPSG:4269', edges: 4 },
])('%j and field ids survive IPC at any depth', (type) => {
  const fields = [
    { name: 'list', type: { kind: 'list', item: { type, nullable: false } }, nullable: true, id: 0 },
    { name: 'map', type: { kind: 'map', key: type, value: { type, nullable: true } }, nullable: false },
  ];
  const schema = [
    { name: 'flat', type, nullable: true, id: 7 },
    { name: 'nested', type: { kind: 'struct', fields }, nullable: true },
  ];
  const table = arrow.tableFromIPC(arrow.tableToIPC(new arrow.Table(toArrowSchema(schema))));
  expect(fromArrowSchema(table.schema)).toStrictEqual(schema);
});

test('items of the type null are still counted as null in a slice', async () => {
  const x = listsOf({ data: arrow.makeData({ type: new arrow.Null(), length: 3 }) }, [0, 3]);
  const [items] = (await from(batchOf({ x })).toTable()).getChild('x').data[0].children;
  expect(items.slice(1, 2).nullCount).toBe(2);
});

describe('text', () => {
  test.each([
    [0, 0, 0n, 'PT0S'],
    [14, 3, 14_706_700_000_000n, 'P1Y2M3DT4H5M6.7S'],
    [12, -1, 0n, 'P1Y-1D'],
    [0, 0, -1n, 'PT-0.000000001S'],
    [0, 0, 3_610_000_000_000n, 'PT1H10S'],
    [-(2 ** 31), -(2 ** 31), -(2n ** 63n), 'P-178956970Y-8M-2147483648DT-2562047H-47M-16.854775808S'],
  ])('of %d months, %d days and %d nanoseconds is %s', (months, days, nanoseconds, expected) => {
    const data = Int32Array.of(months, days, ...new Int32Array(BigInt64Array.of(nanoseconds).buffer));
    expect(textsOf(raw(new arrow.IntervalMonthDayNano(), data, 1))).toEqual([expected]);
  });

  test('has numbers in full, and strings for what JSON lacks', () => {
    const floats = listsOf(raw(new arrow.Float64(), Float64Array.of(NaN, -Infinity, -0, 1e21), 4), [0, 4]);
    const large = built([2n ** 64n - 1n], new arrow.Uint64());
    const bytes = built([Uint8Array.of(0, 255)], new arrow.Binary());
    expect(textsOf({ data: structOf({ floats, large, bytes }) })).toEqual([
      '{"floats":["NaN","-Infinity",-0,1e+21],"large":18446744073709551615,"bytes":"00ff"}',
    ]);
  });

  test('escapes strings as JSON.stringify does', () => {
    const strings = Array.from({ length: 160 }, (_, code) => `${'a'.repeat(code % 35)}${String.fromCharCode(code)}é`);
    expect(textsOf(listsOf(built(strings, new arrow.Utf8()), [0, 160]))).toEqual([JSON.stringify(strings)]);
  });

  test('of nested values is what a preview shows', async () => {
    const x = built([['=a', null], null], new arrow.List(item(new arrow.Utf8())));
    expect(await from(batchOf({ x })).preview()).toMatch(/list<string>.*│ \["=a",null\] +│\n│ null /s);
  });
});
