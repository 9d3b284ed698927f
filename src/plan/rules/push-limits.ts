import { mapInputs } from '../bound/inputs.js';
import type { BoundPlan } from '../bound/plan.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';

/**
 * Tells each scan and sort the most rows that will be asked of it. The limit steps stay, so a scan may take it as a hint.
 * A shared input runs to its end, so it gets a limit of its own if all its uses have one.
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
  const asking = (count: number): BoundPlan => mapInputs(plan, (input) => push(input, count, use));
  switch (plan.op) {
    case 'scan':
      return wanted < (plan.limit ?? Infinity) ? { ...plan, limit: wanted } : plan;
    case 'sort': {
      const sort = { ...plan, input: push(plan.input, Infinity, use) };
      return wanted < (plan.limit ?? Infinity) ? { ...sort, limit: wanted } : sort;
    }
    case 'shared':
      return use(plan, wanted);
    case 'limit':
      return asking(plan.offset + Math.min(plan.count, wanted));
    case 'project':
    case 'union':
      return asking(wanted);
    default:
      return asking(Infinity);
  }
}
