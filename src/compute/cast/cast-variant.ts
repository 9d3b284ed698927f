import { Lane } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { canCast } from '../../types/casts.js';
import { BOOL, type DataType } from '../../types/data-type.js';
import { filledBits } from '../column/bitmap.js';
import { type Column, makeColumn, withValidity } from '../column/column.js';
import { type Checked, expand, nullColumn } from '../column/operand.js';
import { variantToJson } from '../text/variant-json.js';
import { checkFault } from '../variant/faults.js';
import { countChildren, type Group, groupByType, ungroup } from '../variant/groups.js';
import { columnOf, variantsOf } from '../variant/spans.js';
import { cast, exactToFloat } from './cast.js';

/** Each object's field of a name, as a variant. It is null where there is no such field, or no object. */
export function variantField(arena: Arena, column: Column, name: string): Column {
  const variants = variantsOf(arena, column);
  const { length, metadata, values } = variants;
  const key = Buffer.from(name);
  checkFault(arena.kernels.findVariantFields(metadata, values, arena.copyOf(key), key.length, length));
  return columnOf(arena, variants);
}

/** Each array's item at an integer index, from 0 or, if negative, from the end. It is null where there is none. */
export function variantItem(arena: Arena, column: Column, indices: Column): Column {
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

/**
 * Casts each value as a column of its own type would be cast, and fails the rows whose type has no such cast. Objects and
 * arrays cast only to string, as JSON. The Variant null gives null.
 */
export function castVariant(arena: Arena, column: Column, to: DataType): Checked {
  const { groups, places } = groupByType(arena, variantsOf(arena, column));
  const results = groups.map((group) => castGroup(arena, group, to));
  const columns = results.map((result) => result.column);
  const converted = ungroup(arena, columns, places, to);
  if (results.every(({ failed }) => failed === 0)) return { column: converted, failed: 0 };
  const failures = results.map(({ column: { length }, failed }) =>
    makeColumn(Lane.Bit, length, 0, failed || filledBits(arena, length, false)),
  );
  return { column: converted, failed: ungroup(arena, failures, places, BOOL).values };
}

function castGroup(arena: Arena, group: Group, to: DataType): Checked {
  const { count } = group.rows;
  if (group.kind === 'null') return { column: nullColumn(arena, to, count), failed: 0 };
  if (group.kind === 'scalar') {
    if (canCast(group.type, to)) return cast(arena, group.column, group.type, to);
  } else if (to.kind === 'string') return { column: variantToJson(arena, columnOf(arena, group.variants)), failed: 0 };
  return { column: withValidity(nullColumn(arena, to, count), 0), failed: filledBits(arena, count, true) };
}
