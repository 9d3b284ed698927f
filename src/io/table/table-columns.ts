import type { Batch, Column } from '../../compute/column/column.js';
import { repeatScalar } from '../../compute/column/operand.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { markUndeclared } from '../../plan/binder/columns/undeclared-columns.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { type Field, namesOf, type Schema } from '../../types/data-type.js';
import { findPartitionKeys } from '../store/hive.js';
import type { FilePath, Files } from '../store/store.js';
import { pruneBeforeBinding } from './file-pruning.js';
import { findField, PathColumns } from './path-columns.js';

/** The columns that the caller has said something about. */
export interface DeclaredColumns {
  /** Any number of the columns. */
  readonly schema: Schema;
  readonly partitions: Schema | false;
  readonly fileColumn: string | undefined;
  /** Whether the caller's row type has these columns and no others. */
  readonly givesRowType?: boolean;
}

/** The columns to read from one file, and the way to add those that its path gives. */
export interface FileReading {
  readonly stored: Schema;
  complete(arena: Arena, batch: Batch): Batch;
}

/** Joins the columns of paths to those of files that are read one after another: text and Arrow IPC. */
export class TableColumns {
  /** The columns whose types the caller gave, or the folders did. */
  readonly declared: Schema;
  /** Those of them that come from folders, and so need not be in the files. */
  readonly optional: ReadonlySet<string>;
  readonly #files: Files<FilePath>;
  readonly #options: DeclaredColumns;
  readonly #paths: PathColumns;
  /** The columns that the files themselves have. */
  #stored: ReadonlySet<string> = new Set();

  /** A stream has no files. */
  static async of(files: Files<FilePath>, options: DeclaredColumns): Promise<TableColumns> {
    const pathOptions = {
      schema: undefined,
      partitions: await typedKeys(files, options),
      fileColumn: options.fileColumn,
    };
    return new TableColumns(files, await PathColumns.of(files, pathOptions), options);
  }

  private constructor(files: Files<FilePath>, paths: PathColumns, options: DeclaredColumns) {
    const { schema, fileColumn } = options;
    this.#files = files;
    this.#options = options;
    this.#paths = paths;
    const { keys, constants } = this.#paths;
    checkFileColumn(keys, fileColumn);
    const inFolders = keys.filter(({ name }) => constants.has(name) && !findField(schema, name));
    this.declared = [...schema.filter(({ name }) => name !== fileColumn), ...inFolders];
    this.optional = namesOf(this.declared.filter(({ name }) => findField(keys, name)));
  }

  /** The files to open. If the filters rule out all of them, one is opened all the same, for its columns. */
  async choose(account: Account, { filters }: Demand): Promise<{ files: readonly number[]; isEmpty: boolean }> {
    if (this.#files.length === 0) return { files: [0], isEmpty: false };
    const kept = await pruneBeforeBinding(account, this.#files.length, this.#paths.constants, filters);
    return kept.length > 0 ? { files: kept, isEmpty: false } : { files: [this.#files.length - 1], isEmpty: true };
  }

  /** Whether the steps use a column whose type only the files can give. */
  needsInference({ named, others }: Demand): boolean {
    const known = namesOf(this.declared);
    return others || [...named].some((name) => !known.has(name) && !this.#paths.constants.has(name));
  }

  /** The table's schema: the files' columns, and then those that only their paths give. */
  combine(stored: Schema): Schema {
    const { keys, constants } = this.#paths;
    const { schema, partitions, fileColumn, givesRowType } = this.#options;
    this.#stored = namesOf(stored);
    checkFileColumn(stored, fileColumn);
    const added = fileColumn === undefined ? [] : [constants.get(fileColumn)!.field];
    const unstored = keys.filter(({ name }) => !findField(stored, name));
    const all = [...stored, ...unstored.map((key) => findField(schema, key.name) ?? key), ...added];
    if (!givesRowType) return all;
    const declared = namesOf([...schema, ...(partitions || []), ...added]);
    return markUndeclared(all, namesOf(all.filter(({ name }) => !declared.has(name))));
  }

  /** How to get `fields` from a file. Call `combine` first. */
  reading(fields: Schema, file: number): FileReading {
    const constants = fields.map((field) => this.#constantOf(field, file));
    return {
      stored: fields.filter((_, index) => constants[index] === undefined),
      complete(arena, { length, columns }) {
        let next = 0;
        const columnOf = (value: Scalar | undefined, index: number): Column =>
          value === undefined ? columns[next++]! : repeatScalar(arena, fields[index]!.type, value, length);
        return { length, columns: constants.map(columnOf) };
      },
    };
  }

  /** A column's value in all of a file's rows, or undefined if it is to be read from the file. */
  #constantOf(field: Field, file: number): Scalar | undefined {
    const value = this.#paths.constants.get(field.name)?.valueAt(file);
    if (value !== undefined || this.#stored.has(field.name)) return value;
    const fallback = this.#paths.fallbackOf(field) ?? null;
    if (fallback !== null || field.nullable) return fallback;
    throw new SpillwayError(
      'SCHEMA_MISMATCH',
      `${quote(this.#files.at(file)!.name)} has no value for ${quote(field.name)}, which is declared not null.`,
    );
  }
}

/** The keys that have a type in either option. One that all paths share may also be a column, which then comes first. */
async function typedKeys(files: Files<FilePath>, { schema, partitions }: DeclaredColumns): Promise<Schema | false> {
  if (files.length === 0 || !partitions) return false;
  if (schema.length === 0) return partitions;
  const inSchema = (await findPartitionKeys(files, [])).flatMap(({ name, shared }) =>
    shared || findField(partitions, name) ? [] : (findField(schema, name) ?? []),
  );
  return [...partitions, ...inSchema];
}

function checkFileColumn(fields: Schema, fileColumn: string | undefined): void {
  if (!fields.some(({ name }) => name === fileColumn)) return;
  const message = `The files have a column ${quote(fileColumn!)} of their own. Choose another name for fileColumn.`;
  throw new SpillwayError('SCHEMA_MISMATCH', message);
}
