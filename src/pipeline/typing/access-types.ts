/** What the compiler knows of `field`, `get` and `size`. A variant is `unknown` in rows, and so is `Untyped` here. */
import type {
  Beside,
  Collection,
  ColumnType,
  Constant,
  Missing,
  Mistake,
  NullIfEmpty,
  Nulls,
  Present,
  TypeOfOperand,
  Untyped,
  Value,
} from './value-types.js';

/** The `T` of expressions that `get` and `size` work on. */
export type Collections = Collection | Untyped | Missing;

/** The names that `field` takes on a `T`. */
export type FieldName<T> = T extends Untyped
  ? string
  : T extends Value | Collection | Constant<unknown> | NullIfEmpty
    ? never
    : keyof T & string;

/** The result of `field`. */
export type FieldOf<T, Name> = T extends Untyped
  ? Untyped | null
  : T extends Missing
    ? T
    : ColumnType<T[Name & keyof T]>;

/** Intersected with operand `O`, this leaves it alone if it can be an index or a key of a `T`, and rejects it if not. */
export type KeyOf<T, O> = [Present<T>] extends [ReadonlyMap<infer Key, unknown>]
  ? Beside<ColumnType<Key>, O>
  : [Present<T>] extends [readonly unknown[]]
    ? TypeOfOperand<O> extends Index | Constant<Index> | Untyped | Missing
      ? unknown
      : Mistake<'The index of a list is a whole number'>
    : unknown;

type Index = number | bigint;

/** The result of `get`. */
export type ItemOf<T> =
  T extends ReadonlyMap<unknown, infer Item>
    ? ColumnType<Item> | null
    : T extends readonly (infer Item)[]
      ? ColumnType<Item> | null
      : T extends Untyped
        ? Untyped | null
        : null;

/** The result of `size`. */
export type SizeOf<T> = number | Nulls<T>;
