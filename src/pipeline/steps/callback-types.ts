import type { Schema as ArrowSchema } from 'apache-arrow';
import type { Flat } from '../typing/flat-types.js';
import type { Choices, Uncertain } from '../typing/name-types.js';
import type { CheckedSchema, RowOf } from '../typing/schema-types.js';
import type { Value } from '../typing/value-types.js';
import type { ColumnName, Extended, Picked } from './row-types.js';

/** What a callback gets after its row or batch. */
export interface CallContext {
  /** Aborts once the result is no longer wanted. */
  readonly signal: AbortSignal;
}

/** The user's function, which may be async. */
export type Call<Input, Result> = (input: Input, context: CallContext) => Result | PromiseLike<Result>;

/** Any number of rows: an array, a generator, a stream or another iterable. */
export type Many<Result> = Iterable<Result> | AsyncIterable<Result>;

/** How a step calls its function. */
export interface CallOptions<Name = string> {
  /** The most calls that are under way at once. The default is 1. */
  readonly concurrency?: number;
  /** With `false`, results come out as they are ready. The default is `true`. */
  readonly ordered?: boolean;
  /** The only columns that the function is given. The default is all. */
  readonly columns?: readonly Name[];
}

/** The option that declares columns. */
export interface SchemaOption<Schema> {
  /** The types of some or all of the columns. The others are inferred from the first rows. */
  readonly schema?: (Schema & CheckedSchema<Schema>) | ArrowSchema;
}

/** A schema that declares nothing. */
export type NoSchema = Record<never, never>;

/** The options of a step whose function is given the columns in the list `Names`. */
export interface Reading<Names extends readonly unknown[]> extends CallOptions<Names[number]> {
  readonly columns?: Names;
}

/** What a function is given of a row. By default, `Names` is an array of any of its names. */
export type Given<Row, Names extends readonly (keyof Row)[]> = ColumnName<Row>[] extends Names
  ? Row
  : Picked<Row, Names[number], Uncertain<Names> & Choices<Names[number]>>;

type KeysOf<Row> = Row extends unknown ? keyof Row : never;
type ValueAt<Row, Name> = Row extends unknown ? (Name extends keyof Row ? Row[Name] : undefined) : never;

/** The row that objects become. It has the keys of them all, and null for one that is missing or undefined. */
export type Stored<Row> = Flat<{
  [Name in keyof StoredFields<Row>]: Unchanged<ValueAt<Row, Name>, StoredFields<Row>[Name]>;
}>;

/** Keeps a type that storing leaves as it is, which would otherwise nest deeper with each callback. */
type Unchanged<Before, After> = [Before, After] extends [After, Before] ? Before : After;

/** Not `Flat`, since a nested type may be recursive. */
export type StoredFields<Fields> = string extends keyof Fields
  ? { -readonly [Name in keyof Fields]: StoredValue<Fields[Name]> }
  : { [Name in KeysOf<Fields> & (string | number)]: StoredValue<ValueAt<Fields, Name>> } & {};

/** A value as it comes back from a column. */
export type StoredValue<V> = unknown extends V
  ? V
  : V extends undefined
    ? null
    : V extends Value | null
      ? V
      : V extends readonly (infer Item)[]
        ? StoredValue<Item>[]
        : V extends ReadonlyMap<infer Key, infer Item>
          ? Map<StoredValue<Key>, StoredValue<Item>>
          : StoredFields<V>;

/** The row that objects become under a schema, which has the last word. */
export type Declared<Row, Schema> = [keyof Schema] extends [never]
  ? Stored<Row>
  : string extends keyof Schema
    ? Stored<Row>
    : Extended<Stored<Row>, RowOf<Schema>>;

/** The row with a result merged in. Where a result may lack a key that the row has, the row's value may stay. */
export type Merged<Row, Result, Schema> = Extended<
  Row,
  {
    [Name in keyof Declared<Result, Schema>]:
      | Declared<Result, Schema>[Name]
      | (Name extends Exclude<keyof Row, keyof Schema>
          ? undefined extends ValueAt<Result, Name>
            ? Row[Name]
            : never
          : never);
  }
>;
