// The scans of Delta Lake and Iceberg tables.
import type { Schema as ArrowSchema } from 'apache-arrow';
import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { checkValues, type OptionRule, textMatching, wholeNumber } from '../../errors/options.js';
import type { LoggedSource } from '../../exec/sources/source.js';
import { IcebergCatalog, type IcebergCatalogOptions, IcebergTable } from '../../io/iceberg/catalog/options.js';
import type { Relocation } from '../../io/lakehouse/paths.js';
import type { TableOptions } from '../../io/table/listing.js';
import { floor } from '../../types/fractions.js';
import { parseInstant } from '../../types/iso-text.js';
import { offsetsOf } from '../../types/time-zones.js';
import { isPathOrUrl, wrongArgument } from '../arguments.js';
import { Pipeline } from '../steps/pipeline.js';
import type { UnknownRow } from '../steps/row-types.js';
import type { CheckedSchema, LooseSchema, PlainSchema } from '../typing/schema-types.js';
import { type ScanParquetOptions, tableOptions } from './scan-options.js';
import type { TableRow } from './scans.js';

/** The options that `scanDelta` and `scanIceberg` share. */
export interface ScanTableOptions<Schema = PlainSchema | ArrowSchema>
  extends Pick<ScanParquetOptions<Schema>, 's3' | 'anonymous' | 'read' | 'fileColumn' | 'rowIndexColumn'> {
  /** The columns to read, and their types, which are checked against the table's. The default is all columns. */
  readonly schema?: Schema;
  /** Reads the table as it was at this time. Text without an offset is in UTC. */
  readonly timestamp?: Date | string;
  /** For a table that has been moved or copied: reads each file whose path starts with `from` below `to` instead. */
  readonly relocate?: Relocation;
}

/** The options of `scanDelta`. */
export interface ScanDeltaOptions<Schema = PlainSchema | ArrowSchema> extends ScanTableOptions<Schema> {
  /** Reads this version of the table, instead of the newest. */
  readonly version?: number | bigint;
  /** The zone of the partition values of a `timestamp` column that have none, which is their writer's. The default is UTC. */
  readonly timeZone?: string;
}

/** The options of `scanIceberg`. */
export interface ScanIcebergOptions<Schema = PlainSchema | ArrowSchema> extends ScanTableOptions<Schema> {
  /** Reads this snapshot, instead of the current one. Most ids are too long for a number, so use a bigint or text. */
  readonly snapshotId?: bigint | string | number;
  /** Reads this branch or tag. */
  readonly ref?: string;
}

/** The options that a row type comes from. */
interface Declaring<Schema, File, Index> {
  readonly schema: CheckedSchema<Schema>;
  readonly fileColumn?: File;
  readonly rowIndexColumn?: Index;
}

const SHARED = ['schema', 's3', 'anonymous', 'read', 'fileColumn', 'rowIndexColumn'];

/** In milliseconds, or NaN. */
function timeOf(value: unknown): number {
  if (value instanceof Date) return value.getTime();
  const seconds = typeof value === 'string' ? parseInstant(value) : undefined;
  return seconds ? Number(floor({ ...seconds, numerator: 1000n * seconds.numerator })) : Number.NaN;
}

const isRelocation = (value: unknown): boolean =>
  isPlainObject(value) && typeof value.from === 'string' && value.from !== '' && isPathOrUrl(value.to);

const TABLE_RULES: Readonly<Record<string, OptionRule>> = {
  timestamp: ["a Date, or text such as '2026-01-31T09:30:00Z'", (value) => !Number.isNaN(timeOf(value))],
  relocate: ["such as { from: 's3://lake/orders', to: 'copy' }", isRelocation],
};
const [COUNT, isCount] = wholeNumber(0, Number.MAX_SAFE_INTEGER);
const DELTA_RULES: Readonly<Record<string, OptionRule>> = {
  ...TABLE_RULES,
  version: [COUNT, (value) => isCount(typeof value === 'bigint' ? Number(value) : value)],
  timeZone: ["a zone such as 'Europe/Paris'", (value) => typeof value === 'string' && offsetsOf(value) !== undefined],
};
const ICEBERG_RULES: Readonly<Record<string, OptionRule>> = {
  ...TABLE_RULES,
  snapshotId: [
    'a bigint or its digits as text, since a number rounds a long id',
    (value) => Number.isSafeInteger(value) || (typeof value !== 'number' && /^-?\d+$/.test(String(value))),
  ],
  ref: textMatching('the name of a branch or a tag', /./),
};

/** Checks the options, of which `choices` each say which version to read. */
function checked(
  caller: string,
  given: ScanTableOptions<unknown>,
  rules: Readonly<Record<string, OptionRule>>,
  choices: readonly string[],
): TableOptions & { readonly timestamp: number | undefined; readonly relocate: Relocation | undefined } {
  const options = tableOptions(caller, given, [...SHARED, ...Object.keys(rules)]);
  checkValues(given, rules);
  const chosen = choices.filter((name) => Reflect.get(given, name) !== undefined);
  if (chosen.length > 1) throw invalidPlan(`${caller}() takes only one of ${chosen.join(' and ')}.`);
  const { timestamp, relocate } = given;
  return {
    ...options,
    partitions: false,
    onlyDeclared: options.schema !== undefined,
    timestamp: timestamp === undefined ? undefined : timeOf(timestamp),
    relocate: relocate && { from: relocate.from, to: relocate.to },
  };
}

const scanOf = (source: LoggedSource): Pipeline<UnknownRow> => new Pipeline({ op: 'source', source, repeatable: true });

/**
 * Reads a Delta Lake table from its folder, on disk or on S3. The row type comes from `schema`, which is checked against
 * the table's.
 *
 * @example
 * const orders = scanDelta('s3://lake/orders', { schema: { id: 'int64', total: 'decimal(12,2)' }, version: 12 });
 */
export function scanDelta<const Schema extends LooseSchema, File extends string = never, Index extends string = never>(
  location: string | URL,
  options: ScanDeltaOptions<Schema> & Declaring<Schema, File, Index>,
): Pipeline<TableRow<Schema, unknown, File, Index>>;
/**
 * Reads a Delta Lake table from its folder, on disk or on S3. A row type given here is taken on trust. Without one,
 * columns are checked only when the pipeline runs.
 *
 * @example
 * const orders = scanDelta<{ id: bigint; region: string }>('s3://lake/orders');
 */
export function scanDelta<Row = UnknownRow>(location: string | URL, options?: ScanDeltaOptions): Pipeline<Row>;
export function scanDelta(table: string | URL, given: ScanDeltaOptions<unknown> = {}): unknown {
  if (!isPathOrUrl(table)) throw wrongArgument('scanDelta', "the path or s3:// URL of a table's folder", table);
  const options = checked('scanDelta', given, DELTA_RULES, ['version', 'timestamp']);
  const version = given.version === undefined ? undefined : Number(given.version);
  return scanOf({ format: 'delta', table, options: { ...options, version, timeZone: given.timeZone } });
}

/**
 * Reads an Iceberg table from a catalog, or by its metadata file or its folder. The row type comes from `schema`, which is
 * checked against the table's.
 *
 * @example
 * const orders = scanIceberg('s3://lake/orders', { schema: { id: 'int64', total: 'decimal(12,2)' }, ref: 'audited' });
 */
export function scanIceberg<
  const Schema extends LooseSchema,
  File extends string = never,
  Index extends string = never,
>(
  table: string | URL | IcebergTable,
  options: ScanIcebergOptions<Schema> & Declaring<Schema, File, Index>,
): Pipeline<TableRow<Schema, unknown, File, Index>>;
/**
 * Reads an Iceberg table from a catalog, or by its metadata file or its folder. A row type given here is taken on trust.
 * Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const catalog = icebergCatalog({ uri: 'https://catalog.example.com', warehouse: 'lake' });
 * const orders = scanIceberg<{ id: bigint; region: string }>(catalog.table('shop.orders'));
 */
export function scanIceberg<Row = UnknownRow>(
  table: string | URL | IcebergTable,
  options?: ScanIcebergOptions,
): Pipeline<Row>;
export function scanIceberg(table: string | URL | IcebergTable, given: ScanIcebergOptions<unknown> = {}): unknown {
  if (!isPathOrUrl(table) && !(table instanceof IcebergTable))
    throw wrongArgument(
      'scanIceberg',
      "a catalog's table, or the path or s3:// URL of a metadata file or a folder",
      table,
    );
  const options = checked('scanIceberg', given, ICEBERG_RULES, ['snapshotId', 'timestamp', 'ref']);
  const snapshotId = given.snapshotId === undefined ? undefined : BigInt(given.snapshotId);
  return scanOf({ format: 'iceberg', table, options: { ...options, snapshotId, ref: given.ref } });
}

/**
 * An Iceberg REST catalog, whose `table` names a table for `scanIceberg` and `writeIceberg`. Nothing is sent until a
 * pipeline runs.
 *
 * @example
 * const catalog = icebergCatalog({ uri: 'https://catalog.example.com', warehouse: 'lake', token: process.env.TOKEN });
 * const orders = scanIceberg(catalog.table('shop.orders'));
 */
export function icebergCatalog(options: IcebergCatalogOptions): IcebergCatalog {
  return new IcebergCatalog(options);
}
