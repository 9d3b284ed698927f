import type { Schema as ArrowSchema } from 'apache-arrow';
import { type ArrowInput, arrowSource, type Location, type ParquetOptions, parquetSource } from '../exec/sources.js';
import { isPlainObject } from '../plan/mistakes.js';
import { parseSchema } from '../plan/type-names.js';
import { checkOptions, wrongArgument } from './arguments.js';
import { Pipeline } from './pipeline.js';
import type { UnknownRow } from './row-types.js';
import type { CheckedSchema, PlainSchema, RowOf } from './schema-types.js';

/** The options of `scanParquet`. */
export interface ScanParquetOptions<Schema = PlainSchema | ArrowSchema> extends Omit<ParquetOptions, 'schema'> {
  /** The columns to read, and their types, which are checked against the files. The default is all columns. */
  readonly schema?: Schema;
}

/** A record, so that the compiler notices an option that is missing here. */
const PARQUET_OPTIONS: Record<keyof ScanParquetOptions, true> = { schema: true, read: true, s3: true, anonymous: true };

/**
 * Reads Parquet from a path, folder, glob, `s3://` URL or bytes, or from an array of these.
 * The row type comes from `schema`, which is checked against the files.
 *
 * @example
 * const sales = scanParquet('s3://shop/sales/*.parquet', { schema: { region: 'string', price: 'decimal(12,2)' } });
 */
export function scanParquet<const Schema extends Readonly<Record<string, string>>>(
  location: Location,
  options: ScanParquetOptions<Schema> & { readonly schema: CheckedSchema<Schema> },
): Pipeline<RowOf<Schema>>;
/**
 * Reads Parquet from a path, folder, glob, `s3://` URL or bytes, or from an array of these.
 * A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const sales = scanParquet<{ region: string; qty: number }>('sales.parquet');
 */
export function scanParquet<Row = UnknownRow>(location: Location, options?: ScanParquetOptions): Pipeline<Row>;
export function scanParquet(location: Location, options?: ScanParquetOptions<unknown>): unknown {
  checkLocation('scanParquet', location);
  checkOptions('scanParquet', options, Object.keys(PARQUET_OPTIONS));
  const { schema, ...rest } = options ?? {};
  const declared = schema === undefined ? {} : { schema: isArrowSchema(schema) ? schema : parseSchema(schema) };
  return new Pipeline({ op: 'source', source: parquetSource(location, { ...rest, ...declared }) });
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
  return new Pipeline({ op: 'source', source: arrowSource(source) });
}

function checkLocation(caller: string, location: unknown): void {
  for (const part of Array.isArray(location) ? location : [location]) {
    if (part instanceof Uint8Array || part instanceof URL || (typeof part === 'string' && part !== '')) continue;
    throw wrongArgument(caller, 'a path, a URL, a Uint8Array or an array of these', part);
  }
}

/** By shape, since the caller's apache-arrow may be another copy than ours. */
function isArrowSchema(schema: unknown): schema is ArrowSchema {
  if (typeof schema !== 'object' || schema === null || isPlainObject(schema)) return false;
  return 'fields' in schema && Array.isArray(schema.fields);
}
