import type { Schema as ArrowSchema } from 'apache-arrow';
import { planReading } from '../../exec/sources/stream-inputs.js';
import { csvSource, ndjsonSource, type TextSourceOptions } from '../../exec/sources/text-sources.js';
import { CSV_READ_OPTIONS, type CsvReadOptions } from '../../io/csv/read-options.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { Pipeline } from '../steps/pipeline.js';
import type { UnknownRow } from '../steps/row-types.js';
import type { LooseSchema, PlainSchema } from '../typing/schema-types.js';
import { type ColumnOptions, checkScan, type DeclaredRow, type Declaring, type KeyTypes } from './column-options.js';

/** The options of `scanNdjson`. */
export interface ScanNdjsonOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ColumnOptions<Schema, Partitions>,
    TextSourceOptions {}

/** The options of `scanCsv`. */
export interface ScanCsvOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ScanNdjsonOptions<Schema, Partitions>,
    CsvReadOptions {}

/** A record, so that the compiler notices an option that is missing here. */
const TEXT_OPTIONS: Record<keyof ScanNdjsonOptions, true> = {
  schema: true,
  partitions: true,
  fileColumn: true,
  encoding: true,
  sampleSize: true,
  maxRowSize: true,
  read: true,
  s3: true,
  anonymous: true,
  tableLog: true,
};

/**
 * Reads CSV, gzipped or not, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a stream of bytes.
 * The row type has the columns of `schema`. Any others in the files are read too, with inferred types.
 *
 * @example
 * const sales = scanCsv('sales.csv.gz', { schema: { zip: 'string', price: 'decimal(12,2)' }, decimal: ',' });
 */
export function scanCsv<
  const Schema extends LooseSchema,
  const Partitions extends KeyTypes = Record<never, never>,
  File extends string = never,
>(
  input: ByteInput,
  options: ScanCsvOptions<Schema, Partitions> & Declaring<Schema, Partitions, File>,
): Pipeline<DeclaredRow<Schema, Partitions, File>>;
/**
 * Reads CSV, gzipped or not, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a stream of bytes.
 * A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const sales = scanCsv<{ region: string; qty: number }>(request);
 */
export function scanCsv<Row = UnknownRow>(input: ByteInput, options?: ScanCsvOptions): Pipeline<Row>;
export function scanCsv(input: ByteInput, options: ScanCsvOptions<unknown, unknown> = {}): unknown {
  const columns = checkScan('scanCsv', input, options, [...Object.keys(TEXT_OPTIONS), ...CSV_READ_OPTIONS]);
  return new Pipeline(planReading(input, csvSource(input, columns, options)));
}

/**
 * Reads lines of JSON objects, from whatever `scanCsv` takes.
 * The row type has the columns of `schema`. Any others in the files are read too, with inferred types.
 *
 * @example
 * const events = scanNdjson('s3://logs/events/', { schema: { id: 'int64', user: { name: 'string' } } });
 */
export function scanNdjson<
  const Schema extends LooseSchema,
  const Partitions extends KeyTypes = Record<never, never>,
  File extends string = never,
>(
  input: ByteInput,
  options: ScanNdjsonOptions<Schema, Partitions> & Declaring<Schema, Partitions, File>,
): Pipeline<DeclaredRow<Schema, Partitions, File>>;
/**
 * Reads lines of JSON objects, from whatever `scanCsv` takes.
 * A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const events = scanNdjson<{ kind: string; at: Date }>(process.stdin);
 */
export function scanNdjson<Row = UnknownRow>(input: ByteInput, options?: ScanNdjsonOptions): Pipeline<Row>;
export function scanNdjson(input: ByteInput, options: ScanNdjsonOptions<unknown, unknown> = {}): unknown {
  const columns = checkScan('scanNdjson', input, options, Object.keys(TEXT_OPTIONS));
  return new Pipeline(planReading(input, ndjsonSource(input, columns, options)));
}
