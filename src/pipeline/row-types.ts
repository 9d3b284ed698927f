import type { Expression } from './expression.js';
import type { ColumnType, Decimal, InRow, Interval, Mistake, Typed, TypeOfOperand, Value } from './value-types.js';
import type { Naming } from './window-types.js';

/** The row type of a pipeline whose columns the compiler does not know. */
export type UnknownRow = Record<string, unknown>;

/** The names of a row's columns. */
export type ColumnName<Row> = keyof Row & string;

/** What a step's callback gets: an expression for each column. */
export type Columns<Row> = { readonly [Name in keyof Row]-?: Expression<ColumnType<Row[Name]>> };

/** Something given directly, or built by a callback from the columns. */
export type Built<Row, Result> = Result | ((columns: Columns<Row>) => Result);

/** New columns by name. Each is an expression, a plain value, or a callback that builds an expression. */
export type Definitions<Row> = Readonly<Record<string, Value | Built<Row, Typed<unknown> & Naming<ColumnName<Row>>>>>;

/** The row that definitions make. `Empty` is as for `InRow`. */
export type Defined<New, Empty = null> = {
  -readonly [Name in keyof New]: InRow<
    TypeOfOperand<New[Name] extends (columns: never) => infer Result ? Result : New[Name]>,
    Empty
  >;
} & {};

/** Makes an editor show a row's columns, and not the steps that led to them. */
export type Flat<Row> = { [Name in keyof Row]: Row[Name] } & {};

/** The row with only these columns. */
export type Picked<Row, Names extends keyof Row> = Flat<Pick<Row, Names>>;

/** The row without these columns. Unlike `Omit`, it keeps the known columns of a row that also has unknown ones. */
export type Dropped<Row, Names> = { [Name in keyof Row as Exclude<Name, Names>]: Row[Name] } & {};

/** The row with new columns, which replace those of the same name. */
export type Extended<Row, New> = Flat<Dropped<Row, keyof New> & New>;

/** The row with some columns under new names. */
export type Renamed<Row, Renames> = {
  [Name in keyof Row as Name extends keyof Renames ? Renames[Name] & string : Name]: Row[Name];
} & {};

/** Rejects the keys of `Keyed` that are not columns. */
export type OnlyColumns<Row, Keyed> = {
  readonly [Name in Exclude<keyof Keyed, keyof Row>]: Mistake<`No column "${Name & string}"`>;
};

/** The row as `rows` and `toArray` give it under the options `int64` and `decimal`. */
export type Delivered<Row, Options> =
  'number' extends Option<Options, 'int64' | 'decimal'> ? { [Name in keyof Row]: Converted<Row[Name], Options> } : Row;

type Option<Options, Name> = Name extends keyof Options ? Options[Name] : undefined;

type Converted<V, Options> = V extends bigint
  ? NumberIf<Option<Options, 'int64'>, V>
  : V extends Decimal
    ? NumberIf<Option<Options, 'decimal'>, V>
    : V extends Value | Interval
      ? V
      : V extends ReadonlyMap<infer Key, infer Item>
        ? Map<Converted<Key, Options>, Converted<Item, Options>>
        : V extends object
          ? { [Name in keyof V]: Converted<V[Name], Options> }
          : V;

type NumberIf<Setting, Otherwise> = Setting extends 'number' ? number : Otherwise;
