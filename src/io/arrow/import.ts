import * as arrow from 'apache-arrow';
import type { BatchLimits } from '../../compute/column/batch-limits.js';
import { countBits } from '../../compute/column/bitmap.js';
import { type Batch, bytesOf, type Column, makeStruct, storageOf, withValidity } from '../../compute/column/column.js';
import { nullColumn } from '../../compute/column/operand.js';
import { joinVariant } from '../../compute/variant/parts.js';
import { schemaMismatch } from '../../errors/messages.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, type Field, isNested, type Schema, type Slot } from '../../types/data-type.js';
import { copyValidity, type ForeignRows, hasValues } from './buffers.js';
import { importDictionary, measureDictionary, partsOf } from './import-dictionary.js';
import { importLists, measureLists } from './import-lists.js';
import { importPlain } from './import-plain.js';
import { measureStrings } from './import-strings.js';
import { VARIANT_STORAGE } from './layout.js';
import { type MemberOwner, mapFields, mapMembers } from './members.js';

/** What is read of a record batch. */
export interface ForeignBatch extends Pick<arrow.RecordBatch, 'data' | 'numRows'> {
  readonly schema: Pick<arrow.Schema, 'fields'>;
}

/**
 * Copies `count` rows of a foreign batch into the heap, from row `start` on. Only the columns of `schema` are read, by
 * name, and likewise the fields of its structs. Kernels trust the columns that they are given, so everything is checked
 * here.
 */
export function importBatch(
  arena: Arena,
  recordBatch: ForeignBatch,
  schema: Schema,
  start: number,
  count: number,
): Batch {
  const columns = mapMembers(rowsOf(recordBatch, start, count), schema, (run, field) => importSlot(arena, run, field));
  return { length: count, columns };
}

/** How many rows from `start` on `importBatch` can take within the limits. It is at least one, while any are left. */
export function rowsWithin(recordBatch: ForeignBatch, schema: Schema, start: number, limits: BatchLimits): number {
  let count = Math.min(limits.rows, recordBatch.numRows - start);
  while (count > 1) {
    const bytes = sum(mapMembers(rowsOf(recordBatch, start, count), schema, measure));
    if (bytes <= limits.bytes) break;
    // Aiming a little low keeps the next try from just missing.
    count = Math.max(1, Math.floor((0.9 * count * limits.bytes) / bytes));
  }
  return count;
}

function rowsOf({ data, schema: { fields } }: ForeignBatch, start: number, count: number): MemberOwner {
  return { data, start, count, fields, noun: 'Column' };
}

function importSlot(arena: Arena, run: ForeignRows, { type, nullable }: Slot): Column {
  const column = importColumn(arena, run, type);
  const present = countBits(arena, column.validity, run.count);
  if (present === run.count) return withValidity(column, 0);
  if (nullable || present === countBits(arena, run.live ?? 0, run.count)) return column;
  throw schemaMismatch(
    'It is declared not null, but a batch has nulls in it. Declare the field nullable, unless it is the key of a map, which is never null.',
  );
}

/** Rows that are not live come out null. */
function importColumn(arena: Arena, run: ForeignRows, type: DataType): Column {
  if (type.kind === 'variant') return joinVariant(arena, importColumn(arena, run, VARIANT_STORAGE));
  if (arrow.DataType.isDictionary(run.data.type)) {
    return importDictionary(arena, run, type, (entries) => importColumn(arena, entries, type));
  }
  if (!isNested(type)) return importPlain(arena, run, type);
  if (!hasValues(run)) return nullColumn(arena, type, run.count);
  const validity = copyValidity(arena, run);
  const copy = (child: ForeignRows, field: Field): Column => importSlot(arena, child, field);
  if (type.kind !== 'struct') return importLists(arena, run, type, validity, copy);
  return makeStruct(run.count, validity, mapFields({ ...run, live: validity }, type, copy));
}

function measure(run: ForeignRows, { type }: Pick<Slot, 'type'>): number {
  if (type.kind === 'variant') return measure(run, { type: VARIANT_STORAGE });
  const encoded = arrow.DataType.isDictionary(run.data.type);
  if (storageOf(type) === StorageType.Bytes) return encoded ? measureDictionary(run) : measureStrings(run);
  if (!isNested(type) || !hasValues(run)) return bytesOf(storageOf(type), run.count);
  if (encoded) {
    // Each row is taken to name an entry of the average size.
    const entries = sum(partsOf(run.data).map((part) => measure(part, { type })));
    return (run.count * entries) / (run.data.dictionary?.length || 1);
  }
  return type.kind === 'struct' ? sum(mapFields(run, type, measure)) : measureLists(run, type, measure);
}

function sum(sizes: readonly number[]): number {
  return sizes.reduce((total, size) => total + size, 0);
}
