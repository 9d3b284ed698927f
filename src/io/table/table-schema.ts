import type { Batch } from '../../compute/column/column.js';
import { schemaMismatch } from '../../errors/messages.js';
import { locate, quote } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { markUndeclared } from '../../plan/binder/columns/undeclared-columns.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { typeLiteral } from '../../plan/typing/literal-types.js';
import { type Field, findField, INTEGER, namesOf, type Schema } from '../../types/data-type.js';
import type { FilePath } from '../store/store.js';
import { completeBatch, type FileConstants, storedFields } from './file-constants.js';
import { absentValue, type MatchOptions, type Members, NamedMembers } from './members.js';
import type { Table } from './table.js';

/** What a run expects of its files' columns. */
export interface ExpectedColumns {
  /** The columns whose types the caller gave, or the folders did. */
  readonly declared: Schema;
  /** Those of them that come from folders, and so need not be in the files. */
  readonly optional: ReadonlySet<string>;
  /** Whether a column that turns up after the sample would be missed in the result. */
  readonly wantsAll: boolean;
}

/** The columns to read from one file, and the way to add those that have one value throughout it. */
export interface FileReading {
  readonly stored: Schema;
  readonly constants: FileConstants;
  complete(arena: Arena, batch: Batch): Batch;
}

export function expectedColumns({ listing, options, context }: Table): ExpectedColumns {
  const { keys, constants } = listing.paths;
  const { schema = [], fileColumn } = options;
  const inFolders = keys.filter(({ name }) => constants.has(name) && !findField(schema, name));
  const declared = [...schema.filter(({ name }) => name !== fileColumn), ...inFolders];
  const optional = namesOf(declared.filter(({ name }) => findField(keys, name)));
  return { declared, optional, wantsAll: context.demand.others };
}

/** Tells whether a run may read a column. It may not after all, but that is known only once its plan is optimised. */
export function readsColumn({ context: { demand } }: Table): (name: string) => boolean {
  const named = new Set([...demand.named].map((name) => name.toLowerCase()));
  return (name) => demand.others || named.has(name.toLowerCase());
}

/** Adds a file's name to the errors of some work. */
export function inFile<Result>({ name }: FilePath, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw locate(error, quote(name));
  }
}

/** A table's columns, and where each comes from in one of its files. */
export class TableSchema {
  /** The files' columns, then the keys and the columns with defaults that are not among them, then the added ones. */
  readonly fields: Schema;
  /** The files' columns, as they were given. */
  readonly stored: Schema;
  /** Finds the fields among a file's own. */
  readonly members: Members;
  readonly #table: Table;

  constructor(table: Table, stored: Schema) {
    const { options } = table;
    const { keys, constants } = table.listing.paths;
    const { schema = [], partitions, fileColumn, rowIndexColumn, onlyDeclared } = options;
    const withKeys = [...stored, ...keys.filter(({ name }) => !findField(stored, name))];
    const columns = onlyDeclared ? withKeys : withDefaults(withKeys, options.defaults);
    const names = namesOf(columns);
    for (const option of ['fileColumn', 'rowIndexColumn'] as const) {
      if (onlyDeclared || !names.has(options[option]!)) continue;
      const message = `The table has a column ${quote(options[option]!)} already. Choose another name for ${option}.`;
      throw schemaMismatch(message);
    }
    const added: Field[] = [];
    if (fileColumn !== undefined) added.push(constants.get(fileColumn)!.field);
    if (rowIndexColumn !== undefined) added.push({ name: rowIndexColumn, type: INTEGER, nullable: false });
    const all = [...columns, ...added.filter(({ name }) => !names.has(name))];
    const typed = namesOf([...schema, ...(partitions || []), ...added]);
    this.fields = options.givesRowType ? markUndeclared(all, namesOf(all.filter(({ name }) => !typed.has(name)))) : all;
    this.members = table.listing.log?.members ?? new NamedMembers(columns, options);
    this.stored = stored;
    this.#table = table;
  }

  /**
   * Where a file's rows get a field from. The first of these that there is decides: the file's path, the column that
   * `find` gives, a folder that all the paths share, the field's default, and null.
   */
  originOf<Stored>(
    field: Field,
    file: number,
    find: (name: string) => Stored | undefined,
  ): { readonly column: Stored } | { readonly value: Scalar } {
    const { paths } = this.#table.listing;
    const value = paths.constants.get(field.name)?.valueAt(file);
    if (value !== undefined) return { value };
    const column = find(field.name);
    if (column !== undefined) return { column };
    const shared = paths.fallbackOf(field);
    return {
      value: absentValue(
        field,
        field.name,
        shared === undefined ? this.members.defaultOf(field.name, field.type) : shared,
      ),
    };
  }

  /** As `originOf`, for a reader that gives whole batches of the columns that `find` finds. */
  reading(fields: Schema, file: number, find: (name: string) => unknown): FileReading {
    const origins = inFile(this.#table.files.at(file)!, () => fields.map((field) => this.originOf(field, file, find)));
    const constants = origins.flatMap((origin, place) => ('value' in origin ? [[place, origin.value] as const] : []));
    const complete = (arena: Arena, batch: Batch): Batch => completeBatch(arena, fields, constants, batch);
    return { stored: storedFields(fields, constants), constants, complete };
  }
}

/** A column that has a default exists, and under that spelling, whichever files pruning has left. */
function withDefaults(columns: Schema, defaults: MatchOptions['defaults']): Schema {
  const fields = [...columns];
  for (const [name, literal] of defaults) {
    const column = findField(columns, name);
    if (column && (column.name === name || !defaults.some(([other]) => other === column.name))) {
      const type = column.type.kind === 'null' ? typeLiteral(literal).type : column.type;
      fields[columns.indexOf(column)] = { ...column, name, type };
    } else if (!name.includes('.')) fields.push({ name, type: typeLiteral(literal).type, nullable: true });
  }
  return fields;
}
