// The options of the scans, and the sources that they make once they are checked.

import type { Schema as ArrowSchema } from 'apache-arrow';
import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { checkValues, FLAG } from '../../errors/options.js';
import type { TableSource } from '../../exec/sources/table-formats.js';
import { declaredSchema } from '../../io/arrow/declared-schema.js';
import { CSV_READ_OPTIONS, type CsvReadOptions, checkCsvReadOptions } from '../../io/csv/read-options.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { checkReadOptions, type ReadOptions } from '../../io/fetch/read-options.js';
import { Decryption, type DecryptionOptions } from '../../io/parquet/encryption/options.js';
import type { LocationOptions } from '../../io/store/open/locations.js';
import type { TableOptions } from '../../io/table/listing.js';
import { checkSchemaOptions } from '../../io/table/schema-options.js';
import { LINES_SCHEMA } from '../../io/text/lines.js';
import { checkTextOptions, type TextOptions } from '../../io/text/options.js';
import { checkOptions } from '../arguments.js';
import type { PlainSchema } from '../typing/schema-types.js';
import { checkTableLog, parseColumnName, parseDefaults, parseFieldIds, parsePartitions } from './table-options.js';

/** Values by column. A struct's fields are named by an object, or by a path such as `'user.age'`. */
type ByColumn<Value> = { readonly [name: string]: Value | ByColumn<Value> };

/** The options of `scanArrow`, which every other scan has too. */
export interface ScanArrowOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends LocationOptions {
  /** The types of some or all of the columns. The others get theirs from the data. */
  readonly schema?: Schema;
  /**
   * The types of the keys in Hive folders, such as `{ year: 'int32' }`. Any other key is text, unless all its values
   * are canonical integers or dates. With `false`, folders give no columns.
   */
  readonly partitions?: Partitions | false;
  /** Adds a column of this name, with the path or URL of each row's file. */
  readonly fileColumn?: string;
  /** Tunes the range requests, their timeout and their retries. */
  readonly read?: ReadOptions;
}

/** The options of `scanParquet`. */
export interface ScanParquetOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ScanArrowOptions<Schema, Partitions> {
  /** The columns to read, and their types, which are checked against the files. The default is all columns. */
  readonly schema?: Schema;
  /** What a column or a struct's field holds in the rows of files that lack it, instead of null. */
  readonly defaults?: ByColumn<string | number | bigint | boolean | Date | Uint8Array | null>;
  /**
   * Matches columns and fields by id, so that renaming them is safe: the ids given here, or with `true`, those in an
   * Arrow `schema` or in the files.
   */
  readonly fieldIds?: boolean | ByColumn<number>;
  /** Adds a column of this name, with each row's place in its file, from 0. */
  readonly rowIndexColumn?: string;
  /** The keys of encrypted files. With them, a file that is neither encrypted nor signed is refused. */
  readonly decryption?: DecryptionOptions | undefined;
}

/** The options of `scanNdjson`. */
export interface ScanNdjsonOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ScanArrowOptions<Schema, Partitions>,
    TextOptions {}

/** The options of `scanCsv`. */
export interface ScanCsvOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ScanNdjsonOptions<Schema, Partitions>,
    CsvReadOptions {}

/** The options of `scanLines`. */
export type ScanLinesOptions<Partitions = PlainSchema> = Omit<
  ScanNdjsonOptions<never, Partitions>,
  'schema' | 'sampleSize'
>;

// Records, so that the compiler notices an option that is missing here.
export const SHARED: Record<keyof ScanArrowOptions, true> = {
  schema: true,
  partitions: true,
  fileColumn: true,
  read: true,
  s3: true,
  anonymous: true,
  tableLog: true,
  allowEmpty: true,
};
const PARQUET: Record<keyof ScanParquetOptions, true> = {
  ...SHARED,
  defaults: true,
  fieldIds: true,
  rowIndexColumn: true,
  decryption: true,
};
const TEXT: Record<keyof ScanNdjsonOptions, true> = {
  ...SHARED,
  encoding: true,
  sampleSize: true,
  maxRowSize: true,
  onInvalid: true,
  maxInvalid: true,
};

export function parquetSource(files: ByteInput, given?: ScanParquetOptions<unknown, unknown>): TableSource {
  const options = tableOptions('scanParquet', given, Object.keys(PARQUET));
  const decryption = given?.decryption === undefined ? undefined : new Decryption(given.decryption);
  return { format: 'parquet', files, options: { ...options, decryption, onlyDeclared: options.schema !== undefined } };
}

export function csvSource(files: ByteInput, given: ScanCsvOptions<unknown, unknown> = {}): TableSource {
  const options = tableOptions('scanCsv', given, [...Object.keys(TEXT), ...CSV_READ_OPTIONS]);
  return { format: 'csv', files, options: { ...checkCsvReadOptions(given), ...options, ...checkTextOptions(given) } };
}

export function ndjsonSource(files: ByteInput, given: ScanNdjsonOptions<unknown, unknown> = {}): TableSource {
  const options = tableOptions('scanNdjson', given, Object.keys(TEXT));
  return { format: 'ndjson', files, options: { ...options, ...checkTextOptions(given) } };
}

export function linesSource(files: ByteInput, given: ScanLinesOptions<unknown> = {}): TableSource {
  const known = Object.keys(TEXT).filter((name) => name !== 'schema' && name !== 'sampleSize');
  const options = tableOptions('scanLines', given, known, LINES_SCHEMA);
  // The sample serves only to estimate the number of lines.
  return { format: 'lines', files, options: { ...options, ...checkTextOptions({ ...given, sampleSize: 1 }) } };
}

export function arrowSource(files: ByteInput, given?: ScanArrowOptions<unknown, unknown>): TableSource {
  return { format: 'arrow', files, options: tableOptions('scanArrow', given, Object.keys(SHARED)) };
}

/** Checks the options that the table layer reads. `known` names all that the caller takes. A format may fix the schema. */
export function tableOptions(
  caller: string,
  given: ScanParquetOptions<unknown, unknown> = {},
  known: readonly string[],
  fixedSchema?: TableOptions['schema'],
): TableOptions {
  checkOptions(caller, given, known);
  const { s3, anonymous, tableLog, allowEmpty } = given;
  checkValues(given, { allowEmpty: FLAG });
  checkTableLog(caller, tableLog);
  const options = {
    s3,
    anonymous,
    tableLog,
    allowEmpty,
    schema: declaredSchema(given.schema) ?? fixedSchema,
    // An Arrow schema gives none.
    givesRowType: isPlainObject(given.schema),
    partitions: parsePartitions(caller, given.partitions),
    defaults: parseDefaults(caller, given.defaults),
    fieldIds: parseFieldIds(caller, given.fieldIds),
    fileColumn: parseColumnName(caller, 'fileColumn', given.fileColumn),
    rowIndexColumn: parseColumnName(caller, 'rowIndexColumn', given.rowIndexColumn),
    read: checkReadOptions(given.read),
  };
  if (allowEmpty && !options.schema)
    throw invalidPlan(`${caller}() needs a schema with allowEmpty, since without a file nothing shows the columns.`);
  checkSchemaOptions(options);
  return options;
}
