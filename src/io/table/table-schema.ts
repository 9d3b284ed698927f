import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import { toLiteral } from '../../plan/literals/literals.js';
import { typeLiteral } from '../../plan/typing/literal-types.js';
import { type DataType, type Field, INTEGER, type Schema } from '../../types/data-type.js';
import type { OpenFile } from '../parquet/metadata/footer.js';
import type { NumberedFile } from '../parquet/metadata/footers.js';
import { calendarSettler } from '../parquet/metadata/legacy-leaves.js';
import { type FileColumn, type FileNode, type FileSchema, fieldOf } from '../parquet/metadata/schema.js';
import { absentOrigin, type Origin, originOf } from '../parquet/table/origins.js';
import { type MatchOptions, NamedMembers } from './members.js';
import { findField, type PathColumns } from './path-columns.js';
import type { SchemaOptions } from './schema-options.js';
import { SchemaUnion } from './schema-union.js';

/** Enough of a file's columns to spot a misspelling among them. */
const COLUMNS_SHOWN = 30;

function readable(column: FileColumn): FileNode {
  if ('type' in column) return column;
  throw column.error;
}

function inFile<Result>({ file }: OpenFile, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw locate(error, quote(file.name));
  }
}

/** A table's columns, and where each of its files has them. */
export class TableSchema {
  readonly fields: Schema;
  readonly #members: NamedMembers;
  readonly #finders = new WeakMap<FileSchema, (name: string) => FileColumn | undefined>();
  readonly #paths: PathColumns;
  readonly #rowIndexColumn: string | undefined;

  /** The declared columns, then the declared keys that are not among them. */
  static declared(schema: Schema, paths: PathColumns, options: SchemaOptions): TableSchema {
    const names = new Set(schema.map(({ name }) => name));
    return new TableSchema([...schema, ...paths.keys.filter(({ name }) => !names.has(name))], paths, options);
  }

  /** The union of the files' columns, then the keys and the columns with defaults that are not among them. */
  static async infer(files: AsyncIterable<OpenFile>, paths: PathColumns, options: SchemaOptions): Promise<TableSchema> {
    const union = new SchemaUnion(options.fieldIds);
    let previous: FileSchema | undefined;
    for await (const open of files) {
      if (open.metadata.schema === previous) continue;
      previous = open.metadata.schema;
      const columns = inFile(open, () => open.metadata.schema.columns.map((column) => fieldOf(readable(column))));
      union.add(open.file.name, columns);
    }
    const fields = withDefaults(withKeys(union.finish(), paths), options.defaults);
    for (const option of ['fileColumn', 'rowIndexColumn'] as const) {
      const clash = fields.find(({ name }) => name === options[option]);
      if (!clash) continue;
      throw new SpillwayError(
        'SCHEMA_MISMATCH',
        `The table has a column ${quote(clash.name)} already. Choose another name for ${option}.`,
      );
    }
    return new TableSchema(fields, paths, options);
  }

  private constructor(fields: Schema, paths: PathColumns, options: SchemaOptions) {
    const { fileColumn, rowIndexColumn } = options;
    const added: Field[] = [];
    if (fileColumn !== undefined) added.push(paths.constants.get(fileColumn)!.field);
    if (rowIndexColumn !== undefined) added.push({ name: rowIndexColumn, type: INTEGER, nullable: false });
    this.fields = [...fields, ...added.filter(({ name }) => !fields.some((field) => field.name === name))];
    this.#members = new NamedMembers(fields, options);
    this.#paths = paths;
    this.#rowIndexColumn = rowIndexColumn;
  }

  /** How to read each of some fields from a file. A struct among them may have only some of its own fields. */
  originsOf(open: NumberedFile, fields: Schema): Origin[] {
    if (fields.length === 0) return [];
    const members = this.#members;
    const find = this.#finder(open);
    const settle = calendarSettler(open.metadata);
    return inFile(open, () =>
      fields.map((field): Origin => {
        const { name } = field;
        if (name === this.#rowIndexColumn) return { kind: 'row index', slot: field };
        const value = this.#paths.constants.get(name)?.valueAt(open.index);
        if (value !== undefined) return { kind: 'constant', slot: field, value };
        const column = find(name);
        if (column) return originOf(readable(column), field, name, { members: members.inside(name), settle });
        const shared = this.#paths.fallbackOf(field);
        return absentOrigin(field, name, shared === undefined ? members.defaultOf(name) : shared);
      }),
    );
  }

  /** Checks declared columns against as many files as it takes to see each that must be stored: usually one. */
  async check(files: AsyncIterable<NumberedFile>): Promise<void> {
    const keys = new Set(this.#paths.keys.map(({ name }) => name));
    const mustBeStored = ({ name }: Field): boolean =>
      !keys.has(name) &&
      !this.#paths.constants.has(name) &&
      name !== this.#rowIndexColumn &&
      this.#members.defaultOf(name) === undefined;
    let unseen = this.fields;
    let example: string | undefined;
    for await (const open of files) {
      const { columns } = open.metadata.schema;
      const shown = columns.slice(0, COLUMNS_SHOWN).map(({ name }) => quote(name));
      example ??= `${quote(open.file.name)} has ${shown.join(', ')}.`;
      const find = this.#finder(open);
      const present = new Set(inFile(open, () => unseen.filter(({ name }) => find(name))));
      this.originsOf(open, [...present]);
      unseen = unseen.filter((field) => !present.has(field) && mustBeStored(field));
      if (unseen.length === 0) return;
    }
    throw new SpillwayError(
      'SCHEMA_MISMATCH',
      `The schema names a column ${quote(unseen[0]!.name)} that no file has. ${example}`,
    );
  }

  #finder({ metadata: { schema } }: OpenFile): (name: string) => FileColumn | undefined {
    const find = this.#finders.get(schema) ?? this.#members.among(schema.columns);
    this.#finders.set(schema, find);
    return find;
  }
}

/** A key that is also a column of the files stands in that column's place. */
function withKeys(columns: Schema, paths: PathColumns): Schema {
  const fields = [...columns];
  for (const key of paths.keys) {
    const column = findField(columns, key.name);
    if (!column) fields.push(key);
    else if (paths.constants.has(key.name)) fields[columns.indexOf(column)] = key;
  }
  return fields;
}

/** A column that has a default exists, and under that spelling, whichever files pruning has left. */
function withDefaults(columns: Schema, defaults: MatchOptions['defaults']): Schema {
  const fields = [...columns];
  for (const [name, value] of defaults) {
    const column = findField(columns, name);
    const ownType = (): DataType => typeLiteral(toLiteral(value)).type;
    if (column && (column.name === name || !defaults.has(column.name))) {
      fields[columns.indexOf(column)] = {
        ...column,
        name,
        type: column.type.kind === 'null' ? ownType() : column.type,
      };
    } else if (!name.includes('.')) fields.push({ name, type: ownType(), nullable: true });
  }
  return fields;
}
