export { type ErrorCode, SpillwayError } from './errors.js';
export type { NdjsonOptions } from './exec/formats.js';
export type { BatchTransform } from './exec/opaque/pipe.js';
export type { RunOptions, SpillOptions } from './exec/options.js';
export type {
  CsvOptions,
  Destination,
  ExplainOptions,
  ParquetOptions,
  UploadOptions,
  WriteOptions,
} from './exec/results.js';
export type { RowInput } from './exec/row-source.js';
export type { ArrowInput, Location, LocationOptions, ReadOptions, StoreOptions } from './exec/sources.js';
export type { OperatorStats, RunStats } from './exec/stats.js';
export type { OutputOptions } from './exec/write.js';
export type { ByteInput } from './io/bytes/byte-source.js';
export type { FolderOptions, WriteMode } from './io/folder-layout.js';
export type { ArrowOptions } from './io/ipc/writer.js';
export { PreciseDate } from './io/rows/precise-date.js';
export type { ObjectOptions } from './io/store/remote/object-options.js';
export type { XlsxOptions } from './io/xlsx/options.js';
export { MemoryBudget, type MemoryBudgetOptions } from './memory/budget.js';
export { and, coalesce, col, concat, count, grouping, lit, or, when } from './pipeline/functions.js';
export type * from './pipeline/inferred-types.js';
export { asc, desc } from './pipeline/ordering.js';
export { Pipeline } from './pipeline/pipeline.js';
export { cumeDist, denseRank, ntile, percentRank, rank, rowNumber } from './pipeline/rankings.js';
export { fromRows, range } from './pipeline/row-sources.js';
export { type ScanArrowOptions, scanArrow } from './pipeline/scan-arrow.js';
export { from, type ScanParquetOptions, scanParquet } from './pipeline/sources.js';
export { type ScanCsvOptions, type ScanNdjsonOptions, scanCsv, scanNdjson } from './pipeline/text-sources.js';
export type { CalendarUnit } from './plan/functions/options.js';
