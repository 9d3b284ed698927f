// Where the conditions above and inside a join can go.

import { namesOf } from '../../types/data-type.js';
import { impliedOn, isWithin, rejectsNulls, unlessKnown } from '../bound/conditions.js';
import { canFail } from '../bound/expressions.js';
import {
  isPadded,
  type Join,
  type JoinSide,
  keepsUnmatched,
  OTHER_SIDE,
  residualOf,
  SIDES,
  withConditions,
} from '../bound/joins.js';
import type { BoundExpression } from '../bound/plan.js';
import { acrossKeys, factsOf } from './inference.js';
import { distribute, type OrderedFilters } from './ordered-filters.js';

/** The join without those of its unmatched rows that conditions above it would drop for their nulls. */
export function strengthen(join: Join, conditions: readonly BoundExpression[]): Join {
  if (!SIDES.some((side) => isPadded(join.type, side))) return join;
  const [left, right] = SIDES.map((side) => {
    const padding = namesOf(join[OTHER_SIDE[side]].schema);
    return keepsUnmatched(join.type, side) && !conditions.some((condition) => rejectsNulls(condition, padding));
  });
  return { ...join, type: left ? (right ? 'full' : 'left') : right ? 'right' : 'inner' };
}

/** The side on which a condition above the join drops the same rows, if there is one. */
export function sideFor(join: Join, condition: BoundExpression): JoinSide | undefined {
  return SIDES.find((side) => !isPadded(join.type, side) && isWithin(condition, namesOf(join[side].schema)));
}

/** Whether every row of a side comes out, so that a condition sees no more rows there than above the join. */
function keepsAll({ type }: Join, side: JoinSide): boolean {
  return type !== 'anti' && keepsUnmatched(type, side);
}

/** Divides the conditions above a join and in its `where` among its sides, the join itself, and a filter above it. */
export function routeFilters(
  original: Join,
  filters: OrderedFilters,
): Record<JoinSide | 'above', OrderedFilters> & { join: Join } {
  const join = strengthen(original, filters.flat());
  const routed = distribute(filters, (condition): JoinSide | 'within' | undefined => {
    const side = sideFor(join, condition);
    if (canFail(condition)) return side && keepsAll(join, side) ? side : undefined;
    return side ?? (join.type === 'inner' ? 'within' : undefined);
  });
  const [within, above] = [[...residualOf(join), ...routed('within').flat()], routed(undefined)];

  // A row that fails its part of `where` matches nothing, so it may be dropped if such rows do not come out.
  const filterable = SIDES.filter((side) => !keepsUnmatched(join.type, side));
  const isMoved = (condition: BoundExpression): boolean =>
    !canFail(condition) && filterable.some((side) => isWithin(condition, namesOf(join[side].schema)));
  const rewritten = withConditions(
    join,
    within.filter((condition) => !isMoved(condition)),
  );

  const ownConditions = (side: JoinSide): OrderedFilters => {
    const sources = [...(filterable.includes(side) ? within : []), ...(isPadded(join.type, side) ? [] : above.flat())];
    const implied = sources.flatMap((condition) => impliedOn(condition, namesOf(join[side].schema)));
    // Only a side whose rows all come out gets conditions that can fail, and so none that `where` would have guarded.
    return [...routed(side), unlessKnown(implied, routed(side).flat())];
  };
  const own = { left: ownConditions('left'), right: ownConditions('right') };
  const known = (side: JoinSide): BoundExpression[] => [...factsOf(join[side]), ...own[side].flat()];
  const allConditions = (side: JoinSide): OrderedFilters => {
    const from = OTHER_SIDE[side];
    return [...own[side], unlessKnown(acrossKeys(rewritten, from, known(from)), known(side))];
  };
  return { join: rewritten, left: allConditions('left'), right: allConditions('right'), above };
}
