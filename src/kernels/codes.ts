// Numbers that TypeScript and the kernels must agree on. Both compile this file.

/** How a column's values are stored. */
export enum Lane {
  Bit,
  I32,
  I64,
  I128,
  F64,
  Bytes,
  List,
  Struct,
}

export enum BitOp {
  And,
  Or,
  AndNot,
  Xor,
}

export enum MathOp {
  Add,
  Sub,
  Mul,
  Div,
  Mod,
}

/** The little-endian number formats of files and of Arrow that are not lanes themselves. */
export enum Packed {
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  U64,
  F16,
  F32,
}

/** The primitive types of the Variant encoding, by their ids, and then the kinds of value that have no such id. */
export enum VariantType {
  Null,
  True,
  False,
  Int8,
  Int16,
  Int32,
  Int64,
  Double,
  Decimal4,
  Decimal8,
  Decimal16,
  Date,
  Timestamp,
  LocalTimestamp,
  Float,
  Binary,
  String,
  Time,
  TimestampNanos,
  LocalTimestampNanos,
  Uuid,
  Object,
  Array,
  /** Where values are grouped by type, a decimal of any width counts as this plus its scale. */
  Scaled,
}

/** What a kernel found wrong with a variant. One that returns a size returns its fault negated. */
export enum VariantFault {
  None,
  Metadata,
  Value,
  Key,
  RepeatedKey,
  Overlap,
  Text,
  Depth,
  Conflict,
  NotObject,
  Range,
}

/** Objects and arrays within each other. It bounds recursion, in kernels and in JavaScript. */
export const MAX_VARIANT_DEPTH = 128;
