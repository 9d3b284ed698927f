// What `scanCsv`, `scanNdjson` and `scanArrow` are told about columns, and the row type that follows.

import { isPlainObject } from '../../errors/messages.js';
import { declaredSchema } from '../../io/arrow/declared-schema.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { isByteStream } from '../../io/fetch/byte-stream.js';
import type { LocationOptions } from '../../io/store/open/locations.js';
import { checkSchemaOptions } from '../../io/table/schema-options.js';
import type { DeclaredColumns } from '../../io/table/table-columns.js';
import { checkOptions } from '../arguments.js';
import type { CheckedSchema } from '../typing/schema-types.js';
import { checkLocation, type TableRow } from './sources.js';
import { checkTableLog, parseColumnName, parsePartitions } from './table-options.js';

export interface ColumnOptions<Schema, Partitions> {
  /** The types of some or all of the columns. The others get theirs from the data. */
  readonly schema?: Schema;
  /** The types of the keys in Hive folders, as for `scanParquet`. With `false`, folders give no columns. */
  readonly partitions?: Partitions | false;
  /** Adds a column of this name, with the path or URL of each row's file. */
  readonly fileColumn?: string;
}

/** The options that a row type comes from. */
export interface Declaring<Schema, Partitions, File> {
  readonly schema: CheckedSchema<Schema>;
  readonly partitions?: CheckedSchema<Partitions> | false;
  readonly fileColumn?: File;
}

export type KeyTypes = Readonly<Record<string, string>> | false;
export type DeclaredRow<Schema, Partitions, File extends string> = TableRow<
  Schema,
  Partitions extends false ? unknown : Partitions,
  File,
  never
>;

/** Checks a scan's arguments, of which `known` names all the options. */
export function checkScan(
  caller: string,
  input: ByteInput,
  options: ColumnOptions<unknown, unknown> & LocationOptions,
  known: readonly string[],
): DeclaredColumns {
  if (!isByteStream(input)) checkLocation(caller, input);
  checkOptions(caller, options, known);
  const columns = {
    schema: declaredSchema(options.schema) ?? [],
    partitions: parsePartitions(caller, options.partitions),
    fileColumn: parseColumnName(caller, 'fileColumn', options.fileColumn),
    // An Arrow schema gives none.
    givesRowType: isPlainObject(options.schema),
  };
  checkSchemaOptions({ ...columns, rowIndexColumn: undefined, defaults: new Map(), fieldIds: undefined });
  checkTableLog(caller, options.tableLog);
  return columns;
}
