import { namesOf } from '../../types/data-type.js';
import { argumentsOf, columnReference, columnsOf } from '../bound/expressions.js';
import { equalityOf, type Join, type JoinSide, residualOf } from '../bound/joins.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { rewriteSteps } from '../bound/shared.js';
import { freshName } from '../fresh-name.js';
import { postOrder } from '../post-order.js';

/** A join computes its keys for whole batches, which suits only an expression of up to this many parts. */
const MAX_KEY_NODES = 32;

/**
 * Computes the keys that are large or made of text in a projection beneath their join. That cuts its batches to suit
 * them, and the join then counts them among the bytes that decide whether it spills.
 */
export function lowerJoinKeys(root: BoundPlan): BoundPlan {
  return rewriteSteps(root, (step) => (step.op === 'join' ? lowerStep(step) : step));
}

/** Whether a join should not compute an expression for whole batches. */
export function isCostly(key: BoundExpression): boolean {
  const parts = postOrder([key], argumentsOf);
  const hasText = parts.some(({ type }) => type.kind === 'string' || type.kind === 'binary');
  return key.op !== 'column' && (hasText || parts.length > MAX_KEY_NODES);
}

function lowerStep(join: Join): Join {
  const taken = new Set(namesOf([...join.schema, ...join.left.schema, ...join.right.schema]));
  const added: Record<JoinSide, Definition[]> = { left: [], right: [] };
  function keyOf(side: JoinSide, key: BoundExpression): BoundExpression {
    if (!isCostly(key)) return key;
    const name = freshName('key', taken);
    added[side].push([name, key]);
    return columnReference({ name, type: key.type, nullable: key.nullable });
  }
  const keys = join.keys.map(({ left, right }) => ({ left: keyOf('left', left), right: keyOf('right', right) }));
  // A column that only such a key reads would take room in the table for nothing.
  const read = columnsOf([...keys.map(equalityOf), ...residualOf(join)]);
  const used = new Set([...namesOf(join.schema), ...read]);
  function inputOf(side: JoinSide): BoundPlan {
    if (added[side].length === 0) return join[side];
    const kept = join[side].schema.filter(({ name }) => used.has(name));
    return project(join[side], [...passThrough(kept), ...added[side]]);
  }
  return { ...join, keys, left: inputOf('left'), right: inputOf('right') };
}
