import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, isNested, type TypeOf } from '../../types/data-type.js';
import { both } from '../column/bitmap.js';
import { bitmapBytes, type Column, makeColumn, makeEncoded, withValidity } from '../column/column.js';
import { bothValid, type Datum } from '../column/operand.js';
import { take, trimList } from '../column/take.js';
import { compare } from '../elementwise/compare.js';
import { pickAt, pickLast, takePicks } from '../elementwise/items.js';
import { comparable } from '../keys/sort-keys.js';
import { variantsOf } from '../variant/spans.js';
import { variantField, variantItem, variantSize } from './variant-access.js';

/** A field of each struct or variant, and null where that is null. */
export function fieldOf(arena: Arena, column: Column, type: DataType, name: string): Column {
  if (type.kind !== 'struct') return variantField(arena, column, name);
  const field = column.children[type.fields.findIndex((candidate) => candidate.name === name)]!;
  return withValidity(field, both(arena, field.validity, column.validity, column.length));
}

/** The item of each list or variant at an index, or the value of each map at a key. */
export function itemOf(arena: Arena, column: Column, type: DataType, key: Datum): Column {
  if (type.kind === 'map') return valueAt(arena, trimList(arena, column), type, key);
  if (type.kind === 'list') return takePicks(arena, column.children[0]!, type.item.type, pickAt(arena, column, key));
  return variantItem(arena, column, key);
}

/** The number of items in each list, map or variant. */
export function sizeOf(arena: Arena, column: Column, type: DataType): Column {
  if (type.kind === 'variant') return variantSize(arena, column);
  const { length, validity, offsets } = column;
  const sizes = arena.allocate(8 * length);
  arena.kernels.listSizes(sizes, offsets, length);
  return makeColumn(StorageType.I64, length, validity, sizes);
}

/** Makes each variant that holds null a null row. Rows cannot tell the two apart, so tests for null must not. */
export function withHeldNulls(arena: Arena, column: Datum, type: DataType): Datum {
  if (type.kind !== 'variant') return column;
  const validity = arena.allocate(bitmapBytes(column.length));
  arena.kernels.markPresentVariants(validity, variantsOf(arena, column).values, column.length);
  return withValidity(column, validity);
}

/** Compares the keys of all entries at once. Of several entries with one key, the last counts, as in a `Map`. */
function valueAt(arena: Arena, map: Column, type: TypeOf<'map'>, key: Datum): Column {
  const [keys, values] = map.children[0]!.children as [Column, Column];
  const flat = (column: Column) => (isNested(type.key) ? comparable(arena, column, type.key) : column);
  const sought = key.constant ? key : repeatForEntries(arena, withValidity(flat(key), 0), map);
  const matches = compare(arena, 'eq', flat(keys), sought, keys.length).values;
  const searched = withValidity(map, bothValid(arena, map, key, map.length));
  return takePicks(arena, values, type.value.type, pickLast(arena, searched, matches));
}

/** Each row's value, once for each entry of that row's map. Byte strings are repeated by code. */
function repeatForEntries(arena: Arena, column: Column, map: Column): Column {
  const count = map.children[0]!.length;
  const rows = arena.allocate(4 * count);
  arena.kernels.listOwners(rows, map.offsets, map.length);
  return column.offsets === 0 ? take(arena, column, { rows, count }) : makeEncoded(count, 0, rows, column);
}
