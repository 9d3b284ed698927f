// The planner cannot see through a callback. So the plan before one is a subplan, which is optimised and started by
// itself, and the steps after it see a source, whose schema comes from a sample of its rows.

import { namesOf } from '../../../types/data-type.js';
import type { BoundPlan } from '../../bound/plan.js';
import type { Scalar } from '../../literals/scalars.js';
import type { CallbackStep } from '../../logical/plan.js';
import type { SourceDescription } from '../../statistics/source-description.js';
import type { Demand } from './demand.js';

/** Makes sources of the plans at which a subplan ends, given what is asked of each source. */
export interface SubplanOpener {
  callback(step: CallbackStep, input: BoundPlan, demand: Demand): Promise<SourceDescription>;
  /** For a part with several uses beneath a callback step, since those may lie in different subplans. */
  shared(input: BoundPlan, demand: Demand): Promise<SourceDescription>;
}

/** Runs the subplans whose few rows become a part of the plan above them. */
export interface SubqueryRunner {
  /** The name by which a call of `scalar` refers to the value of this plan, which has at most one column. */
  scalar(plan: BoundPlan, demand: Demand): Promise<string>;
  /** The rows of a plan that has few, and only columns that literals can hold. */
  rows(plan: BoundPlan): Promise<Scalar[][]>;
}

/** Whether a step must run before those after it can be checked. A declaration may be partial, but enough for them. */
export function needsSample({ declared }: CallbackStep, { named, others }: Demand): boolean {
  if (!declared) return false;
  const names = namesOf(declared);
  return others || [...named].some((name) => !names.has(name));
}
