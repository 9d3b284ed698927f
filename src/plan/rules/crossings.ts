// How a condition on a step's result reads in terms of that step's input.

import { columnReference, replaceColumns } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan, BoundStep, UnaryNode } from '../bound/plan.js';
import type { Crossing } from '../bound/projections.js';
import { definitionOf } from '../nodes/definitions.js';
import { depthOf } from '../nodes/depth.js';

/**
 * A condition that crosses a projection repeats the work of the columns it uses. Up to this many nodes that is cheap.
 * Without a bound, each step of `x: x + x` would double the condition.
 */
const MAX_INLINED_NODES = 64;
/** With more steps than this beneath it, such a condition would stop short of its scan, and so save nothing. */
const MAX_STEPS_BENEATH = 64;

export function crossingOf(step: UnaryNode): Crossing {
  const isFarFromScan = step.op === 'project' && depthOf(step.input) > MAX_STEPS_BENEATH;
  return definitionOf(step).crossing(step, isFarFromScan ? 0 : MAX_INLINED_NODES);
}

/** Conditions on a union as they read on one of its inputs, whose columns match by position. */
export function intoUnion(
  { schema }: BoundStep<'union'>,
  input: BoundPlan,
  conditions: readonly BoundExpression[],
): BoundExpression[] {
  const columns = new Map(schema.map(({ name }, position) => [name, columnReference(input.schema[position]!)]));
  return conditions.map((condition) => replaceColumns(condition, columns));
}
