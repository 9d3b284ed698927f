import type { Defined, Extended, Flat, Picked } from './row-types.js';
import type { Collection, Typed } from './value-types.js';

/** The row of a subtotal, in which any key may be null, and any aggregate may be of no rows. */
export type Subtotalled<Row, Keys extends keyof Row, New> = Extended<
  { [Name in Keys]: Row[Name] | null },
  Defined<New>
>;

/** A value that `pivot` can name a column after. */
export type PivotValue = string | number | bigint | boolean | null;

/** The row of a pivot: the keys, and a column for each value. */
export type Pivoted<Row, Keys extends keyof Row, Values extends PivotValue, T> = Extended<
  Picked<Row, Keys>,
  Defined<Record<`${Values}`, Typed<T>>>
>;

/** The names of the columns that may hold lists or maps. */
export type CollectionName<Row> = string &
  keyof {
    [Name in keyof Row as unknown extends Row[Name]
      ? Name
      : NonNullable<Row[Name]> extends Collection
        ? Name
        : never]: 0;
  };

/** The options of `explode`. */
export interface ExplodeOptions<Outer extends boolean = boolean, Position extends string = string> {
  /** Keeps a row whose list is null or empty, once, with a null item. */
  readonly outer?: Outer;
  /** The name of an added column: each item's place in its list, from 0. */
  readonly position?: Position;
}

/** The options of `sample`. */
export interface SampleOptions {
  /** An integer that decides which rows are kept. By default one is drawn when the step is added. */
  readonly seed?: number;
}

type Item<V> = unknown extends V
  ? unknown
  : V extends readonly (infer Element)[]
    ? Element
    : V extends ReadonlyMap<infer Key, infer Value>
      ? { key: Key; value: Value }
      : never;

type Padding<Outer> = true extends Outer ? null : never;

/** The row with an item in place of a list or a map. */
export type Exploded<Row, List, Outer extends boolean, Position extends string> = Flat<
  { [Name in keyof Row]: Name extends List ? Item<Row[Name]> | Padding<Outer> : Row[Name] } & {
    [Name in Position]: number | Padding<Outer>;
  }
>;
