import { mayHaveKeyBetween } from '../../../compute/keys/key-bitmap.js';
import type { Heap } from '../../../memory/heap.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';
import type { BoundsLookup } from '../../../plan/statistics/pruning.js';

/** False only for a join's filter on a column, if none of the join's keys lies within the column's bounds. */
export function mayJoinWithin(heap: Heap, filter: BoundExpression, boundsOf: BoundsLookup): boolean {
  if (filter.op !== 'mayJoin' || filter.args.length > 1) return true;
  const [key] = filter.args;
  const { min, max } = (key.op === 'column' && boundsOf(key.name, [])) || {};
  if (typeof min !== 'bigint' || typeof max !== 'bigint') return true;
  return mayHaveKeyBetween(heap, filter.keys!.bitmap, key.type, min, max);
}
