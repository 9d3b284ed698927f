import type { LogicalPlan } from '../logical/plan.js';
import { type Demand, EVERYTHING, uniteDemands } from './columns/demand.js';
import { definitionOfStep, inputPlansOf, plansIn, sidePlansOf } from './step-definitions.js';
import { demandBelow, demandBeside } from './step-demands.js';

/**
 * The parts of a plan that have several uses and must run once for all of them, with what those ask together. A
 * repeatable source under filters and projections is not among them: reading it again, with the columns and filters of
 * one use, costs less than materializing its rows. What several results use is always read once.
 */
export function findShared(root: LogicalPlan): Map<LogicalPlan, Demand> {
  const plans = plansIn(root);
  const common = commonToResults(root);
  const repeatable = new Set<LogicalPlan>();
  const isRepeatable = (plan: LogicalPlan): boolean =>
    plan.op === 'source'
      ? plan.repeatable === true
      : definitionOfStep(plan).cost(plan) === 'repeatable' &&
        repeatable.has(plan.input) &&
        sidePlansOf(plan).length === 0;
  for (const plan of plans) if (!common.has(plan) && isRepeatable(plan)) repeatable.add(plan);

  const uses = new Map(plans.map((plan): [LogicalPlan, Demand[]] => [plan, plan === root ? [EVERYTHING] : []]));
  const shared = new Map<LogicalPlan, Demand>();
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

/** The plans that lie beneath more than one result of a run. */
function commonToResults(root: LogicalPlan): Set<LogicalPlan> {
  const [seen, common] = [new Set<LogicalPlan>(), new Set<LogicalPlan>()];
  const results = root.op === 'outputs' ? inputPlansOf(root) : [];
  for (const plan of results.flatMap((result) => plansIn(result))) (seen.has(plan) ? common : seen).add(plan);
  return common;
}
