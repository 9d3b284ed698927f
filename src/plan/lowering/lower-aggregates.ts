import { aggregatesOf, gatherBy, operandsOf } from '../bound/aggregates.js';
import { columnsOf } from '../bound/expressions.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { withOnly } from '../bound/projections.js';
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
  const results = aggregatesOf(step);
  const branches = gatherBy(results, ({ aggregate }) => branchKey(aggregate));
  if (branches.length === 0) return step;
  if (branches.length === 1) {
    const branch = branchOf(Grouping.of(step), results);
    return 'op' in branch ? branch : branch.rows.aggregateInOrder(branch.order, branch.results);
  }
  const grouping = Grouping.of(step, share(usedColumns(step)));
  const lowered = branches.map((own) => branchOf(grouping, own));
  return combine(grouping, lowered, step.schema);
}

/** The step's input without the columns that only earlier steps needed, since its rows will be materialized. */
function usedColumns({ input, keys, aggregates }: BoundStep<'aggregate'>): BoundPlan {
  const names = columnsOf([...keys, ...aggregates.flatMap(operandsOf)]);
  const used = input.schema.filter(({ name }) => names.has(name));
  return input.op === 'shared' ? input : withOnly(input, used);
}
