import type { BoundPlan } from '../bound.js';

/** Tells each scan the most rows that will be asked of it. The limit steps stay, so a scan may take it as a hint. */
export function pushLimits(plan: BoundPlan): BoundPlan {
  return push(plan, Infinity);
}

function push(plan: BoundPlan, wanted: number): BoundPlan {
  switch (plan.op) {
    case 'scan':
      return wanted < (plan.limit ?? Infinity) ? { ...plan, limit: wanted } : plan;
    case 'limit':
      return { ...plan, input: push(plan.input, plan.offset + Math.min(plan.count, wanted)) };
    case 'project':
      return { ...plan, input: push(plan.input, wanted) };
    case 'filter':
    case 'sort':
    case 'aggregate':
      return { ...plan, input: push(plan.input, Infinity) };
  }
}
