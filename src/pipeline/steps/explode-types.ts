import type { Flat } from '../typing/flat-types.js';
import type { Choices } from '../typing/name-types.js';
import type { Collection } from '../typing/value-types.js';
import type { Named } from './row-types.js';

/** The names of the columns that may hold lists or maps. */
export type CollectionName<Row> = string & keyof CollectionColumns<Row>;

/** The columns that may hold lists or maps. */
export type CollectionColumns<Row> = Row extends unknown
  ? {
      [Name in keyof Row as unknown extends Row[Name]
        ? Name
        : NonNullable<Row[Name]> extends Collection
          ? Name
          : never]: 0;
    }
  : never;

/** The options of `explode`. */
export interface ExplodeOptions<Outer extends boolean = boolean, Position extends string = string> {
  /** Keeps a row whose list is null or empty, once, with a null item. */
  readonly outer?: Outer;
  /** The name of an added column: each item's place in its list, from 0. */
  readonly position?: Position;
}

type Item<V> = unknown extends V
  ? unknown
  : V extends readonly (infer Element)[]
    ? Element
    : V extends ReadonlyMap<infer Key, infer Value>
      ? { key: Key; value: Value }
      : never;

type Padding<Outer> = true extends Outer ? null : never;

/** The row with an item in place of a list or a map. One of several that may have been chosen may be either. */
export type Exploded<Row, List, Outer extends boolean, Position extends string> = Row extends unknown
  ? Flat<
      {
        [Name in keyof Row]: Name extends List
          ? Item<Row[Name]> | Padding<Outer> | (Name extends Choices<List> ? Row[Name] : never)
          : Row[Name];
      } & Named<Position, number | Padding<Outer>>
    >
  : never;
