import { gatherBy, operandsOf } from '../bound/aggregates.js';
import { columnsOf } from '../bound/expressions.js';
import { mapInputs } from '../bound/inputs.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { rewriteTrees, share } from '../bound/shared.js';
import { branchKey, branchOf } from './branches.js';
import { combine } from './combine.js';
import { Grouping, type Result } from './grouping.js';

/**
 * Turns the aggregates whose state grows into steps that spill. A plan cannot run without this. It follows the rules of
 * the optimiser, so that they meet each grouping whole, and an aggregate that nothing uses costs no branch.
 */
export function lowerAggregates(root: BoundPlan): BoundPlan {
  function lower(plan: BoundPlan): BoundPlan {
    const step = mapInputs(plan, lower);
    return step.op === 'aggregate' ? lowerStep(step) : step;
  }
  return rewriteTrees(root, lower);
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

/** The step's input without the columns that only earlier steps needed, since all its rows are about to be set aside. */
function usedColumns({ input, keys, aggregates }: BoundStep<'aggregate'>): BoundPlan {
  const names = new Set([...keys, ...aggregates.flatMap(operandsOf)].flatMap((operand) => [...columnsOf(operand)]));
  const used = input.schema.filter(({ name }) => names.has(name));
  return used.length < input.schema.length && input.op !== 'shared' ? project(input, passThrough(used)) : input;
}
