import { planReading } from '../../exec/sources/stream-inputs.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { isByteStream } from '../../io/fetch/byte-stream.js';
import type { Location } from '../../io/store/open/locations.js';
import { isPathOrUrl, wrongArgument } from '../arguments.js';
import { Pipeline } from '../steps/pipeline.js';
import type { Named, UnknownRow, Without } from '../steps/row-types.js';
import type { Flat } from '../typing/flat-types.js';
import type { CheckedSchema, LooseSchema, RowOf } from '../typing/schema-types.js';
import {
  arrowSource,
  csvSource,
  linesSource,
  ndjsonSource,
  parquetSource,
  type ScanArrowOptions,
  type ScanCsvOptions,
  type ScanLinesOptions,
  type ScanNdjsonOptions,
  type ScanParquetOptions,
} from './scan-options.js';

export type KeyTypes = Readonly<Record<string, string>> | false;

/** The options that a row type comes from. */
export interface Declaring<Schema, Partitions, File> {
  readonly schema: CheckedSchema<Schema>;
  readonly partitions?: CheckedSchema<Partitions> | false;
  readonly fileColumn?: File;
}

/** The row of a declared schema, with the columns that other options add to it. */
export type TableRow<Schema, Partitions, File extends string, Index extends string> = Flat<
  RowOf<Schema & Omit<Partitions, keyof Schema>> & Without<Named<File, string> & Named<Index, number>, keyof Schema>
>;
export type DeclaredRow<Schema, Partitions, File extends string> = TableRow<
  Schema,
  Partitions extends false ? unknown : Partitions,
  File,
  never
>;

/**
 * Reads Parquet from a path, folder, glob, `s3://` or `http(s)://` URL or bytes, or from an array of these.
 * The row type comes from `schema`, which is checked against the files, and from the options that add columns.
 *
 * @example
 * const sales = scanParquet('s3://shop/sales/*.parquet', { schema: { region: 'string', price: 'decimal(12,2)' } });
 */
export function scanParquet<
  const Schema extends LooseSchema,
  const Partitions extends KeyTypes = Record<never, never>,
  File extends string = never,
  Index extends string = never,
>(
  location: Location,
  options: ScanParquetOptions<Schema, Partitions> &
    Declaring<Schema, Partitions, File> & { readonly rowIndexColumn?: Index },
): Pipeline<TableRow<Schema, Partitions extends false ? unknown : Partitions, File, Index>>;
/**
 * Reads Parquet from a path, folder, glob, `s3://` or `http(s)://` URL or bytes, or from an array of these.
 * A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const sales = scanParquet<{ region: string; qty: number }>('sales.parquet');
 */
export function scanParquet<Row = UnknownRow>(location: Location, options?: ScanParquetOptions): Pipeline<Row>;
export function scanParquet(location: Location, options?: ScanParquetOptions<unknown, unknown>): unknown {
  checkLocation('scanParquet', location);
  return new Pipeline({ op: 'source', source: parquetSource(location, options), repeatable: true });
}

/**
 * Reads CSV, compressed or not, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a byte stream.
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
 * Reads CSV, compressed or not, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a byte stream.
 * A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const sales = scanCsv<{ region: string; qty: number }>(request);
 */
export function scanCsv<Row = UnknownRow>(input: ByteInput, options?: ScanCsvOptions): Pipeline<Row>;
export function scanCsv(input: ByteInput, options?: ScanCsvOptions<unknown, unknown>): unknown {
  return new Pipeline(planReading(csvSource(checkInput('scanCsv', input), options)));
}

/**
 * Reads JSON objects, one to a line or otherwise, from whatever `scanCsv` takes.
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
 * Reads JSON objects, one to a line or otherwise, from whatever `scanCsv` takes.
 * A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const events = scanNdjson<{ kind: string; at: Date }>(process.stdin);
 */
export function scanNdjson<Row = UnknownRow>(input: ByteInput, options?: ScanNdjsonOptions): Pipeline<Row>;
export function scanNdjson(input: ByteInput, options?: ScanNdjsonOptions<unknown, unknown>): unknown {
  return new Pipeline(planReading(ndjsonSource(checkInput('scanNdjson', input), options)));
}

/**
 * Reads each line of text as a row with one string, `line`, from whatever `scanCsv` takes.
 *
 * @example
 * const errors = scanLines('logs/*.log.gz').filter(col('line').contains('ERROR'));
 */
export function scanLines<const Partitions extends KeyTypes = Record<never, never>, File extends string = never>(
  input: ByteInput,
  options?: ScanLinesOptions<Partitions> & Omit<Declaring<never, Partitions, File>, 'schema'>,
): Pipeline<DeclaredRow<{ line: 'string!' }, Partitions, File>>;
export function scanLines(input: ByteInput, options?: ScanLinesOptions<unknown>): unknown {
  return new Pipeline(planReading(linesSource(checkInput('scanLines', input), options)));
}

/**
 * Reads Arrow IPC, as a stream or a file, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a
 * stream of bytes. The row type has the columns of `schema`. Any others in the data are read too.
 *
 * @example
 * const sales = scanArrow('sales.feather', { schema: { region: 'string', price: 'decimal(12,2)' } });
 */
export function scanArrow<
  const Schema extends LooseSchema,
  const Partitions extends KeyTypes = Record<never, never>,
  File extends string = never,
>(
  input: ByteInput,
  options: ScanArrowOptions<Schema, Partitions> & Declaring<Schema, Partitions, File>,
): Pipeline<DeclaredRow<Schema, Partitions, File>>;
/**
 * Reads Arrow IPC, as a stream or a file, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a
 * stream of bytes. A row type given here is taken on trust. Without one, columns are checked only when the pipeline
 * runs.
 *
 * @example
 * const sales = scanArrow<{ region: string; qty: number }>(process.stdin);
 */
export function scanArrow<Row = UnknownRow>(input: ByteInput, options?: ScanArrowOptions): Pipeline<Row>;
export function scanArrow(input: ByteInput, options?: ScanArrowOptions<unknown, unknown>): unknown {
  return new Pipeline(planReading(arrowSource(checkInput('scanArrow', input), options)));
}

export function checkInput(caller: string, input: ByteInput): ByteInput {
  if (!isByteStream(input)) checkLocation(caller, input);
  return input;
}

function checkLocation(caller: string, location: unknown): void {
  for (const part of Array.isArray(location) ? location : [location]) {
    if (part instanceof Uint8Array || isPathOrUrl(part)) continue;
    throw wrongArgument(caller, 'a path, a URL, a Uint8Array or an array of these', part);
  }
}
