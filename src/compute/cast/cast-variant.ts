import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { canCast } from '../../types/casts.js';
import { BOOL, type DataType } from '../../types/data-type.js';
import { filledBits } from '../column/bitmap.js';
import { type Column, makeColumn, withValidity } from '../column/column.js';
import { type Checked, nullColumn } from '../column/operand.js';
import { variantToJson } from '../text/variant-json.js';
import { groupByType, type TypeGroup, ungroup } from '../variant/groups.js';
import { columnOf, type Variants, variantsOf } from '../variant/spans.js';
import { cast } from './cast.js';

/**
 * Casts each value as a column of its own type would be cast, and fails the rows whose type has no such cast. Objects
 * and arrays cast only to string, as JSON. The Variant null gives null.
 */
export function castVariant(arena: Arena, column: Column, to: DataType): Checked {
  return castVariants(arena, variantsOf(arena, column), to);
}

/** As `castVariant`, for variants that have been taken apart already. */
export function castVariants(arena: Arena, variants: Variants, to: DataType): Checked {
  const { groups, places } = groupByType(arena, variants);
  const results = groups.map((group) => castGroup(arena, group, to));
  const columns = results.map((result) => result.column);
  const converted = ungroup(arena, columns, places, to);
  if (results.every(({ failed }) => failed === 0)) return { column: converted, failed: 0 };
  const failures = results.map(({ column: { length }, failed }) =>
    makeColumn(StorageType.Bit, length, 0, failed || filledBits(arena, length, false)),
  );
  return { column: converted, failed: ungroup(arena, failures, places, BOOL).values };
}

function castGroup(arena: Arena, group: TypeGroup, to: DataType): Checked {
  const { count } = group.rows;
  if (group.kind === 'null') return { column: nullColumn(arena, to, count), failed: 0 };
  if (group.kind === 'scalar') {
    if (canCast(group.type, to)) return cast(arena, group.column, group.type, to);
  } else if (to.kind === 'string') return { column: variantToJson(arena, columnOf(arena, group.variants)), failed: 0 };
  return { column: withValidity(nullColumn(arena, to, count), 0), failed: filledBits(arena, count, true) };
}
