/**
 * A mapped type refers to the type that it was made from, so after n steps a row type would nest n deep, and the compiler
 * gives up at about 30. Each step therefore takes its row type apart into names and values, and makes a new one of those.
 */
import type { Patterns } from './name-types.js';

/**
 * The same row as one object type, which refers to no other. Where `Row` is generic, the first test puts off the work,
 * and the second tells the compiler that the result extends `Row`.
 */
export type Flat<Row> = [Row] extends [unknown]
  ? Rebuilt<OneObject<Row>> extends infer Result extends Row
    ? Result
    : Row
  : never;

/** The names of a row's columns, without any index signature. */
export type KnownNames<Row> = string extends keyof Row
  ? keyof { [Name in keyof Row as Exclude<Name, Patterns<Name>>]: 0 }
  : Exclude<keyof Row, Patterns<keyof Row>>;

/** The names of the columns that a row may lack. The first test spares most rows one for each column. */
export type OptionalNames<Row> = Row extends Required<Row> ? never : MissingFrom<Row, KnownNames<Row> & keyof Row>;

type MissingFrom<Row, Name extends keyof Row> = Name extends unknown
  ? Record<never, never> extends Pick<Row, Name>
    ? Name
    : never
  : never;

/** An equal row, made of the names and values of this one. */
export type Rebuilt<Row, Optional = OptionalNames<Row>> = FromEntries<
  Entries<Row, Exclude<KnownNames<Row>, Optional>> | Entries<Row, Patterns<keyof Row> & string>,
  Entries<Required<Row>, Optional>
>;

type Entries<Row, Name> = Name extends keyof Row ? Entry<Name, Row[Name]> : never;

/** An alias, since the compiler would put off working out a tuple that was written in place, and keep the row for that. */
type Entry<Name, Value> = [name: Name, value: Value];

type FromEntries<Always extends Entry<PropertyKey, unknown>, Sometimes extends Entry<PropertyKey, unknown>> = OneObject<
  { [One in Always as One[0]]: One[1] } & { [One in Sometimes as One[0]]?: One[1] }
>;

export type OneObject<Row> = { [Name in keyof Row]: Row[Name] } & {};
