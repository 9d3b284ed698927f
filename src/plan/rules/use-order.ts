import { holdsAll } from '../../types/casts.js';
import { canFail, expressionKey } from '../bound/expressions.js';
import type { Join } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, BoundSortKey, OrderedKey } from '../bound/plan.js';
import { rewriteSteps } from '../bound/shared.js';
import { rowOrderOf } from '../nodes/definitions.js';

/** Drops a sort whose rows are in that order already, and uses a merge join where both sides come in key order. */
export function useOrder(root: BoundPlan): BoundPlan {
  return rewriteSteps(root, (step) => {
    if (step.op === 'join') return mergeJoin(step) ?? step;
    if (step.op !== 'sort' || step.limit !== undefined) return step;
    // A stable sort by a prefix of the known keys moves no row.
    const known = rowOrderOf(step.input);
    return step.keys.every((key, index) => agrees(key, known[index])) ? step.input : step;
  });
}

function agrees(wanted: BoundSortKey, known: BoundSortKey | undefined): boolean {
  if (!known || !sortAlike(wanted.expression, known.expression) || wanted.descending !== known.descending) return false;
  return wanted.nullsFirst === known.nullsFirst || !known.expression.nullable;
}

function sortAlike(first: BoundExpression, second: BoundExpression): boolean {
  return expressionKey(withoutWidening(first)) === expressionKey(withoutWidening(second));
}

/** A cast that keeps every number as it is changes neither order nor ties. */
function withoutWidening(expression: BoundExpression): BoundExpression {
  const widens = expression.op === 'cast' && holdsAll(expression.type, expression.args[0].type);
  return widens ? expression.args[0] : expression;
}

/** Outer joins stay hash joins, since a prober puts a batch's unmatched rows after its pairs. */
function mergeJoin({ type, left, right, keys: pairs, where, schema }: Join): BoundPlan | undefined {
  if ((type !== 'inner' && type !== 'semi' && type !== 'anti') || pairs.length === 0) return undefined;
  if (pairs.some((pair) => canFail(pair.left) || canFail(pair.right))) return undefined;
  const [leftOrder, rightOrder] = [rowOrderOf(left), rowOrderOf(right)];
  const unplaced = new Set(pairs);
  const keys: OrderedKey[] = [];
  while (unplaced.size > 0) {
    const [first, second] = [leftOrder[keys.length], rightOrder[keys.length]];
    // Right rows with a null key are passed over, so where they stand does not matter.
    if (!first || first.descending !== second?.descending) return undefined;
    const pair = [...unplaced].find(
      (one) => sortAlike(one.left, first.expression) && sortAlike(one.right, second.expression),
    );
    if (!pair) return undefined;
    unplaced.delete(pair);
    keys.push({ ...pair, descending: first.descending, nullsFirst: first.nullsFirst });
  }
  return { op: 'ordered join', type, left, right, keys, ...(where && { where }), schema };
}
