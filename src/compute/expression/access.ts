import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { childFields, type DataType, type TypeOf } from '../../types/data-type.js';
import { both } from '../column/bitmap.js';
import { bitmapBytes, type Column, makeColumn, withValidity } from '../column/column.js';
import type { Datum } from '../column/operand.js';
import { trimList } from '../column/take.js';
import { pickAt, takePicks } from '../elementwise/items.js';
import { pickEqual } from '../functions/nested/lists.js';
import { variantsOf } from '../variant/spans.js';
import { variantItem, variantSize } from './variant-access.js';

/** A field of each struct, and null where that is null. */
export function fieldOf(arena: Arena, column: Column, type: DataType, name: string): Column {
  const field = column.children[childFields(type).findIndex((candidate) => candidate.name === name)]!;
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

/** Of several entries with one key, the last counts, as in a `Map`. */
function valueAt(arena: Arena, map: Column, type: TypeOf<'map'>, key: Datum): Column {
  const [keys, values] = map.children[0]!.children as [Column, Column];
  return takePicks(arena, values, type.value.type, pickEqual(arena, map, keys, type.key, key));
}
