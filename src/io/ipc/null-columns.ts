// The first file fixes a table's types, but it says nothing by the type of a column or a field that has only nulls.
// Those take their types from the next files. This is only a sample: each value is checked as it is read.
import { SpillwayError } from '../../errors/spillway-error.js';
import {
  childFields,
  type DataType,
  findField,
  isNested,
  NULL,
  type Schema,
  withChildren,
} from '../../types/data-type.js';
import { findType } from '../../types/nested-types.js';
import { isUnreadable } from '../../types/unreadable.js';
import { canReadAs } from '../../types/widening.js';
import type { Table } from '../table/table.js';
import { type PlacedArray, placeArrays } from './body.js';
import { columnsOfFile } from './columns.js';
import { FileCursor } from './cursor.js';
import { openMessages } from './messages.js';

/** A column may be null everywhere, and the search for a value must not then read the whole table. */
const SAMPLED = { files: 64, batchesPerFile: 4 };

/** For some of the first file's columns, by name, a type that the first values that they have can be read as. */
export async function typesOfValues(table: Table, columns: Schema): Promise<Map<string, DataType>> {
  const seen = columns.map(() => NULL);
  const isSettled = (): boolean => !seen.some((type) => findType(type, ({ kind }) => kind === 'null'));
  for (const file of table.candidates.slice(0, SAMPLED.files)) {
    if (isSettled()) break;
    for await (const batch of batchTypes(table, file)) {
      for (const [at, { name }] of columns.entries())
        seen[at] = fillIn(seen[at]!, findField(batch, name)?.type ?? NULL);
      if (isSettled()) break;
    }
  }
  return new Map(columns.map(({ name, type }, at) => [name, suiting(type, seen[at]!)]));
}

/** The columns of a file's first batches, with `null` as the type of each part that has no value there. */
async function* batchTypes({ files, fetcher }: Table, index: number): AsyncGenerator<Schema> {
  const file = files.at(index)!;
  const cursor = new FileCursor(file, fetcher);
  try {
    const { fields, rest } = await openMessages(cursor);
    const columns = columnsOfFile(
      file.name,
      fields.map(({ field }) => field),
    );
    let batches = 0;
    for await (const { kind, batch } of rest) {
      if (kind === 'rows') {
        const arrays = placeArrays(batch, fields);
        yield columns.map((column, at) => ({ ...column, type: withValues(column.type, arrays[at]) }));
        if (++batches === SAMPLED.batchesPerFile) return;
      }
      await cursor.moveTo(cursor.position + batch.bodyLength);
    }
  } catch (error) {
    // The scan reports a fault, after the rows before it.
    if (!(error instanceof SpillwayError)) throw error;
  } finally {
    await cursor.close();
  }
}

/** What lies inside a dictionary has no array in the batch, and is taken to have values. */
function withValues(type: DataType, array: PlacedArray | undefined, outer?: DataType): DataType {
  if (!array) return type;
  // A map's entries stay a struct of a key and a value, even where there are none.
  if (array.node.nullCount === array.node.length && outer?.kind !== 'map') return NULL;
  if (!isNested(type)) return type;
  const children = childFields(type).map((child, at) => ({
    ...child,
    type: withValues(child.type, array.children[at], type),
  }));
  return withChildren(type.kind, children);
}

/** The nested type `own`, with what `combine` makes of each of its children and the one of that name in `other`. */
function combineChildren(
  own: DataType,
  other: DataType,
  combine: (own: DataType, other: DataType) => DataType,
): DataType {
  const others = new Map(childFields(other).map((child) => [child.name, child]));
  const children = childFields(own).map((child) => {
    const { type = NULL, nullable = false } = others.get(child.name) ?? {};
    const combined = combine(child.type, type);
    return { ...child, type: combined, nullable: child.nullable || (combined !== child.type && nullable) };
  });
  return withChildren(own.kind, children);
}

function fillIn(seen: DataType, next: DataType): DataType {
  if (seen.kind === 'null') return next;
  return isNested(seen) && seen.kind === next.kind ? combineChildren(seen, next, fillIn) : seen;
}

function suiting(first: DataType, seen: DataType): DataType {
  if (seen.kind === 'null') return first;
  if (isNested(first) && first.kind === seen.kind) return combineChildren(first, seen, suiting);
  return !isUnreadable(first) && !isUnreadable(seen) && canReadAs(seen, first) ? first : seen;
}
