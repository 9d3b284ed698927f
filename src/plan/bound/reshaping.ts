import type { BoundExpression, BoundPlan } from './plan.js';

/** One expression for each of some columns. */
export type Variant = readonly BoundExpression[];

/** The steps that repeat, add or drop rows of one input without comparing them. */
export type Reshaping = {
  readonly input: BoundPlan;
} /** Each row once for each variant. `schema` holds some columns of the input, and then those of the variants. */ & (
  | { readonly op: 'expand'; readonly variants: readonly Variant[] }
  /** The input, or if it has no rows, these, which are literals. */
  | { readonly op: 'if empty'; readonly rows: readonly Variant[] }
  /**
   * A row for each item of the list or map in `column`. `schema` holds some other columns of the input, then the item
   * under that name, then with `position` its place. With `outer`, a row without items comes out once, with nulls.
   */
  | { readonly op: 'explode'; readonly column: string; readonly outer: boolean; readonly position: boolean }
  /** Whether a row is kept depends only on the seed and on how many rows came before it, so no filter may cross this. */
  | { readonly op: 'sample'; readonly fraction: number; readonly seed: number }
);
