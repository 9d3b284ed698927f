// The types that the compiler may infer for a pipeline, an expression or a transform. Under `declaration: true` it must
// be able to name them, so both entry points export them all. It writes out in full any type that these modules do not
// export, which fails for a recursive one.

export type { Aggregate, Expression, Navigation, WindowFunction } from '../expression/expression.js';
export type { When } from '../expression/functions.js';
export type { Direction, Ordering, OrderingOptions, SortTarget } from '../expression/ordering.js';
export type { Holding, OperandOf, Yielding } from '../expression/receiver.js';
export type { Duration, TimeOptions, TruncateOptions } from '../expression/time-methods.js';
export type * from '../expression/window-types.js';
export type { DeclaredRow, TableRow } from '../sources/scans.js';
export type * from '../steps/callback-types.js';
export type * from '../steps/definition-types.js';
export type { ColumnDescription, DescribeOptions } from '../steps/describe-step.js';
export type * from '../steps/explode-types.js';
export type * from '../steps/group-types.js';
export type * from '../steps/join-types.js';
export type * from '../steps/merge-types.js';
export type {
  CachedPipeline,
  GroupedPipeline,
  SampleOptions,
  SortKey,
  SubtotalledPipeline,
} from '../steps/pipeline.js';
export type * from '../steps/row-types.js';
export type * from '../steps/unpivot-types.js';
export type * from '../typing/access-types.js';
export type * from '../typing/aggregate-types.js';
export type * from '../typing/flat-types.js';
export type * from '../typing/name-types.js';
export type * from '../typing/schema-types.js';
export type * from '../typing/use-types.js';
export type * from '../typing/value-types.js';
