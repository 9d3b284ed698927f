import { Packed } from '../../kernels/codes.js';
import { BINARY, type DataType, type TypeOf } from '../../types/data-type.js';

/** The ids of types in Arrow's Schema.fbs, and apache-arrow's own for a dictionary. They are here so as not to load that. */
export enum ArrowType {
  Dictionary = -1,
  Null = 1,
  Int,
  Float,
  Binary,
  Utf8,
  Bool,
  Decimal,
  Date,
  Time,
  Timestamp,
  Interval,
  List,
  Struct,
  Union,
  FixedSizeBinary,
  FixedSizeList,
  Map,
  Duration,
  LargeBinary,
  LargeUtf8,
  LargeList,
  BinaryView = 23,
  Utf8View,
}

/** By the number of Arrow's precision. */
export const FLOAT_BITS = [16, 32, 64] as const;

/** How Arrow stores a variant. */
export const VARIANT_STORAGE: TypeOf<'struct'> = {
  kind: 'struct',
  fields: ['metadata', 'value'].map((name) => ({ name, type: BINARY, nullable: false })),
};

/** How Arrow stores numbers that take more room in a storage type. */
export interface Packing {
  readonly format: Packed;
  readonly width: number;
}

const SIGNED = { 8: Packed.I8, 16: Packed.I16, 32: undefined, 64: undefined };
const UNSIGNED = { 8: Packed.U8, 16: Packed.U16, 32: Packed.U32, 64: Packed.U64 };
const FLOATS = { 16: Packed.F16, 32: Packed.F32, 64: undefined };

/** The packing of a type's values in Arrow, unless they lie there as they do in their storage type. */
export function packingOf(type: DataType): Packing | undefined {
  if (type.kind === 'time' && type.unit === 'ms') return { format: Packed.I32, width: 4 };
  if (type.kind !== 'int' && type.kind !== 'float') return undefined;
  const format = type.kind === 'float' ? FLOATS[type.bits] : (type.signed ? SIGNED : UNSIGNED)[type.bits];
  return format === undefined ? undefined : { format, width: type.bits / 8 };
}
