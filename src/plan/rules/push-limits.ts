import { mapInputs } from '../bound/inputs.js';
import type { BoundPlan } from '../bound/plan.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { definitionOf } from '../nodes/definitions.js';

/**
 * Tells each scan and sort the most rows that will be asked of it. The limit steps stay, so a scan may take it as a
 * hint. A shared input runs to its end, so it gets a limit of its own if all its uses have one.
 */
export function pushLimits(plan: BoundPlan): BoundPlan {
  return rewriteForNeeds(
    plan,
    Infinity,
    (counts) => counts.reduce((most, count) => Math.max(most, count)),
    (tree, count, use) => {
      const input = push(tree, count, use);
      return count === Infinity ? input : { op: 'limit', input, schema: input.schema, count, offset: 0 };
    },
  );
}

function push(plan: BoundPlan, wanted: number, use: UseShared<number>): BoundPlan {
  switch (plan.op) {
    case 'scan':
      return wanted < (plan.limit ?? Infinity) ? { ...plan, limit: wanted } : plan;
    case 'shared':
      return use(plan, wanted);
    case 'union':
      return mapInputs(plan, (input) => push(input, wanted, use));
    case 'outputs':
    case 'join':
    case 'ordered join':
      return mapInputs(plan, (input) => push(input, Infinity, use));
    default: {
      const step = { ...plan, input: push(plan.input, definitionOf(plan).inputLimit(plan, wanted), use) };
      return step.op === 'sort' && wanted < (step.limit ?? Infinity) ? { ...step, limit: wanted } : step;
    }
  }
}
