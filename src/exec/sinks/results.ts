import type { Schema as ArrowSchema, RecordBatch, Table } from 'apache-arrow';
import { checkValues, FLAG, oneOf } from '../../errors/options.js';
import type { CsvOptions } from '../../io/csv/encode.js';
import type { ParquetOptions } from '../../io/parquet/write/options.js';
import { PreviewTable } from '../../io/preview/preview.js';
import { type Row, rowReader } from '../../io/rows/reader.js';
import type { Destination } from '../../io/store/open/destination.js';
import type { UploadOptions } from '../../io/store/s3/upload/uploader.js';
import type { WriteOptions } from '../../io/store/s3/upload/write-options.js';
import { isAssumed } from '../../plan/binder/columns/assumed-columns.js';
import { flatten } from '../../streams/flatten.js';
import type { Schema } from '../../types/data-type.js';
import { ROWS_AT_ONCE } from '../callbacks/row-calls.js';
import { analyze, type Delivery, execute, executeAll, inspect, type Plan } from '../execute.js';
import { explain as explainPlan } from '../physical/explain.js';
import { type CheckedOptions, checkRunOptions, type RunOptions } from '../run/options.js';

export type { CsvOptions, Destination, ParquetOptions, UploadOptions, WriteOptions };

/** The options of `explain`. */
export interface ExplainOptions extends RunOptions {
  /** Runs the pipeline, discards its rows, and shows what each step did. */
  readonly analyze?: boolean | undefined;
  /** The default is `'text'`. */
  readonly format?: 'text' | 'mermaid' | undefined;
}

const arrowExport = () => import('../../io/arrow/export.js');

const RECORD_BATCHES: Delivery<RecordBatch> = {
  prepare: { op: 'arrow' },
  start: async (schema) => (await arrowExport()).recordBatchExporter(schema),
};

export function batches(plan: Plan, options?: RunOptions): AsyncIterable<RecordBatch> {
  const checked = checkRunOptions(options);
  return { [Symbol.asyncIterator]: () => execute(plan, checked, RECORD_BATCHES) };
}

/** As `batches`, with one empty batch for a result without rows, since batches are all that carry a schema. */
export function batchesOrSchema(plan: Plan, options?: RunOptions): AsyncIterable<RecordBatch> {
  const checked = checkRunOptions(options);
  const end = async (fields: Schema, rows: number): Promise<RecordBatch[]> =>
    rows > 0 || fields.length === 0 || fields.some(isAssumed) ? [] : [(await arrowExport()).emptyRecordBatch(fields)];
  return { [Symbol.asyncIterator]: () => execute(plan, checked, { ...RECORD_BATCHES, end }) };
}

function rowArrays(options: CheckedOptions): Delivery<Row[]> {
  return { prepare: { op: 'resize', rows: ROWS_AT_ONCE }, start: (schema) => rowReader(schema, options) };
}

export function rows(plan: Plan, options?: RunOptions): AsyncIterable<Row> {
  const checked = checkRunOptions(options);
  return { [Symbol.asyncIterator]: () => flatten(execute(plan, checked, rowArrays(checked)), checked.signal) };
}

/** Each item is the arrays of `size` rows that a batch has filled. */
function fullChunks(options: CheckedOptions, size: number): Delivery<Row[][]> {
  let open: Row[] = [];
  return {
    ...rowArrays(options),
    start(schema) {
      const read = rowReader(schema, options);
      return (arena, batch) => {
        const full: Row[][] = [];
        for (const row of read(arena, batch)) {
          if (open.push(row) < size) continue;
          full.push(open);
          open = [];
        }
        return full;
      };
    },
    end: () => (open.length > 0 ? [[open]] : []),
  };
}

export function chunks(plan: Plan, size: number, options?: RunOptions): AsyncIterable<Row[]> {
  const checked = checkRunOptions(options);
  return { [Symbol.asyncIterator]: () => flatten(execute(plan, checked, fullChunks(checked, size)), checked.signal) };
}

export async function toArray(plan: Plan, options?: RunOptions): Promise<Row[]> {
  const checked = checkRunOptions(options);
  return (await executeAll(plan, checked, rowArrays(checked))).flat();
}

export async function toTable(plan: Plan, options?: RunOptions): Promise<Table> {
  let fields: Schema = [];
  const start = (schema: Schema) => {
    fields = schema;
    return RECORD_BATCHES.start(schema);
  };
  const all = await executeAll(plan, checkRunOptions(options), { ...RECORD_BATCHES, start });
  return (await arrowExport()).tableOf(fields, all);
}

export async function count(plan: Plan, options?: RunOptions): Promise<number> {
  const columns = [{ name: 'count', expression: { op: 'aggregate', fn: 'count', args: [] } }] as const;
  const [row] = await toArray({ op: 'aggregate', input: plan, keys: [], columns }, options);
  return row!.count as number;
}

export async function preview(plan: Plan, count: number, options?: RunOptions): Promise<string> {
  let table!: PreviewTable;
  const start = (schema: Schema) => {
    table = new PreviewTable(schema);
    return table.add.bind(table);
  };
  await executeAll({ op: 'limit', input: plan, count, offset: 0 }, checkRunOptions(options), { start });
  return table.toString();
}

export async function schema(plan: Plan, options?: RunOptions): Promise<ArrowSchema> {
  const { root } = await inspect(plan, checkRunOptions(options));
  return (await arrowExport()).toArrowSchema(root.schema);
}

export async function explain(plan: Plan, options?: ExplainOptions): Promise<string> {
  const checked = checkRunOptions(options, ['format', 'analyze']);
  const format = options?.format ?? 'text';
  const runs = options?.analyze ?? false;
  checkValues({ format, analyze: runs }, { format: oneOf('text', 'mermaid'), analyze: FLAG });
  return runs ? analyze(plan, checked, format) : explainPlan(await inspect(plan, checked), format);
}
