import type { Expression } from '../expression/expression.js';
import type { Flat, KnownNames, OptionalNames } from '../typing/flat-types.js';
import type { Choices, Patterns, Uncertain } from '../typing/name-types.js';
import type { ColumnType, Decimal, Interval, Mistake, Unless, Value } from '../typing/value-types.js';

/** The row type of a pipeline whose columns the compiler does not know. */
export type UnknownRow = Record<string, unknown>;

/** Whether a row may have a column of any name. Written in place, this test would be undecided for a generic row. */
export type HasAnyName<Row> = string extends keyof Row ? true : false;

/** The names of a row's columns. */
export type ColumnName<Row> = keyof Row & string;

// In a function that is generic in `Row`, the compiler takes a type that starts with `Row extends unknown` for what it is
// with `Row`'s constraint. That is how a reusable step sees the columns that it asks for, through any number of steps.

/** What a step's callback gets: an expression for each column. */
export type Columns<Row> = Row extends unknown ? ColumnsOf<Row> : never;

/** `Columns` under a name, which keeps the compiler's messages short. */
export type ColumnsOf<Row> = { readonly [Name in keyof Row]-?: Expression<TypeAt<Row, Name>> };

/** The `T` of a column. A name that is a type parameter comes here as `string`, and stands for any of the columns. */
export type TypeAt<Row, Name extends keyof Row> = ColumnType<Row[string extends Name ? ColumnName<Row> : Name]>;

/** Something given directly, or built by a callback from the columns. */
export type Built<Row, Result> = Result | ((columns: Columns<Row>) => Result);

/** The row in which these columns may be missing. */
export type Optional<Row, Names> = [Exclude<Names, Patterns<Names>>] extends [never]
  ? Row
  : Partial<Row> & Without<Row, Exclude<Names, Patterns<Names>>>;

/** The row with only these columns, of which the `Unsure` ones may be missing. */
export type Picked<Row, Names extends keyof Row, Unsure = never> = Row extends unknown
  ? Flat<Optional<Pick<Row, Names>, Unsure>>
  : never;

/** The row without these columns. Unlike `Omit`, it keeps the known columns of a row that also has unknown ones. */
export type Without<Row, Names> = { [Name in keyof Row as Exclude<Name, Names>]: Row[Name] };

/** The row without the columns in a list. One that may not be in the list may stay. */
export type Dropped<Row, Names extends readonly unknown[]> = Row extends unknown
  ? Flat<Optional<Without<Row, Exclude<Names[number], Uncertain<Names>>>, Uncertain<Names>>>
  : never;

/** The row with new columns, which replace those of the same name. */
export type Extended<Row, New> = Row extends unknown
  ? Flat<
      [Patterns<keyof New> | (OptionalNames<New> & keyof Row)] extends [never]
        ? Without<Row, keyof New> & New
        : Overlaid<Row, New>
    >
  : never;

/** As `Extended`, where it is not known which columns are replaced. Those that may be have either value. */
export type Overlaid<Row, New> = {
  [Name in keyof Row as Exclude<Name, Exclude<KnownNames<New>, OptionalNames<New>>>]:
    | Row[Name]
    | (Name extends keyof New ? Required<New>[Name] : never);
} & Without<New, OptionalNames<New> & KnownNames<Row>>;

/** A column whose name may be chosen at run time. One that could be any name adds nothing that could be checked. */
export type Named<Name, Value> = Optional<Record<Exclude<Name, Patterns<Name>> & string, Value>, Choices<Name>>;

/** The row with some columns under new names. */
export type Renamed<Row, Renames> = Row extends unknown
  ? Flat<
      Optional<
        {
          [Name in keyof Row as Name extends keyof Renames ? Renames[Name] & string : Name]: Name extends keyof Renames
            ? string extends Renames[Name]
              ? unknown
              : Row[Name]
            : Row[Name];
        },
        { [Name in keyof Renames]: Choices<Renames[Name]> }[keyof Renames]
      >
    >
  : never;

/** The mistake of naming a column that the row lacks. */
export type NoColumn<Name> = Name extends string ? Mistake<`There is no column '${Name}'`> : never;

/** Rejects the keys of `Keyed` that are not columns. */
export type OnlyColumns<Row, Keyed> = {
  readonly [Name in keyof Keyed & string]: Unless<NoColumn<Exclude<Name, keyof Row>>>;
};

/** The row as `rows` and `toArray` give it under the options `int64` and `decimal`. */
export type Delivered<Row, Options> =
  'number' extends Option<Options, 'int64' | 'decimal'> ? { [Name in keyof Row]: Converted<Row[Name], Options> } : Row;

type Option<Options, Name> = Name extends keyof Options ? Options[Name] : undefined;

/** A value under the options `int64` and `decimal`, at any depth. */
export type Converted<V, Options> = V extends bigint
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
