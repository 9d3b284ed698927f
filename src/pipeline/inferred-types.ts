// The types that the compiler may infer for a pipeline, an expression or a transform. Under `declaration: true` it must
// be able to name them, so both entry points export them all. It writes out in full any type that these modules do not
// export, which fails for a recursive one.

export type * from './access-types.js';
export type * from './aggregate-types.js';
export type * from './callback-types.js';
export type { DeclaredRow } from './column-options.js';
export type * from './definition-types.js';
export type { Aggregate, Expression, Navigation, WindowFunction } from './expression.js';
export type * from './flat-types.js';
export type { When } from './functions.js';
export type * from './join-types.js';
export type * from './merge-types.js';
export type { Holding, OperandOf, Yielding } from './methods/receiver.js';
export type { Duration, TimeOptions } from './methods/time-methods.js';
export type * from './name-types.js';
export type { Direction, Ordering, OrderingOptions, SortTarget } from './ordering.js';
export type { GroupedPipeline, SortKey, SubtotalledPipeline } from './pipeline.js';
export type * from './reshaping-types.js';
export type * from './row-types.js';
export type * from './schema-types.js';
export type { TableRow } from './sources.js';
export type * from './value-types.js';
export type * from './window-types.js';
