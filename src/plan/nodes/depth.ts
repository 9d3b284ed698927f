import { sizeOf } from '../bound/conditions.js';
import { allInputsOf } from '../bound/inputs.js';
import type { BoundPlan } from '../bound/plan.js';
import { bottomUp } from '../post-order.js';
import { expressionsOf } from './definitions.js';

/** A step whose expressions have more `nodes` than this holds as much working memory as several `steps` do. */
const HEAVY = { nodes: 32, steps: 3 };

function weightOf(plan: BoundPlan): number {
  if (plan.op === 'scan') return 1 + plan.filters.length;
  const nodes = expressionsOf(plan).reduce((sum, expression) => sum + sizeOf(expression) - 1, 0);
  return nodes > HEAVY.nodes ? HEAVY.steps : 1;
}

/** The most steps, a scan's filters among them, that a row goes through on its way from a source. */
export const depthOf: (plan: BoundPlan) => number = bottomUp(
  allInputsOf,
  (plan) => weightOf(plan) + allInputsOf(plan).reduce((deepest, input) => Math.max(deepest, depthOf(input)), 0),
);
