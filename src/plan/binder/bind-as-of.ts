import type { Join, JoinSide } from '../bound/joins.js';
import type { AsOfDirection, BoundPlan, BoundStep } from '../bound/plan.js';
import { requireOrder } from '../typing/comparability.js';

/** Turns a left join into one that matches its last key by nearness, over inputs that are sorted by all its keys. */
export function asOfJoin(join: Join, direction: AsOfDirection): BoundStep<'ordered join'> {
  const keys = join.keys.map((pair) => ({ ...pair, descending: false, nullsFirst: false }));
  const sorted = (side: JoinSide): BoundPlan => ({
    op: 'sort',
    input: join[side],
    schema: join[side].schema,
    keys: keys.map((key) => ({
      expression: requireOrder('joinAsOf()', key[side]),
      descending: false,
      nullsFirst: false,
    })),
  });
  return {
    op: 'ordered join',
    type: direction,
    left: sorted('left'),
    right: sorted('right'),
    keys,
    schema: join.schema,
  };
}
