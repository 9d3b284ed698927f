import { type Schema as ArrowSchema, type RecordBatch, Table } from 'apache-arrow';
import { quote, SpillwayError } from '../errors.js';
import { recordBatchExporter } from '../io/arrow/export.js';
import { toArrowSchema } from '../io/arrow/schema.js';
import { type CsvOptions, checkCsvOptions, csvHeader } from '../io/csv/encode.js';
import { checkParquetOptions, PARQUET_OPTIONS, type ParquetOptions } from '../io/parquet/write/options.js';
import { TextTable } from '../io/preview.js';
import { type Row, rowReader } from '../io/rows/reader.js';
import { type Destination, writeTo } from '../io/store/destination.js';
import { UPLOAD_OPTIONS, Uploader, type UploadOptions } from '../io/store/s3/uploader.js';
import type { WriteOptions } from '../io/store/s3/write-options.js';
import { explain as explainPlan } from '../plan/explain.js';
import type { Schema } from '../plan/types.js';
import { flatten } from '../streams/flatten.js';
import { encodeParquet } from './encode-parquet.js';
import { collect, execute, executeInto, type Hooks, inspect, type Plan } from './execute.js';
import { type CheckedOptions, checkRunOptions, type RunOptions } from './options.js';
import type { RunStats } from './stats.js';

export type { CsvOptions, Destination, ParquetOptions, UploadOptions, WriteOptions };

/** The options of `explain`. */
export interface ExplainOptions extends RunOptions {
  /** The default is `'text'`. */
  readonly format?: 'text' | 'mermaid' | undefined;
}

/** Row objects made this many at a time die young, which halves their cost. */
const ROWS_AT_ONCE = 1024;

export function batches(plan: Plan, options?: RunOptions): AsyncIterable<RecordBatch> {
  const checked = checkRunOptions(options);
  return {
    [Symbol.asyncIterator]: () => execute(plan, checked, { prepare: { op: 'arrow' }, start: recordBatchExporter }),
  };
}

function rowArrays(plan: Plan, options?: RunOptions): () => AsyncIterableIterator<Row[]> {
  const checked = checkRunOptions(options);
  return () =>
    execute(plan, checked, {
      prepare: { op: 'resize', rows: ROWS_AT_ONCE },
      start: (schema) => rowReader(schema, checked),
    });
}

export function rows(plan: Plan, options?: RunOptions): AsyncIterable<Row> {
  const start = rowArrays(plan, options);
  return { [Symbol.asyncIterator]: () => flatten(start(), options?.signal) };
}

export async function toArray(plan: Plan, options?: RunOptions): Promise<Row[]> {
  return (await collect(rowArrays(plan, options)())).flat();
}

export async function toTable(plan: Plan, options?: RunOptions): Promise<Table> {
  let fields: Schema = [];
  const start = (schema: Schema) => {
    fields = schema;
    return recordBatchExporter(schema);
  };
  const all = await collect(execute(plan, checkRunOptions(options), { prepare: { op: 'arrow' }, start }));
  return new Table(all[0]?.schema ?? toArrowSchema(fields), all);
}

export async function count(plan: Plan, options?: RunOptions): Promise<number> {
  const columns = [{ name: 'count', expression: { op: 'aggregate', fn: 'count', args: [] } }] as const;
  const [row] = await toArray({ op: 'aggregate', input: plan, keys: [], columns }, options);
  return row!.count as number;
}

export async function preview(plan: Plan, count: number, options?: RunOptions): Promise<string> {
  let table!: TextTable;
  const start = (schema: Schema) => {
    table = new TextTable(schema);
    return table.add.bind(table);
  };
  await collect(execute({ op: 'limit', input: plan, count, offset: 0 }, checkRunOptions(options), { start }));
  return table.toString();
}

export async function schema(plan: Plan, options?: RunOptions): Promise<ArrowSchema> {
  return toArrowSchema((await inspect(plan, checkRunOptions(options))).schema);
}

export async function explain(plan: Plan, options?: ExplainOptions): Promise<string> {
  const checked = checkRunOptions(options, ['format']);
  const format = options?.format ?? 'text';
  if (format === 'text' || format === 'mermaid') return explainPlan(await inspect(plan, checked), format);
  throw new SpillwayError('INVALID_PLAN', `format must be "text" or "mermaid", not ${quote(String(format))}.`);
}

/** Writes the bytes of a run. The destination and the run each stop the other when they fail. */
async function writeBytes(
  destination: Destination,
  options: CheckedOptions,
  upload: UploadOptions | undefined,
  start: (options: CheckedOptions, hooks: Hooks) => AsyncIterable<Uint8Array>,
): Promise<RunStats> {
  const closed = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, closed.signal]) : closed.signal;
  const interrupt = (reason: unknown): void => closed.abort(reason);
  let stats!: RunStats;
  const finish = (final: RunStats): void => {
    stats = final;
  };
  const started = performance.now();
  const uploader = new Uploader(upload);
  const chunks = start({ ...options, signal }, { begin: (run) => uploader.borrow(run), finish, interrupt });
  await writeTo(destination, chunks, uploader, interrupt, signal).finally(() => uploader.close());
  // The output is completed after the run has ended.
  const { requests, retries } = uploader.counters;
  return { ...stats, requests, retries, elapsedMs: performance.now() - started };
}

export async function writeCsv(
  plan: Plan,
  destination: Destination,
  options?: CsvOptions & UploadOptions & RunOptions,
): Promise<RunStats> {
  const checked = checkRunOptions(options, ['delimiter', 'header', 'escapeFormulas', ...UPLOAD_OPTIONS]);
  const format = checkCsvOptions(options);
  return writeBytes(destination, checked, options, async function* (runOptions, hooks) {
    let header: Uint8Array | undefined;
    const lines = execute(plan, runOptions, {
      ...hooks,
      prepare: { op: 'csv', format },
      start(fields) {
        header = csvHeader(fields, format);
        return ({ heap }, { columns: [text] }) => heap.read(text!.values, heap.u32(text!.offsets + 4));
      },
    });
    // The header waits for the first rows, so that a run that fails before them leaves a writable untouched.
    for await (const chunk of lines) {
      if (header?.length) yield header;
      header = undefined;
      yield chunk;
    }
    if (header?.length) yield header;
  });
}

export async function writeParquet(
  plan: Plan,
  destination: Destination,
  options?: ParquetOptions & UploadOptions & RunOptions,
): Promise<RunStats> {
  const checked = checkRunOptions(options, [...PARQUET_OPTIONS, ...UPLOAD_OPTIONS]);
  const format = checkParquetOptions(options);
  return writeBytes(destination, checked, options, (runOptions, hooks) =>
    executeInto(plan, runOptions, (run, schema, batches) => encodeParquet(run, schema, batches, format), hooks),
  );
}
