import type { Arena } from '../../memory/arena.js';
import { exactToFloat } from '../cast/cast.js';
import type { Column } from '../column/column.js';
import { type Datum, expand } from '../column/operand.js';
import { checkFault } from '../variant/faults.js';
import { countChildren } from '../variant/groups.js';
import { columnOf, SPAN_BYTES, type Variants, variantsOf } from '../variant/spans.js';

/** Each object's field of a name. It is null where there is no such field, or no object. */
export function variantFields(arena: Arena, variants: Variants, name: string): Variants {
  const { length } = variants;
  // The kernel replaces the spans that it is given, and other fields may be taken from the same variants.
  const [metadata, values] = [arena.allocate(SPAN_BYTES * length), arena.allocate(SPAN_BYTES * length)];
  arena.kernels.copy(metadata, variants.metadata, SPAN_BYTES * length);
  arena.kernels.copy(values, variants.values, SPAN_BYTES * length);
  const key = Buffer.from(name);
  checkFault(arena.kernels.findVariantFields(metadata, values, arena.copyOf(key), key.length, length));
  return { length, metadata, values };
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
