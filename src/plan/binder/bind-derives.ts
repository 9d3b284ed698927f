// A projection lists every column that passes through it, so a long chain of derives that each add one would take time
// and memory by the square of its length. Such a chain is bound as a few projections, each of many steps.

import { sizeOf } from '../bound/conditions.js';
import { columnReference, replaceColumns } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { childrenOf, type LogicalPlan, type NamedExpression } from '../logical/plan.js';
import { postOrder } from '../post-order.js';
import { defineColumns } from './expressions/bind-expression.js';
import { scopeOf } from './expressions/scope.js';

type Plan = LogicalPlan<unknown>;
type Derive = Plan & {
  readonly input: Plan;
  readonly op: 'derive' | 'select';
  readonly columns: readonly NamedExpression[];
};

/** A shorter chain keeps a projection for each step, so that `explain` and messages show it as it was written. */
const LEAST_STEPS = 32;
/** A step joins the projection before it if none of its expressions then has more nodes than this. */
const MAX_MERGED_NODES = 128;

function isPlainDerive(plan: Plan): plan is Derive {
  if (plan.op !== 'derive') return false;
  const expressions = plan.columns.map(({ expression }) => expression);
  return postOrder(expressions, childrenOf).every(
    ({ op }) => op !== 'window' && op !== 'isInPipeline' && op !== 'aggregate',
  );
}

/** The long chain of derives that ends with this step, if any, last step first. Only the last may be shared. */
export function longDeriveChain(last: Plan, shared: { has(plan: Plan): boolean }): Derive[] {
  const chain: Derive[] = [];
  for (let step = last; isPlainDerive(step) && (step === last || !shared.has(step)); step = step.input)
    chain.push(step);
  return chain.length < LEAST_STEPS ? [] : chain;
}

/** Binds a `longDeriveChain`. */
export function bindDerives(chain: readonly Derive[], input: BoundPlan): BoundPlan {
  const columns = new Map(passThrough(input.schema));
  const scope = scopeOf(columns);
  let plan = input;
  /** What the steps so far make of the columns of `plan`. */
  let merged = new Map(columns);
  const mergedSize = (expression: BoundExpression): number => sizeOf(expression, (name) => sizeOf(merged.get(name)!));
  for (const step of chain.toReversed()) {
    const definitions = defineColumns(step.columns, scope);
    if (definitions.some(([, expression]) => mergedSize(expression) > MAX_MERGED_NODES)) {
      plan = project(plan, [...merged]);
      merged = new Map(columns);
    }
    const inlined = definitions.map(([, expression]) => replaceColumns(expression, (name) => merged.get(name)!));
    for (const [index, [name, { type, nullable }]] of definitions.entries()) {
      merged.set(name, inlined[index]!);
      columns.set(name, columnReference({ name, type, nullable }));
    }
  }
  return project(plan, [...merged]);
}
