import * as arrow from 'apache-arrow';
import { childFields, type DataType } from '../../src/types/data-type.js';
import type { Value } from './values.js';

// Arrow's own builders and getters take dates and decimals through numbers, so these go to the buffers.

const HALF_BITS = new Map(Array.from({ length: 0x7c01 }, (_, bits) => [arrow.util.uint16ToFloat64(bits), bits]));

function halfBits(value: number): number {
  return (HALF_BITS.get(Math.abs(value)) ?? 0x7e00) | (value < 0 || Object.is(value, -0) ? 0x8000 : 0);
}

function numbersOf(type: arrow.DataType, values: readonly Value[]): ArrayBufferView {
  if (arrow.DataType.isFloat(type)) {
    const floats = values.map(Number);
    return type.ArrayType.from(type.precision === arrow.Precision.HALF ? floats.map(halfBits) : floats);
  }
  const integers = values.map((value) => (value ?? 0n) as bigint);
  if (arrow.DataType.isDecimal(type)) {
    return new Uint32Array(BigInt64Array.from(integers.flatMap((value) => [value, value >> 64n])).buffer);
  }
  return type.ArrayType.from(type.ArrayType.BYTES_PER_ELEMENT === 8 ? integers : integers.map(Number));
}

export function toData(type: arrow.DataType, values: readonly Value[]): arrow.Data {
  const { length } = values;
  if (arrow.DataType.isNull(type)) return arrow.makeData({ type, length });
  const nullBitmap = arrow.util.packBools(values.map((value) => value !== null));
  const nullCount = values.filter((value) => value === null).length;
  const parts = values.map((value) => (value ?? []) as readonly Value[]);
  if (arrow.DataType.isStruct(type)) {
    const children = type.children.map((field, index) =>
      toData(
        field.type,
        parts.map((part) => part[index] ?? null),
      ),
    );
    return arrow.makeData({ type, length, nullBitmap, nullCount, children });
  }
  if (arrow.DataType.isList(type)) {
    const valueOffsets = new Int32Array(length + 1);
    for (const [row, items] of parts.entries()) valueOffsets[row + 1] = valueOffsets[row]! + items.length;
    return arrow.makeData({
      type,
      length,
      nullBitmap,
      nullCount,
      valueOffsets,
      child: toData(type.valueType, parts.flat()),
    });
  }
  if (type.ArrayType === Uint8Array && !arrow.DataType.isInt(type)) return built(type, values);
  if (arrow.DataType.isDictionary(type)) return built(type, values);
  return arrow.makeData({ type, length, nullBitmap, nullCount, data: numbersOf(type, values) });
}

function built(type: arrow.DataType, values: readonly Value[]): arrow.Data {
  const builder = arrow.makeBuilder({ type, nullValues: [null] });
  for (const value of values) builder.append(value);
  return builder.finish().flush();
}

export function fromData(data: arrow.Data, type: DataType): Value[] {
  if (data.length === 0) return [];
  const vector = arrow.makeVector(data);
  const { values, valueOffsets } = data;
  const children = childFields(type).map((child, index) => fromData(data.children[index]!, child.type));
  return Array.from({ length: data.length }, (_, row) => {
    if (type.kind === 'null' || !vector.isValid(row)) return null;
    if (type.kind === 'struct') return children.map((field) => field[row]!);
    if (type.kind === 'list') return children[0]!.slice(valueOffsets[row], valueOffsets[row + 1]);
    if (['bool', 'float', 'string', 'binary', 'uuid'].includes(type.kind)) return vector.get(row);
    if (type.kind !== 'decimal') return BigInt(values[row]);
    const words = new BigInt64Array(values.buffer, values.byteOffset + 16 * row, 2);
    return (words[1]! << 64n) + BigInt.asUintN(64, words[0]!);
  });
}
