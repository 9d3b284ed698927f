export { type ErrorCode, SpillwayError } from './errors/spillway-error.js';
export type { BatchTransform } from './exec/callbacks/pipe.js';
export type { OperatorStats, RunStats, WrittenFile } from './exec/metrics/stats.js';
export type { RunTrace } from './exec/metrics/tracing.js';
export type { RunOptions, SpillOptions } from './exec/run/options.js';
export type { NdjsonOptions } from './exec/sinks/formats.js';
export type { DestinationOptions, OutputOptions } from './exec/sinks/output.js';
export type { ResponseOptions } from './exec/sinks/response.js';
export type {
  CsvOptions,
  Destination,
  ExplainOptions,
  ParquetOptions,
  UploadOptions,
  WriteOptions,
} from './exec/sinks/results.js';
export type { ArrowInput } from './io/arrow/source.js';
export type { ByteInput } from './io/fetch/byte-source.js';
export type { ReadOptions } from './io/fetch/read-options.js';
export type { IcebergCatalog, IcebergCatalogOptions, IcebergTable } from './io/iceberg/catalog/options.js';
export type { ArrowOptions } from './io/ipc/writer.js';
export type { TableTransaction, TableWriteOptions } from './io/lakehouse/write/options.js';
export type { DecryptionOptions } from './io/parquet/encryption/options.js';
export { PreciseDate } from './io/rows/precise-date.js';
export type { RowInput } from './io/rows/source.js';
export type { Location, LocationOptions, StoreOptions } from './io/store/open/locations.js';
export type { ObjectOptions } from './io/store/remote/object-options.js';
export type { RejectedRow } from './io/text/options.js';
export type { FolderOptions, WriteMode } from './io/write/folder-layout.js';
export type { ColumnFormats, XlsxOptions } from './io/xlsx/options.js';
export { MemoryBudget, type MemoryBudgetOptions } from './memory/budget.js';
export {
  and,
  coalesce,
  col,
  concat,
  count,
  greatest,
  grouping,
  least,
  list,
  lit,
  or,
  struct,
  when,
} from './pipeline/expression/functions.js';
export { asc, desc } from './pipeline/expression/ordering.js';
export { cumeDist, denseRank, ntile, percentRank, rank, rowNumber } from './pipeline/expression/rankings.js';
export { type Output, writeAll } from './pipeline/outputs/output.js';
export {
  type WorkbookOptions,
  type WorkbookSheet,
  type WorkbookSheets,
  writeWorkbook,
} from './pipeline/outputs/write-workbook.js';
export { type DateStep, dateRange } from './pipeline/sources/date-range.js';
export { from, fromRows, range } from './pipeline/sources/row-sources.js';
export type {
  ScanArrowOptions,
  ScanCsvOptions,
  ScanLinesOptions,
  ScanNdjsonOptions,
  ScanParquetOptions,
} from './pipeline/sources/scan-options.js';
export {
  icebergCatalog,
  type ScanDeltaOptions,
  type ScanIcebergOptions,
  scanDelta,
  scanIceberg,
} from './pipeline/sources/scan-tables.js';
export { type ScanXlsxOptions, scanXlsx } from './pipeline/sources/scan-xlsx.js';
export { scanArrow, scanCsv, scanLines, scanNdjson, scanParquet } from './pipeline/sources/scans.js';
export { Pipeline } from './pipeline/steps/pipeline.js';
export type * from './pipeline/transforms/inferred-types.js';
export type { UrlPart } from './plan/calls/text.js';
export type { CalendarUnit, EpochUnit } from './plan/calls/time.js';
