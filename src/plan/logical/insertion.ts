// How the rows of a plan become rows of a table. It is apart from `plan.ts`, so that expressions are a type parameter.
import type { Field } from '../../types/data-type.js';
import type { Scalar } from '../literals/scalars.js';

/** A column of a table that is written to, or a part of one. */
export interface TargetField extends Field {
  /** One for each of its type's `childFields`. */
  readonly children: readonly TargetField[];
  /** What it is given if the rows lack it, where that is not null. This may fail. */
  readonly writeDefault?: (() => Scalar) | undefined;
}

/**
 * The result has the `stored` columns, then a column for each constraint, and then the partition's values, by which it
 * is sorted. All the expressions are over the table's columns.
 */
export interface Insertion<Expression> {
  readonly columns: readonly TargetField[];
  /** The names of those that the data files hold. */
  readonly stored: readonly string[];
  /** Each must be true in every row. `text` is how the table spells it. */
  readonly constraints: readonly { readonly text: string; readonly condition: Expression }[];
  readonly partition: readonly Expression[];
}
