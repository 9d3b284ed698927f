import { type Join, SIDES } from '../bound/joins.js';
import type { AsOfDirection, BoundStep } from '../bound/plan.js';
import { sortBy } from '../bound/sorts.js';
import { requireOrder } from '../typing/comparability.js';

/** Turns a left join into one that matches its last key by nearness, over inputs that are sorted by all its keys. */
export function asOfJoin(join: Join, direction: AsOfDirection): BoundStep<'ordered join'> {
  const keys = join.keys.map((pair) => ({ ...pair, descending: false, nullsFirst: false }));
  const [left, right] = SIDES.map((side) => {
    const values = keys.map((pair) => requireOrder('joinAsOf()', pair[side]));
    return sortBy(join[side], values);
  });
  return { op: 'ordered join', type: direction, left: left!, right: right!, keys, schema: join.schema };
}
