import type { LabelCallOptions, LabelFunction } from './label.js';
import type { ChoosingFunction, NestedCallOptions, NestedFunction } from './nested.js';
import type { PartitionCallOptions, PartitionFunction } from './partition.js';
import type { ScalarCallOptions, ScalarFunction } from './scalar.js';
import type { TextCallOptions, TextFunction } from './text.js';
import type { TimeCallOptions, TimeFunction } from './time.js';

/** What a call is given apart from its arguments. It is the same for every row, and is plain data. */
export interface FunctionOptions
  extends LabelCallOptions,
    NestedCallOptions,
    PartitionCallOptions,
    ScalarCallOptions,
    TextCallOptions,
    TimeCallOptions {
  readonly digits?: number;
}

export type NumberFunction = 'round' | 'floor' | 'ceil' | 'sqrt' | 'ln' | 'log10' | 'exp' | 'pow' | 'sign';

/** Each has a signature in `plan/functions/` and an implementation in `compute/functions/`. */
export type FunctionName =
  | NumberFunction
  | ChoosingFunction
  | LabelFunction
  | NestedFunction
  | PartitionFunction
  | ScalarFunction
  | TextFunction
  | TimeFunction;
