// Makes the columns of a join's result those that its row type has, where a side has columns that the type does not
// show, or lacks some that it does.

import { invalidPlan } from '../../errors/messages.js';
import { namesOf } from '../../types/data-type.js';
import type { JoinInputs } from '../bound/joins.js';
import { type JoinSide, keepsUnmatched, OTHER_SIDE, putsOutPairs, SIDES } from '../bound/joins.js';
import type { BoundPlan } from '../bound/plan.js';
import type { JoinStep } from '../logical/plan.js';
import { bindJoin, callerOf, mergedKeysOf } from './bind-join.js';
import type { SubqueryPlans } from './bind-subqueries.js';
import { asIncomplete, assumeOnce, isIncomplete, namesOnSide } from './columns/assumed-columns.js';
import type { Demand } from './columns/demand.js';
import { renameUndeclared, undeclaredIn, withUndeclared } from './columns/undeclared-columns.js';

/** Binds a join, once it is settled which side each name belongs to. */
export function bindOverSides(step: JoinStep, given: JoinInputs, demand: Demand, lists: SubqueryPlans): BoundPlan {
  const settled = assumeOnce(step, given, demand);
  const incomplete = SIDES.filter((side) => isIncomplete(given[side].schema));
  if (!putsOutPairs(step.type)) {
    const joined = withUndeclared(bindJoin(step, settled, lists), undeclaredIn(settled.left.schema));
    return incomplete.includes('left') ? asIncomplete(joined) : joined;
  }
  const hasRows = incomplete.length === 1 && keepsUnmatched(step.type, OTHER_SIDE[incomplete[0]!]);
  if (hasRows && demand.others) throw missingColumns(step, incomplete[0]!);

  const { sides, undeclared } = giveWay(step, settled, demand);
  const joined = withUndeclared(bindJoin(step, sides, lists), undeclared);
  return incomplete.length > 0 && !hasRows ? asIncomplete(joined) : joined;
}

function missingColumns(step: JoinStep, side: JoinSide): Error {
  return invalidPlan(
    `The ${side} side of ${callerOf(step)} has no rows to show its columns, so the result would ` +
      'lack them. Declare them in the schema option of its source or callback, or name them with select().',
  );
}

/** Renames the undeclared columns that are in the way of others, and finds the names that all of them will have. */
function giveWay(step: JoinStep, sides: JoinInputs, demand: Demand): { sides: JoinInputs; undeclared: Set<string> } {
  const { suffix } = step;
  const names = { left: namesOf(sides.left.schema), right: namesOf(sides.right.schema) };
  const taken = new Set([...names.left, ...names.right]);
  const merged = mergedKeysOf(step);
  const clashes = [...names.right].filter((name) => names.left.has(name) && !merged.has(name));

  // A program knows of the columns that the join names, and of both in a clash whose suffixed name it goes on to use.
  const expected = clashes.filter(
    (name) => !demand.combined && demand.named.has(name + suffix) && !taken.has(name + suffix),
  );
  const [onLeft, onRight] = SIDES.map((side) => {
    const undeclared = undeclaredIn(sides[side].schema);
    for (const name of [...namesOnSide(step, side), ...expected]) undeclared.delete(name);
    return undeclared;
  }) as [Set<string>, Set<string>];

  const renamed = { left: new Set<string>(), right: new Set<string>() };
  for (const name of clashes) {
    if (onRight.has(name)) {
      if (taken.has(name + suffix)) renamed.right.add(name);
    } else if (onLeft.has(name)) renamed.left.add(name);
    else {
      if (onLeft.has(name + suffix)) renamed.left.add(name + suffix);
      if (onRight.has(name + suffix)) renamed.right.add(name + suffix);
    }
  }
  const prepare = (side: JoinSide, undeclared: ReadonlySet<string>): BoundPlan =>
    renameUndeclared(withUndeclared(sides[side], undeclared), renamed[side], taken);
  const [left, right] = [prepare('left', onLeft), prepare('right', onRight)];
  const stillOnLeft = namesOf(left.schema);
  const undeclared = [
    ...undeclaredIn(left.schema),
    ...[...undeclaredIn(right.schema)].map((name) => (stillOnLeft.has(name) ? name + suffix : name)),
  ];
  return { sides: { left, right }, undeclared: new Set(undeclared) };
}
