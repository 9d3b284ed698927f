// The other modules in this folder run in child processes, and each loads one engine at most.
import { jobsIn } from '../harness/job.js';

const beside = (file: string) => new URL(file, import.meta.url);

export const arrow = jobsIn<typeof import('./arrow.js')>(beside('arrow.ts'));
export const csvPackages = jobsIn<typeof import('./csv-packages.js')>(beside('csv-packages.ts'));
export const duckdb = jobsIn<typeof import('./duckdb.js')>(beside('duckdb.ts'));
export const exceljs = jobsIn<typeof import('./exceljs.js')>(beside('exceljs.ts'));
export const hyparquet = jobsIn<typeof import('./hyparquet.js')>(beside('hyparquet.ts'));
export const parquetWasm = jobsIn<typeof import('./parquet-wasm.js')>(beside('parquet-wasm.ts'));
export const s3Download = jobsIn<typeof import('./s3-download.js')>(beside('s3-download.ts'));
export const s3Server = jobsIn<typeof import('./s3-server.js')>(beside('s3-server.ts'));
export const spillwayCsv = jobsIn<typeof import('./spillway-csv.js')>(beside('spillway-csv.ts'));
export const spillwayLookup = jobsIn<typeof import('./spillway-lookup.js')>(beside('spillway-lookup.ts'));
export const spillwayMemory = jobsIn<typeof import('./spillway-memory.js')>(beside('spillway-memory.ts'));
export const spillwaySmall = jobsIn<typeof import('./spillway-small.js')>(beside('spillway-small.ts'));
export const spillwayNested = jobsIn<typeof import('./spillway-nested.js')>(beside('spillway-nested.ts'));
export const spillwaySpill = jobsIn<typeof import('./spillway-spill.js')>(beside('spillway-spill.ts'));
export const spillwayWorkbook = jobsIn<typeof import('./spillway-workbook.js')>(beside('spillway-workbook.ts'));
export const spillwayWrite = jobsIn<typeof import('./spillway-write.js')>(beside('spillway-write.ts'));
export const spillwayScan = jobsIn<typeof import('./spillway-scan.js')>(beside('spillway-scan.ts'));
export const spillwaySubtotals = jobsIn<typeof import('./spillway-subtotals.js')>(beside('spillway-subtotals.ts'));
export const spillwayText = jobsIn<typeof import('./spillway-text.js')>(beside('spillway-text.ts'));
export const spillwayTpch = jobsIn<typeof import('./spillway-tpch.js')>(beside('spillway-tpch.ts'));
export const spillwayWindows = jobsIn<typeof import('./spillway-windows.js')>(beside('spillway-windows.ts'));
export const spillwayRows = jobsIn<typeof import('./spillway-rows.js')>(beside('spillway-rows.ts'));
export const spillwayQueries = jobsIn<typeof import('./spillway-queries.js')>(beside('spillway-queries.ts'));
export const polars = jobsIn<typeof import('./polars.js')>(beside('polars.ts'));
export const spillwayThreads = jobsIn<typeof import('./spillway-threads.js')>(beside('spillway-threads.ts'));
export const spillwayOutputs = jobsIn<typeof import('./spillway-outputs.js')>(beside('spillway-outputs.ts'));
export const spillwayTables = jobsIn<typeof import('./spillway-tables.js')>(beside('spillway-tables.ts'));
export const pythonTables = jobsIn<typeof import('./python-tables.js')>(beside('python-tables.ts'));
export const icebird = jobsIn<typeof import('./icebird.js')>(beside('icebird.ts'));
export const spillwayCluster = jobsIn<typeof import('./spillway-cluster.js')>(beside('spillway-cluster.ts'));
