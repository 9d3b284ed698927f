import type { NavigationFunction, RankingFunction } from '../bound/window.js';
import type { Literal } from '../literals/literals.js';
import type { LogicalCall, LogicalExpression, LogicalSortKey } from './plan.js';

/** A bound of a frame as the user wrote it. Null is unbounded. */
export type LogicalOffset =
  Literal | { readonly kind: 'duration'; readonly months: number; readonly nanoseconds: string } | null;

/** The argument of `over`. */
export interface LogicalWindow {
  readonly partitionBy: readonly LogicalExpression[];
  readonly orderBy: readonly LogicalSortKey[];
  readonly frame?: { readonly unit: 'rows' | 'range'; readonly start: LogicalOffset; readonly end: LogicalOffset };
}

/** A function that can be computed over a window. `args` holds its value, then a `by` or a default. */
export interface WindowFunctionCall {
  readonly fn: LogicalCall<'aggregate'>['fn'] | RankingFunction | NavigationFunction;
  readonly args: LogicalCall<'aggregate'>['args'];
  /** The argument of `ntile`, `lag`, `lead` or `nth`. */
  readonly n?: number;
  readonly fraction?: number;
  readonly where?: LogicalExpression;
}
