// A projection lists every column that passes through it, so a long chain of derives that each add one would take time
// and memory by the square of its length. Such a chain is bound as a few projections, each of many steps.

import { sizeOf } from '../bound/conditions.js';
import { columnReference, replaceColumns } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { blaming } from '../logical/origins.js';
import { type LogicalPlan, nodesIn } from '../logical/plan.js';
import { defineColumns } from './expressions/bind-expression.js';
import { scopeOf } from './expressions/scope.js';

type Derive = Extract<LogicalPlan, { op: 'derive' | 'select' }>;

/** A shorter chain keeps a projection for each step, so that `explain` and messages show it as it was written. */
const LEAST_STEPS = 32;
/** A step joins the projection before it if none of its expressions then has more nodes than this. */
const MAX_MERGED_NODES = 128;

function isPlainDerive(plan: LogicalPlan): plan is Derive {
  if (plan.op !== 'derive') return false;
  const expressions = plan.columns.map(({ expression }) => expression);
  return nodesIn(expressions).every((node) => node.op !== 'window' && node.op !== 'aggregate' && !('plan' in node));
}

/** The long chain of derives that ends with this step, if any, last step first. Only the last may be shared. */
export function longDeriveChain(last: LogicalPlan, shared: { has(plan: LogicalPlan): boolean }): Derive[] {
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
    const definitions = blaming(step, () => defineColumns(step.columns, scope));
    if (definitions.some(([, expression]) => mergedSize(expression) > MAX_MERGED_NODES)) {
      plan = project(plan, [...merged]);
      merged = new Map(columns);
    }
    const inlined = definitions.map(([, expression]) => replaceColumns(expression, merged));
    for (const [index, [name, { type, nullable }]] of definitions.entries()) {
      merged.set(name, inlined[index]!);
      columns.set(name, columnReference({ name, type, nullable }));
    }
  }
  return project(plan, [...merged]);
}
