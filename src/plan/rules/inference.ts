// What holds for a key on one side of a join holds for its partner on the other, in every pair that matches.

import { namesOf } from '../../types/data-type.js';
import { equalsAreAlike } from '../../types/nested-types.js';
import { isWithin, sizeOf, unlessKnown } from '../bound/conditions.js';
import { canFail, columnsOf, expressionKey, mapArguments } from '../bound/expressions.js';
import { stepsBeneath } from '../bound/inputs.js';
import { isPadded, type Join, type JoinSide, keepsUnmatched, OTHER_SIDE, SIDES } from '../bound/joins.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { isLong } from '../literals/long-list.js';
import { definitionOf } from '../nodes/definitions.js';
import { bottomUp } from '../post-order.js';
import { columnPathOf } from '../statistics/column-paths.js';

/** Larger conditions are seldom worth evaluating twice. */
const MAX_NODES = 32;
/** Joins and projections can each multiply the facts below them. */
const MAX_FACTS = 64;

/** Conditions for the other side of a join, from some that hold on side `from`. Rows that fail them are not needed. */
export function acrossKeys(join: Join, from: JoinSide, conditions: readonly BoundExpression[]): BoundExpression[] {
  const to = OTHER_SIDE[from];
  // A mark depends on whether the right side has nulls, or any rows at all.
  if (keepsUnmatched(join.type, to) || join.type === 'mark') return [];
  const names = namesOf(join[to].schema);
  const candidates = conditions.filter(isSimple);
  return join.keys
    .filter((key) => equalsAreAlike(key[from].type) && columnsOf(key[to]).size > 0)
    .flatMap((key) => candidates.map((condition) => substitute(widen(condition, key[from]), key[from], key[to])))
    .filter((condition) => isWithin(condition, names) && !canFail(condition));
}

function isSimple(condition: BoundExpression): boolean {
  return sizeOf(condition) <= MAX_NODES && columnsOf(condition).size === 1 && !canFail(condition);
}

/** A test of a column against values, as the same test of `key`, if that is the column in a wider type. */
function widen(condition: BoundExpression, key: BoundExpression): BoundExpression {
  if (key.op !== 'cast' || !columnPathOf(key)) return condition;
  if (condition.op === 'and' || condition.op === 'or') {
    return { ...condition, args: condition.args.map((part) => widen(part, key)) };
  }
  if (condition.op !== 'compare' && condition.op !== 'isIn') return condition;
  if (expressionKey(condition.args[0]) !== expressionKey(key.args[0])) return condition;
  if (condition.op === 'isIn') return isLong(condition.values) ? condition : { ...condition, args: [key] };
  const [, value] = condition.args;
  return value.op === 'literal' ? { ...condition, args: [key, { ...value, type: key.type }] } : condition;
}

function substitute(condition: BoundExpression, old: BoundExpression, replacement: BoundExpression): BoundExpression {
  const oldKey = expressionKey(old);
  const visit = (node: BoundExpression): BoundExpression => {
    if (node.op === old.op && expressionKey(node) === oldKey) return replacement;
    return 'args' in node ? { ...mapArguments(node, visit), nullable: node.nullable || replacement.nullable } : node;
  };
  return visit(condition);
}

/** Some conditions, each on one column, that all of a plan's rows meet. */
export const factsOf = bottomUp(stepsBeneath, (plan): readonly BoundExpression[] => {
  const names = namesOf(plan.schema);
  const facts = findFacts(plan).filter((fact) => isSimple(fact) && isWithin(fact, names));
  return unlessKnown(facts).slice(0, MAX_FACTS);
});

function findFacts(plan: BoundPlan): readonly BoundExpression[] {
  switch (plan.op) {
    case 'scan':
      return plan.filters;
    case 'shared':
      return factsOf(plan.input);
    case 'join':
      return SIDES.filter((side) => !isPadded(plan.type, side)).flatMap((side) => [
        ...factsOf(plan[side]),
        ...acrossKeys(plan, OTHER_SIDE[side], factsOf(plan[OTHER_SIDE[side]])),
      ]);
    case 'ordered join':
    case 'union':
    case 'outputs':
      return [];
    default:
      return definitionOf(plan).facts(plan, factsOf(plan.input));
  }
}
