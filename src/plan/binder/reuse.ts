import type { LogicalPlan } from '../logical/plan.js';
import { plansIn, sidePlansOf } from '../logical/walks.js';
import { type Demand, demandBelow, demandBeside, EVERYTHING, uniteDemands } from './columns/demand.js';

type Plan = LogicalPlan<unknown>;

/** Steps that are cheap, and give the same rows each time. */
const REPEATABLE_STEPS: ReadonlySet<Plan['op']> = new Set(['filter', 'select', 'derive', 'drop', 'rename']);

/**
 * The parts of a plan that have several uses and must run once for all of them, with what those ask together. A
 * repeatable source under filters and projections is not among them: reading it again, with the columns and filters of
 * one use, costs less than setting its rows aside.
 */
export function findShared(root: Plan): Map<Plan, Demand> {
  const plans = plansIn(root);
  const repeatable = new Set<Plan>();
  const isRepeatable = (plan: Plan): boolean =>
    plan.op === 'source'
      ? plan.repeatable === true
      : REPEATABLE_STEPS.has(plan.op) && repeatable.has(plan.input) && sidePlansOf(plan).length === 0;
  for (const plan of plans) if (isRepeatable(plan)) repeatable.add(plan);

  const uses = new Map(plans.map((plan): [Plan, Demand[]] => [plan, plan === root ? [EVERYTHING] : []]));
  const shared = new Map<Plan, Demand>();
  for (const plan of plans.toReversed()) {
    if (repeatable.has(plan)) continue;
    const demands = uses.get(plan)!;
    const demand = uniteDemands(demands);
    if (demands.length > 1) shared.set(plan, demand);
    if (plan.op === 'source') continue;
    uses.get(plan.input)!.push(demandBelow(plan, demand));
    for (const side of sidePlansOf(plan)) uses.get(side)!.push(demandBeside(plan, side, demand));
  }
  return shared;
}
