import { locate, quote, SpillwayError } from '../../errors.js';
import { type Field, type Schema, typeName } from '../../plan/types.js';
import { widen } from '../../plan/widening.js';
import type { OpenFile } from './footer.js';
import { matchExactly, type Origin, originOf } from './origins.js';
import { type FileColumn, type FileNode, fieldOf } from './schema.js';

function mismatch(message: string): SpillwayError {
  return new SpillwayError('SCHEMA_MISMATCH', message);
}

function readable(column: FileColumn, { file }: OpenFile): FileNode {
  if ('type' in column) return column;
  throw locate(column.error, quote(file.name));
}

/** The file's column for each field, if it has one. */
export function matchColumns(open: OpenFile, fields: Schema): (FileNode | undefined)[] {
  const byName = new Map<string, FileColumn[]>();
  for (const column of open.metadata.schema.columns)
    byName.set(column.name, [...(byName.get(column.name) ?? []), column]);
  return fields.map(({ name }) => {
    const [column, twin] = byName.get(name) ?? [];
    if (twin) throw mismatch(`${quote(open.file.name)} has two columns named ${quote(name)}.`);
    return column && readable(column, open);
  });
}

/** How to read each field from a file. */
export function originsOf(open: OpenFile, fields: Schema): Origin[] {
  const nodes = matchColumns(open, fields);
  try {
    return fields.map((field, position) => originOf(nodes[position], field, field.name, matchExactly));
  } catch (error) {
    throw locate(error, quote(open.file.name));
  }
}

/** The union of the files' columns, in the order they first appear, each in a type that holds all its values. */
export async function unionSchema(files: AsyncIterable<OpenFile>): Promise<Schema> {
  const union = new Map<string, { field: Field; from: string; files: number }>();
  let count = 0;
  for await (const open of files) {
    count++;
    for (const column of open.metadata.schema.columns) {
      const field = fieldOf(readable(column, open));
      const known = union.get(field.name) ?? { field, from: open.file.name, files: 0 };
      const type = widen(known.field.type, field.type);
      if (!type) {
        throw mismatch(
          `Column ${quote(field.name)} is ${typeName(known.field.type)} in ${quote(known.from)} but ` +
            `${typeName(field.type)} in ${quote(open.file.name)}. Scan the files apart, or leave it out of the schema option.`,
        );
      }
      union.set(field.name, {
        field: { name: field.name, type, nullable: known.field.nullable || field.nullable },
        from: typeName(type) === typeName(known.field.type) ? known.from : open.file.name,
        files: known.files + 1,
      });
    }
  }
  return [...union.values()].map(({ field, files }) => ({ ...field, nullable: field.nullable || files < count }));
}

/** Checks a declared schema against as many files as it takes to see each of its columns: usually one. */
export async function checkDeclared(files: AsyncIterable<OpenFile>, declared: Schema): Promise<void> {
  let unseen = declared;
  let first: { name: string; columns: string[] } | undefined;
  for await (const open of files) {
    first ??= { name: open.file.name, columns: open.metadata.schema.columns.map(({ name }) => name) };
    const matches = matchColumns(open, unseen);
    originsOf(
      open,
      unseen.filter((_, position) => matches[position]),
    );
    unseen = unseen.filter((_, position) => !matches[position]);
    if (unseen.length === 0) return;
  }
  throw mismatch(
    `The schema names a column ${quote(unseen[0]!.name)} that no file has. ` +
      `${quote(first!.name)} has ${first!.columns.slice(0, 30).map(quote).join(', ')}.`,
  );
}
