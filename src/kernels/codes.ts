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
