import type { Arena } from '../../memory/arena.js';
import type { Comparison } from '../../plan/bound/plan.js';
import { commonType } from '../../types/common-type.js';
import type { DataType } from '../../types/data-type.js';
import { cast } from '../cast/cast.js';
import { countBits } from '../column/bitmap.js';
import type { Column } from '../column/column.js';
import { compare } from '../elementwise/compare.js';
import { numberKeys } from '../elementwise/number-keys.js';

interface Numbers {
  readonly column: Column;
  readonly type: DataType;
}

/**
 * Compares numbers that no one type holds all of. Their common type is far quicker than their keys, and gives the right
 * answers unless a value of this batch does not fit it, or two round to the same float.
 */
export function compareMixed(arena: Arena, how: Comparison, left: Numbers, right: Numbers): Column {
  const { length } = left.column;
  const common = commonType(left.type, right.type)!;
  const [a, b] = [cast(arena, left.column, left.type, common), cast(arena, right.column, right.type, common)];
  const isInDoubt =
    common.kind === 'float'
      ? countBits(arena, compare(arena, 'eq', a.column, b.column, length).values, length) > 0
      : a.failed !== 0 || b.failed !== 0;
  if (!isInDoubt) return compare(arena, how, a.column, b.column, length);
  const keysOf = ({ column, type }: Numbers): Column => numberKeys(arena, column, type);
  return compare(arena, how, keysOf(left), keysOf(right), length);
}
