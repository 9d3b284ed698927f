import { gatherBy, operandsOf, type Result } from '../bound/aggregates.js';
import { columnsOf } from '../bound/expressions.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { rewriteSteps, share } from '../bound/shared.js';
import { branchKey, branchOf } from './branches.js';
import { combine } from './combine.js';
import { Grouping } from './grouping.js';

/**
 * Turns the aggregates whose state grows into steps that spill. A plan cannot run without this. It follows the rules of
 * the optimiser, so that they meet each grouping whole, and an aggregate that nothing uses costs no branch.
 */
export function lowerAggregates(root: BoundPlan): BoundPlan {
  return rewriteSteps(root, (step) => (step.op === 'aggregate' ? lowerStep(step) : step));
}

function lowerStep(step: BoundStep<'aggregate'>): BoundPlan {
  const fields = step.schema.slice(step.keys.length);
  const results = step.aggregates.map((aggregate, index): Result => ({ aggregate, field: fields[index]! }));
  const branches = gatherBy(results, ({ aggregate }) => branchKey(aggregate));
  if (branches.length === 0) return step;
  if (branches.length === 1) {
    const branch = branchOf(Grouping.of(step), results);
    return 'op' in branch ? branch : branch.rows.aggregateInOrder(branch.order, branch.results);
  }
  const grouping = Grouping.of(step, share(usedColumns(step)));
  return combine(
    grouping,
    branches.map((own) => branchOf(grouping, own)),
    step.schema,
  );
}

/** The step's input without the columns that only earlier steps needed, since its rows will be materialized. */
function usedColumns({ input, keys, aggregates }: BoundStep<'aggregate'>): BoundPlan {
  const names = new Set([...keys, ...aggregates.flatMap(operandsOf)].flatMap((operand) => [...columnsOf(operand)]));
  const used = input.schema.filter(({ name }) => names.has(name));
  return used.length < input.schema.length && input.op !== 'shared' ? project(input, passThrough(used)) : input;
}
