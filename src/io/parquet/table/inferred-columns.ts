import { locate, quote, type SpillwayError } from '../../../errors/spillway-error.js';
import {
  childFields,
  type DataType,
  type Field,
  isNested,
  type Schema,
  withChildren,
} from '../../../types/data-type.js';
import { findType } from '../../../types/nested-types.js';
import { faultOf, isUnreadable, unreadable } from '../../../types/unreadable.js';
import { hasFields, pathOf } from '../../table/members.js';
import { SchemaUnion, type TypeInFiles } from '../../table/schema-union.js';
import type { Table } from '../../table/table.js';
import { readsColumn } from '../../table/table-schema.js';
import type { OpenFile } from '../metadata/footer.js';
import { type FileNode, type FileSchema, fieldOf } from '../metadata/schema.js';
import { isAllNull } from './all-null.js';

/**
 * The union of the columns of some files. Where a column that the run may read has several types, files are opened
 * again with `reopen`, until each of those types has shown a value or has turned out to have only nulls.
 */
export async function inferColumns(
  table: Table,
  files: AsyncIterable<OpenFile>,
  reopen: (indices: Iterable<number>) => AsyncIterable<OpenFile>,
): Promise<Schema> {
  const union = new SchemaUnion(table.options.fieldIds);
  /** The files of each schema that was added. */
  const filesBySchema: number[][] = [];
  let previous: FileSchema | undefined;
  for await (const open of files) {
    if (open.metadata.schema !== previous) {
      union.add(open.file.name, columnsOf(open));
      filesBySchema.push([]);
    }
    previous = open.metadata.schema;
    filesBySchema.at(-1)!.push(open.index);
  }

  const allNull = new Set(union.differing(readsColumn(table)));
  for await (const open of reopen(filesWith(allNull, filesBySchema))) {
    for (const [stored, [column, ...inner]] of union.typesIn(columnsOf(open))) {
      if (!allNull.has(stored)) continue;
      const root = open.metadata.schema.columns[column!]!;
      const node = 'type' in root && inner.reduce((outer: FileNode, position) => outer.children[position]!, root);
      if (!node || !(await isAllNull(table.fetcher, open, node))) allNull.delete(stored);
    }
  }
  return union.finish(allNull);
}

/** The files that may have one of the types, which become fewer meanwhile. */
function* filesWith(types: ReadonlySet<TypeInFiles>, filesBySchema: readonly number[][]): Generator<number> {
  for (const [number, files] of filesBySchema.entries()) {
    for (const file of files) {
      if (![...types].some(({ first, last }) => first <= number && number <= last)) break;
      yield file;
    }
  }
}

/** A file's columns. Those that cannot be read say which file and column they are. */
function columnsOf({ file, metadata }: OpenFile): Schema {
  const fileName = quote(file.name);
  return metadata.schema.columns.map((column): Field => {
    if ('type' in column && !findType(column.type, isUnreadable)) return fieldOf(column);
    if ('type' in column) return { ...fieldOf(column), type: located(column.type, fileName, column.name) };
    const { error, ...named } = column;
    return { ...named, type: unreadable(locate(error, fileName) as SpillwayError), nullable: true };
  });
}

function located(type: DataType, fileName: string, path: string, outer?: DataType): DataType {
  if (isUnreadable(type))
    return unreadable(locate(faultOf(type), `${fileName}: column ${quote(path)}`) as SpillwayError);
  if (!isNested(type)) return type;
  const children = childFields(type).map((child) => ({
    ...child,
    type: located(child.type, fileName, pathOf(path, child.name, hasFields(type, outer)), type),
  }));
  return withChildren(type.kind, children);
}
