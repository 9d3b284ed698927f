import type { Schema as ArrowSchema } from 'apache-arrow';
import { csvSource, ndjsonSource, type TextSourceOptions } from '../exec/text-sources.js';
import { declaredSchema } from '../io/arrow/declared-schema.js';
import type { ByteInput } from '../io/bytes/byte-source.js';
import { isByteStream } from '../io/bytes/byte-stream.js';
import { CSV_READ_OPTIONS, type CsvReadOptions } from '../io/csv/read-options.js';
import { checkSchemaOptions } from '../io/parquet/schema-options.js';
import type { DeclaredColumns } from '../io/text/options.js';
import { checkOptions } from './arguments.js';
import { Pipeline } from './pipeline.js';
import type { UnknownRow } from './row-types.js';
import type { CheckedSchema, LooseSchema, PlainSchema } from './schema-types.js';
import { checkLocation, type TableRow } from './sources.js';
import { parseColumnName, parsePartitions } from './table-options.js';

/** The options of `scanNdjson`. */
export interface ScanNdjsonOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends TextSourceOptions {
  /** The types of some or all of the columns. The others are inferred from the first rows. */
  readonly schema?: Schema;
  /** The types of the keys in Hive folders, as for `scanParquet`. With `false`, folders give no columns. */
  readonly partitions?: Partitions | false;
  /** Adds a column of this name, with the path or URL of each row's file. */
  readonly fileColumn?: string;
}

/** The options of `scanCsv`. */
export interface ScanCsvOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ScanNdjsonOptions<Schema, Partitions>,
    CsvReadOptions {}

/** The options that a row type comes from. */
interface Declaring<Schema, Partitions, File> {
  readonly schema: CheckedSchema<Schema>;
  readonly partitions?: CheckedSchema<Partitions> | false;
  readonly fileColumn?: File;
}

type KeyTypes = Readonly<Record<string, string>> | false;
type DeclaredRow<Schema, Partitions, File extends string> = TableRow<
  Schema,
  Partitions extends false ? unknown : Partitions,
  File,
  never
>;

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
  const columns = checkArguments('scanCsv', input, options, CSV_READ_OPTIONS);
  return new Pipeline({ op: 'source', source: csvSource(input, columns, options) });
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
  const columns = checkArguments('scanNdjson', input, options);
  return new Pipeline({ op: 'source', source: ndjsonSource(input, columns, options) });
}

function checkArguments(
  caller: string,
  input: ByteInput,
  options: ScanNdjsonOptions<unknown, unknown>,
  otherOptions: readonly string[] = [],
): DeclaredColumns {
  if (!isByteStream(input)) checkLocation(caller, input);
  checkOptions(caller, options, [...Object.keys(TEXT_OPTIONS), ...otherOptions]);
  const columns = {
    schema: declaredSchema(options.schema) ?? [],
    partitions: parsePartitions(caller, options.partitions),
    fileColumn: parseColumnName(caller, 'fileColumn', options.fileColumn),
  };
  checkSchemaOptions({ ...columns, rowIndexColumn: undefined, defaults: new Map(), fieldIds: undefined });
  return columns;
}
