import type { Batch, Column } from '../../compute/column/column.js';
import { compactList, maskedFields, nullRows } from '../../compute/column/nulls.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { formatColumn } from '../../compute/text/format.js';
import { locating } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import type { DataType, Schema, TypeOf } from '../../types/data-type.js';
import { objectMaker, type Row } from './objects.js';
import { type RowOptions, valuesOf } from './values.js';

export type { Row };

type RowReader = (arena: Arena, batch: Batch) => Row[];
/** The JavaScript value of each row, or null. The list may view the heap, and so is good until the arena is reset. */
type ValueReader = (arena: Arena, column: Column) => ArrayLike<unknown>;

/** The types whose values are objects, which a `Map` tells apart even when they are equal. */
const OBJECT_KINDS = new Set<DataType['kind']>(['binary', 'date', 'timestamp', 'interval', 'list', 'map', 'struct']);

/**
 * Turns batches into plain objects that refer neither to the heap nor to each other. `noun` is what an error calls
 * their properties.
 */
export function rowReader(fields: Schema, options: RowOptions = {}, noun = 'Column'): RowReader {
  const makeObjects = objectMaker(fields);
  const readers = fields.map(({ type }) => valueReader(type, options));
  return (arena, { length, columns }) =>
    makeObjects(length, (index) => locating(noun, fields[index]!.name, () => readers[index]!(arena, columns[index]!)));
}

function valueReader(type: DataType, options: RowOptions): ValueReader {
  const read = readerIgnoringNulls(type, options);
  return (arena, column) => {
    const values = read(arena, column);
    if (column.validity === 0) return values;
    const nullable = Array.isArray(values) ? values : copyOf(values, 0, column.length);
    for (const row of nullRows(arena, column)) nullable[row] = null;
    return nullable;
  };
}

function readerIgnoringNulls(type: DataType, options: RowOptions): ValueReader {
  switch (type.kind) {
    case 'list':
      return listReader(type, options);
    case 'map':
      return mapReader(type, options);
    case 'struct': {
      const read = rowReader(type.fields, options, 'Field');
      return (arena, column) => read(arena, { length: column.length, columns: maskedFields(arena, column) });
    }
    default:
      return (arena, column) => valuesOf(arena, column, type, options);
  }
}

function listReader({ item }: TypeOf<'list'>, options: RowOptions): ValueReader {
  const readItems = valueReader(item.type, options);
  return (arena, column) => {
    const { length, offsets, children } = compactList(arena, column);
    const items = readItems(arena, children[0]!);
    const ends = arena.heap.view(Uint32Array, offsets, length + 1);
    const lists = new Array<unknown[]>(length);
    for (let row = 0; row < length; row++) lists[row] = copyOf(items, ends[row]!, ends[row + 1]!);
    return lists;
  };
}

function mapReader({ key, value }: TypeOf<'map'>, options: RowOptions): ValueReader {
  const readKeys = valueReader(key, options);
  const readValues = valueReader(value.type, options);
  return (arena, column) => {
    const { length, offsets, children } = compactList(arena, column);
    const [keyColumn, valueColumn] = children[0]!.children as [Column, Column];
    const entries = { keys: readKeys(arena, keyColumn), values: readValues(arena, valueColumn) };
    const texts = OBJECT_KINDS.has(key.kind) && decodeStrings(arena, formatColumn(arena, keyColumn, key));
    const ends = arena.heap.view(Uint32Array, offsets, length + 1);
    const maps = new Array<Map<unknown, unknown>>(length);
    for (let row = 0; row < length; row++) {
      const [start, end] = [ends[row]!, ends[row + 1]!];
      maps[row] = texts ? mapByText(entries, start, end, texts) : mapOf(entries, start, end);
    }
    return maps;
  };
}

function copyOf(values: ArrayLike<unknown>, start: number, end: number): unknown[] {
  const copy = new Array<unknown>(end - start);
  for (let index = start; index < end; index++) copy[index - start] = values[index];
  return copy;
}

/** The entries of all the maps in a column, end to end. */
type Entries = Readonly<Record<'keys' | 'values', ArrayLike<unknown>>>;

function mapOf({ keys, values }: Entries, start: number, end: number): Map<unknown, unknown> {
  const map = new Map<unknown, unknown>();
  for (let entry = start; entry < end; entry++) map.set(keys[entry], values[entry]);
  return map;
}

/** As `mapOf`, where keys with the same text are the same key. */
function mapByText({ keys, values }: Entries, start: number, end: number, texts: string[]): Map<unknown, unknown> {
  const entries = new Map<string, [key: unknown, value: unknown]>();
  for (let entry = start; entry < end; entry++) entries.set(texts[entry]!, [keys[entry], values[entry]]);
  return new Map(entries.values());
}
