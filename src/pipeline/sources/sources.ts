import type { Schema as ArrowSchema } from 'apache-arrow';
import {
  type ArrowInput,
  arrowSource,
  type Location,
  type LocationOptions,
  parquetSource,
  type ReadOptions,
} from '../../exec/sources/sources.js';
import { planReading } from '../../exec/sources/stream-inputs.js';
import { declaredSchema } from '../../io/arrow/declared-schema.js';
import { checkOptions, wrongArgument } from '../arguments.js';
import { Pipeline } from '../steps/pipeline.js';
import type { Named, UnknownRow, Without } from '../steps/row-types.js';
import type { Flat } from '../typing/flat-types.js';
import type { CheckedSchema, LooseSchema, PlainSchema, RowOf } from '../typing/schema-types.js';
import { checkTableLog, parseColumnName, parseDefaults, parseFieldIds, parsePartitions } from './table-options.js';

/** Values by column. A struct's fields are named by an object, or by a path such as `'user.age'`. */
type ByColumn<Value> = { readonly [name: string]: Value | ByColumn<Value> };

/** The options of `scanParquet`. */
export interface ScanParquetOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends LocationOptions {
  /** The columns to read, and their types, which are checked against the files. The default is all columns. */
  readonly schema?: Schema;
  /**
   * The types of the keys in Hive folders, such as `{ year: 'int32' }`. Any other key is text, unless all its values are
   * canonical integers or dates. With `false`, folders give no columns.
   */
  readonly partitions?: Partitions | false;
  /** What a column or a struct's field holds in the rows of files that lack it, instead of null. */
  readonly defaults?: ByColumn<string | number | bigint | boolean | Date | Uint8Array | null>;
  /**
   * Matches columns and fields by id, so that renaming them is safe: the ids given here, or with `true`, those in an
   * Arrow `schema` or in the files.
   */
  readonly fieldIds?: boolean | ByColumn<number>;
  /** Adds a column of this name, with the path or URL of each row's file. */
  readonly fileColumn?: string;
  /** Adds a column of this name, with each row's place in its file, from 0. */
  readonly rowIndexColumn?: string;
  /** Tunes the range requests, their timeout and their retries. */
  readonly read?: ReadOptions;
}

/** The row of a declared schema, with the columns that other options add to it. */
export type TableRow<Schema, Partitions, File extends string, Index extends string> = Flat<
  RowOf<Schema & Omit<Partitions, keyof Schema>> & Without<Named<File, string> & Named<Index, number>, keyof Schema>
>;

/** A record, so that the compiler notices an option that is missing here. */
const PARQUET_OPTIONS: Record<keyof ScanParquetOptions, true> = {
  schema: true,
  partitions: true,
  defaults: true,
  fieldIds: true,
  fileColumn: true,
  rowIndexColumn: true,
  read: true,
  s3: true,
  anonymous: true,
  tableLog: true,
};

/**
 * Reads Parquet from a path, folder, glob, `s3://` or `http(s)://` URL or bytes, or from an array of these.
 * The row type comes from `schema`, which is checked against the files, and from the options that add columns.
 *
 * @example
 * const sales = scanParquet('s3://shop/sales/*.parquet', { schema: { region: 'string', price: 'decimal(12,2)' } });
 */
export function scanParquet<
  const Schema extends LooseSchema,
  const Partitions extends Readonly<Record<string, string>> | false = Record<never, never>,
  File extends string = never,
  Index extends string = never,
>(
  location: Location,
  options: ScanParquetOptions<Schema, Partitions> & {
    readonly schema: CheckedSchema<Schema>;
    readonly partitions?: CheckedSchema<Partitions> | false;
    readonly fileColumn?: File;
    readonly rowIndexColumn?: Index;
  },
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
  const caller = 'scanParquet';
  checkLocation(caller, location);
  checkOptions(caller, options, Object.keys(PARQUET_OPTIONS));
  checkTableLog(caller, options?.tableLog);
  const { schema, partitions, defaults, fieldIds, fileColumn, rowIndexColumn, ...rest } = options ?? {};
  const source = parquetSource(location, {
    ...rest,
    schema: declaredSchema(schema),
    partitions: parsePartitions(caller, partitions),
    defaults: parseDefaults(caller, defaults),
    fieldIds: parseFieldIds(caller, fieldIds),
    fileColumn: parseColumnName(caller, 'fileColumn', fileColumn),
    rowIndexColumn: parseColumnName(caller, 'rowIndexColumn', rowIndexColumn),
  });
  return new Pipeline({ op: 'source', source, repeatable: true });
}

/**
 * Reads an Arrow table or record batch, or an iterable or stream of batches. A row type given here is taken on trust.
 *
 * @example
 * const large = await from(table).filter(col('qty').gt(100)).toTable();
 */
export function from<Row = UnknownRow>(source: ArrowInput): Pipeline<Row> {
  if (typeof source !== 'object' || source === null) {
    throw wrongArgument('from', 'an Arrow table or batch, or an iterable or stream of batches', source);
  }
  return new Pipeline(planReading(source, arrowSource(source)));
}

export function checkLocation(caller: string, location: unknown): void {
  for (const part of Array.isArray(location) ? location : [location]) {
    if (part instanceof Uint8Array || part instanceof URL || (typeof part === 'string' && part !== '')) continue;
    throw wrongArgument(caller, 'a path, a URL, a Uint8Array or an array of these', part);
  }
}
