import type { Flat } from '../typing/flat-types.js';
import type { Uncertain } from '../typing/name-types.js';
import type { InRow, Typed } from '../typing/value-types.js';
import type { CheckedForRows, Defined, Definitions, Resolved } from './definition-types.js';
import type { Built, ColumnName, Columns, Optional, Without } from './row-types.js';

/** The row of a group: its keys, of which the `Unsure` ones may be missing, and new columns under other names. */
export type Grouped<Keys, Unsure, New> = Keys extends unknown ? Flat<Optional<Keys, Unsure> & New> : never;

/** The keys of a subtotal, any of which may be null. */
export type Subtotal<Keys> = Keys extends unknown ? { [Name in keyof Keys]: Keys[Name] | null } : never;

/** A key of `groupBy`: a column's name, or an object of computed keys, given directly or by a callback. */
export type GroupKey<Row> = ColumnName<Row> | Built<Row, Definitions<Columns<Row>>>;

/** All the definitions among some keys, as one object. */
export type KeyDefinitions<Keys> = Keys extends readonly [infer First, ...infer Rest]
  ? (First extends string ? unknown : Resolved<First>) & KeyDefinitions<Rest>
  : Keys extends readonly [...infer Rest, infer Last]
    ? KeyDefinitions<Rest> & KeyDefinitions<[Last]>
    : Record<never, never>;

/** Rejects computed keys that cannot be computed for each row. */
export type CheckedKeyDefinitions<Row, Keys> = NoInfer<CheckedForRows<Row, KeyDefinitions<Keys>>>;

/** The keys of a group, as they come out. */
export type GroupKeyRow<Row, Keys extends readonly unknown[]> = Row extends unknown
  ? Pick<Row, Extract<Keys[number], keyof Row>> & Defined<KeyDefinitions<Keys>>
  : never;

/** The columns that aggregates see: those of the input, and the computed keys that have other names. */
export type RowWithKeys<Row, Keys> = Row extends unknown
  ? Row & Without<Defined<KeyDefinitions<Keys>>, keyof Row>
  : never;

/** Those of the `RowWithKeys` that have one value in a group. */
export type KeyNames<Row, Keys extends readonly unknown[]> = Extract<
  Keys[number] | Exclude<keyof KeyDefinitions<Keys>, keyof Row>,
  keyof RowWithKeys<Row, Keys>
>;

/** A value that `pivot` can name a column after. */
export type PivotValue = string | number | bigint | boolean | null;

/** The columns of a pivot, one for each value. */
export type Cells<Values extends readonly PivotValue[], T> = Optional<
  Record<`${Values[number]}`, InRow<T>>,
  `${Uncertain<Values> & PivotValue}`
>;

/** What a pivot computes for each value: an aggregate, or an object of them. */
export type PivotAggregates<Row> = Typed<unknown> | Definitions<Columns<Row>>;

/** The columns of a pivot. With an object of aggregates, each is named after a value and an aggregate. */
export type Pivoted<Values extends readonly PivotValue[], Cell> =
  Cell extends Typed<infer T>
    ? Cells<Values, T>
    : Optional<
        { [Name in keyof Cell & string as `${Values[number]}_${Name}`]: Defined<Cell>[Name] },
        `${Uncertain<Values> & PivotValue}_${keyof Cell & string}`
      >;
