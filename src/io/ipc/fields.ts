// Reads the tables of Arrow's Schema.fbs. An unsupported type is described too, so that its column can be skipped.
import * as arrow from 'apache-arrow';
import type { Flatbuffer } from '../arrow/format/flatbuffer.js';
import { FIELD, SCHEMA } from '../arrow/format/tables.js';
import { unsupported } from './faults.js';

/** One of the buffers that a type has, and the least that each row takes of it. */
export interface BufferLayout {
  readonly slot: arrow.BufferType;
  readonly bits: number;
}

/** A field, and how a record batch stores it. */
export interface IpcField {
  readonly field: arrow.Field;
  readonly buffers: readonly BufferLayout[];
  /** Whether further buffers follow, as many as the batch says. */
  readonly variadic: boolean;
  readonly children: readonly IpcField[];
  /** If the batch has only codes: where the entries come from. */
  readonly dictionary?: { readonly id: number; readonly entries: IpcField };
}

const DICTIONARY = { id: 0, indexType: 1 };
/** Those that apache-arrow has no id for. */
const OTHER_TYPES = { RunEndEncoded: 22, ListView: 25, LargeListView: 26 };
/** As in Arrow's C++ library. It bounds every recursion over a file's types. */
const MAX_DEPTH = 64;

const VALIDITY: BufferLayout = { slot: arrow.BufferType.VALIDITY, bits: 0 };
const offsets = (bits: number): BufferLayout => ({ slot: arrow.BufferType.OFFSET, bits });
const values = (bits: number): BufferLayout => ({ slot: arrow.BufferType.DATA, bits });

type Described = readonly [type: arrow.DataType, ...buffers: BufferLayout[]];

/** The columns of a Schema table. Whatever is malformed is a `RangeError`. */
export function readFields(buffer: Flatbuffer, schema: number, hasUnionValidity: boolean): IpcField[] {
  if (buffer.integer(schema, SCHEMA.endianness, 2) !== 0) throw unsupported('Big-endian Arrow data cannot be read');

  function readField(table: number, depth: number): IpcField {
    if (depth > MAX_DEPTH) throw unsupported(`A type is nested more than ${MAX_DEPTH} deep`);
    const children = buffer.tables(table, FIELD.children).map((child) => readField(child, depth + 1));
    const typeId = buffer.integer(table, FIELD.typeId, 1);
    const members = children.map(({ field }) => field);
    const [type, ...buffers] = describe(buffer, typeId, buffer.child(table, FIELD.type), members);
    if (typeId === arrow.Type.Union && hasUnionValidity) buffers.unshift(VALIDITY);
    const [name, nullable] = [buffer.text(table, FIELD.name), buffer.integer(table, FIELD.nullable, 1) !== 0];
    const field = new arrow.Field(name, type, nullable, buffer.pairs(table, FIELD.metadata));
    const variadic = typeId === arrow.Type.Utf8View || typeId === arrow.Type.BinaryView;
    const plain = { field, buffers, variadic, children };

    const encoding = buffer.child(table, FIELD.dictionary);
    if (encoding === 0) return plain;
    const indexType = buffer.child(encoding, DICTIONARY.indexType);
    const codes = indexType === 0 ? new arrow.Int32() : readInt(buffer, indexType);
    const id = buffer.long(encoding, DICTIONARY.id);
    return {
      field: field.clone({ type: new arrow.Dictionary(type, codes as arrow.Int32, id) }),
      buffers: [VALIDITY, values(codes.bitWidth)],
      variadic: false,
      children: [],
      dictionary: { id, entries: plain },
    };
  }

  return buffer.tables(schema, SCHEMA.fields).map((table) => readField(table, 1));
}

function valid<Value>(value: Value | undefined | false): Value {
  if (value === undefined || value === false) throw new RangeError('A type has parameters that Arrow does not allow.');
  return value;
}

function readInt(buffer: Flatbuffer, table: number): arrow.Int {
  const bits = valid(([8, 16, 32, 64] as const).find((width) => width === buffer.integer(table, 0, 4)));
  return new arrow.Int(buffer.integer(table, 1, 1) !== 0, bits);
}

/** Only its id is ever looked at, to refuse it. */
function opaque(typeId: number, children: readonly arrow.Field[]): arrow.DataType {
  return { typeId, children } as arrow.DataType;
}

/** `table` holds the type's parameters, which are read by their place. */
function describe(buffer: Flatbuffer, typeId: number, table: number, children: arrow.Field[]): Described {
  const fixed = (type: arrow.DataType, bits: number): Described => [type, VALIDITY, values(bits)];
  const strings = (type: arrow.DataType, bits: number): Described => [type, VALIDITY, offsets(bits), values(0)];
  const unit = (count: number, fallback = 0): number => {
    const value = buffer.integer(table, 0, 2, fallback);
    return valid(value >= 0 && value < count && value);
  };
  const size = (): number => valid(buffer.integer(table, 0, 4) >= 0 && buffer.integer(table, 0, 4));
  const item = (): arrow.Field => valid(children.length === 1 && children[0]);

  switch (typeId) {
    case arrow.Type.Null:
      return [new arrow.Null()];
    case arrow.Type.Bool:
      return fixed(new arrow.Bool(), 1);
    case arrow.Type.Int:
      return fixed(readInt(buffer, table), buffer.integer(table, 0, 4));
    case arrow.Type.Float:
      return fixed(new arrow.Float(unit(3)), 16 << unit(3));
    case arrow.Type.Decimal: {
      const bits = valid([32, 64, 128, 256].find((width) => width === buffer.integer(table, 2, 4, 128)));
      return fixed(new arrow.Decimal(buffer.integer(table, 1, 4), buffer.integer(table, 0, 4), bits), bits);
    }
    case arrow.Type.Date:
      return fixed(new arrow.Date_(unit(2, 1)), 32 << unit(2, 1));
    case arrow.Type.Time: {
      const bits = unit(4, 1) < arrow.TimeUnit.MICROSECOND ? 32 : 64;
      return fixed(new arrow.Time(unit(4, 1), valid(bits === buffer.integer(table, 1, 4, 32) && bits)), bits);
    }
    case arrow.Type.Timestamp:
      return fixed(new arrow.Timestamp(unit(4), buffer.text(table, 1)), 64);
    case arrow.Type.Duration:
      return fixed(new arrow.Duration(unit(4, 1)), 64);
    case arrow.Type.Interval:
      return fixed(new arrow.Interval(unit(3)), 32 << unit(3));
    case arrow.Type.FixedSizeBinary:
      return fixed(new arrow.FixedSizeBinary(size()), 8 * size());
    case arrow.Type.Utf8:
      return strings(new arrow.Utf8(), 32);
    case arrow.Type.LargeUtf8:
      return strings(new arrow.LargeUtf8(), 64);
    case arrow.Type.Utf8View:
      return fixed(new arrow.Utf8View(), 128);
    case arrow.Type.Binary:
      return strings(new arrow.Binary(), 32);
    case arrow.Type.LargeBinary:
      return strings(new arrow.LargeBinary(), 64);
    case arrow.Type.BinaryView:
      return fixed(new arrow.BinaryView(), 128);
    case arrow.Type.List:
      return [new arrow.List(item()), VALIDITY, offsets(32)];
    case arrow.Type.LargeList:
      return [new arrow.LargeList(item()), VALIDITY, offsets(64)];
    case arrow.Type.FixedSizeList:
      return [new arrow.FixedSizeList(size(), item()), VALIDITY];
    case arrow.Type.Map:
      valid(arrow.DataType.isStruct(item().type) && item().type.children.length === 2);
      return [new arrow.Map_(item()), VALIDITY, offsets(32)];
    case arrow.Type.Struct:
      return [new arrow.Struct(children), VALIDITY];
    case arrow.Type.Union:
      return [opaque(typeId, children), values(8), ...(unit(2) === arrow.UnionMode.Dense ? [offsets(32)] : [])];
    case OTHER_TYPES.RunEndEncoded:
      return [opaque(typeId, children)];
    case OTHER_TYPES.ListView:
    case OTHER_TYPES.LargeListView:
      return [opaque(typeId, children), VALIDITY, offsets(32), values(32)];
    default:
      throw unsupported(`Arrow's type number ${typeId} is not known`);
  }
}
