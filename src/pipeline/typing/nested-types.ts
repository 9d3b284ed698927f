/** What the compiler knows of the functions that make structs and lists, and that take lists and maps apart. */
import type {
  Beside,
  Coalesced,
  ColumnType,
  InRow,
  Missing,
  Nulls,
  Present,
  TypeOfOperand,
  Untyped,
} from './value-types.js';

/** The `T` of expressions that the functions of lists work on. */
export type Lists = readonly unknown[] | Missing;

/** The `T` of expressions that the functions of maps work on. */
export type Maps = ReadonlyMap<unknown, unknown> | Untyped | Missing;

/** Intersected with some operands, this rejects each that cannot stand beside the first. */
export type BesideFirst<First, Operands> = {
  readonly [Index in keyof Operands]: Beside<TypeOfOperand<First>, Operands[Index]>;
};

/** Intersected with operand `O`, this rejects it if it cannot be compared with the items of a `T`. */
export type BesideItems<T, O> = [Present<T>] extends [readonly (infer Item)[]] ? Beside<ColumnType<Item>, O> : unknown;

/** The result of `struct`. */
export type StructOf<Fields> = { -readonly [Name in keyof Fields]: InRow<TypeOfOperand<Fields[Name]>> } & {};

/** The result of `list`. */
export type ListOf<Items extends readonly unknown[]> = InRow<
  Present<Coalesced<Items>> | Nulls<TypeOfOperand<Items[number]>>
>[];

/** The result of `keys`. */
export type KeysOf<T> = T extends ReadonlyMap<infer Key, unknown> ? Key[] : T extends Untyped ? unknown[] | null : T;

/** The result of `values`. */
export type ValuesOf<T> =
  T extends ReadonlyMap<unknown, infer Item> ? Item[] : T extends Untyped ? unknown[] | null : T;
