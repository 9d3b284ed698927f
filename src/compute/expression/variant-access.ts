import type { Arena } from '../../memory/arena.js';
import { exactToFloat } from '../cast/cast.js';
import type { Column } from '../column/column.js';
import { type Datum, expand } from '../column/operand.js';
import { checkFault } from '../variant/faults.js';
import { countChildren } from '../variant/groups.js';
import { columnOf, variantsOf } from '../variant/spans.js';

/** Each object's field of a name, as a variant. It is null where there is no such field, or no object. */
export function variantField(arena: Arena, column: Column, name: string): Column {
  const variants = variantsOf(arena, column);
  const { length, metadata, values } = variants;
  const key = Buffer.from(name);
  checkFault(arena.kernels.findVariantFields(metadata, values, arena.copyOf(key), key.length, length));
  return columnOf(arena, variants);
}

/** Each array's item at an integer index, from 0 or, if negative, from the end. It is null where there is none. */
export function variantItem(arena: Arena, column: Column, indices: Datum): Column {
  const variants = variantsOf(arena, column);
  const { length, metadata, values } = variants;
  // As floats, integers of every width are exact as far as an array can reach, and out of reach beyond that.
  const places = exactToFloat(arena, expand(arena, indices, length), 0);
  checkFault(arena.kernels.findVariantItems(metadata, values, places.values, places.validity, length));
  return columnOf(arena, variants);
}

/** How many items each array has, or fields each object, as an `integer`. It is null for other values. */
export function variantSize(arena: Arena, column: Column): Column {
  return countChildren(arena, variantsOf(arena, column)).sizes;
}
