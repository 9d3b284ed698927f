import fc from 'fast-check';
import { type Batch, type Column, makeColumn, widthOf } from '../../src/compute/column/column.js';
import { columnOfScalars, scalarAt } from '../../src/compute/column/scalars.js';
import { Packed, StorageType } from '../../src/kernels/codes.js';
import type { Arena } from '../../src/memory/arena.js';
import type { Scalar } from '../../src/plan/literals/scalars.js';
import { type DataType, rangeOf, type Schema, TICKS_PER_SECOND } from '../../src/types/data-type.js';
import { parseType } from '../../src/types/type-names.js';

/** The name of every kind of type, in each width and unit. */
export const TYPE_NAMES = [
  ...['bool', 'int8', 'int16', 'int32', 'int64', 'uint8', 'uint16', 'uint32', 'uint64', 'integer'],
  ...['float16', 'float32', 'float64', 'decimal(5,2)', 'decimal(18,18)', 'decimal(38,0)', 'decimal(38,30)'],
  ...['string', 'binary', 'uuid', 'date', 'time(ms)', 'time', 'time(ns)'],
  ...['timestamp(ms)', 'timestamp', 'timestamp(ns,local)', 'timestamp(us,Asia/Tokyo)'],
];

const floatScalar = (value: number): string => (Object.is(value, -0) ? '-0' : String(value));
const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex');

/** Any value of the type, or null. */
export function anyScalar(type: DataType): fc.Arbitrary<Scalar> {
  return fc.option(anyValue(type), { freq: 4 });
}

function anyValue(type: DataType): fc.Arbitrary<Scalar> {
  switch (type.kind) {
    case 'bool':
      return fc.boolean();
    case 'float':
      if (type.bits > 16) return (type.bits === 64 ? fc.double() : fc.float()).map(floatScalar);
      return fc.tuple(fc.integer({ min: -2047, max: 2047 }), fc.nat(29)).map(([a, b]) => String(a * 2 ** (b - 24)));
    case 'string':
      return fc.string({ unit: 'binary' });
    case 'binary':
      return fc.uint8Array({ maxLength: 40 }).map(hex);
    case 'uuid':
      return fc.uint8Array({ minLength: 16, maxLength: 16 }).map(hex);
    case 'time':
      return fc.bigInt(0n, BigInt(86_400 * TICKS_PER_SECOND[type.unit] - 1)).map(String);
    default:
      return fc.bigInt(...rangeOf(type)).map(String);
  }
}

/** Every finite half that is not negative. */
export function allHalves(arena: Arena): Column {
  const patterns = Uint16Array.from({ length: 0x7c00 }, (_, bits) => bits);
  const values = arena.allocate(8 * patterns.length);
  arena.kernels.unpack(Packed.F16, values, arena.copyOf(new Uint8Array(patterns.buffer)), patterns.length);
  return makeColumn(StorageType.F64, patterns.length, 0, values);
}

/** A column whose null rows hold rubbish, as they may anywhere in the engine. */
export function untidyColumn(arena: Arena, type: DataType, scalars: readonly Scalar[]): Column {
  const column = columnOfScalars(arena, type, scalars);
  const { storage, validity } = column;
  if (storage === StorageType.Bit || storage === StorageType.Bytes) {
    const filled = scalars.map((scalar) => scalar ?? 'dbdbdb');
    return { ...columnOfScalars(arena, type, filled), validity };
  }
  for (const [row, scalar] of scalars.entries()) {
    if (scalar === null) arena.kernels.fill(column.values + row * widthOf(storage), 0xdb, widthOf(storage));
  }
  return column;
}

/** A text column that names the given entries by code. */
export function dictionaryColumn(arena: Arena, entries: readonly string[], codes: readonly (number | null)[]): Column {
  const digits = codes.map((code) => (code === null ? null : String(code)));
  const dictionary = columnOfScalars(arena, parseType('string'), entries);
  return { ...columnOfScalars(arena, parseType('int32'), digits), storage: StorageType.Bytes, dictionary };
}

/** A batch and its schema, from a name, a type name and the values of each column. */
export function tableOf(
  arena: Arena,
  ...columns: (readonly [name: string, type: string, scalars: readonly Scalar[]])[]
): { schema: Schema; batch: Batch } {
  const schema = columns.map(([name, type]) => ({ name, type: parseType(type), nullable: true }));
  const built = columns.map(([, type, scalars]) => untidyColumn(arena, parseType(type), scalars));
  return { schema, batch: { length: built[0]?.length ?? 0, columns: built } };
}

export function scalarsOf({ heap }: Arena, column: Column, type: DataType): Scalar[] {
  return Array.from({ length: column.length }, (_, row) => scalarAt(heap, column, type, row));
}
