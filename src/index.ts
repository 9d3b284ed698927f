export { type ErrorCode, SpillwayError } from './errors.js';
export type { RunOptions, SpillOptions } from './exec/options.js';
export type {
  CsvOptions,
  Destination,
  ExplainOptions,
  ParquetOptions,
  UploadOptions,
  WriteOptions,
} from './exec/results.js';
export type { ArrowInput, Location, ReadOptions, StoreOptions } from './exec/sources.js';
export type { OperatorStats, RunStats } from './exec/stats.js';
export { PreciseDate } from './io/rows/precise-date.js';
export { MemoryBudget } from './memory/budget.js';
export type { Aggregate, Expression } from './pipeline/expression.js';
export { and, coalesce, col, count, lit, or, type When, when } from './pipeline/functions.js';
export { asc, desc, type Ordering, type OrderingOptions } from './pipeline/ordering.js';
export { type GroupedPipeline, Pipeline, type SortKey } from './pipeline/pipeline.js';
export type { Columns, UnknownRow } from './pipeline/row-types.js';
export type { PlainSchema, RowOf, TypeName } from './pipeline/schema-types.js';
export { from, type ScanParquetOptions, scanParquet } from './pipeline/sources.js';
export type { Condition, Constant, Decimal, Interval, NullIfEmpty, Untyped, Value } from './pipeline/value-types.js';
