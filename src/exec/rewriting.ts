// Takes a bound plan through the rules and the lowering, to the form that operators can run.

import { calculator } from '../compute/expression/calculator.js';
import type { Demand } from '../plan/binder/columns/demand.js';
import type { BoundPlan } from '../plan/bound/plan.js';
import { passThrough, project } from '../plan/bound/projections.js';
import { checkScans } from '../plan/bound/readable.js';
import { cutDeepTrees } from '../plan/bound/shared.js';
import type { Sources } from '../plan/estimates/estimate.js';
import type { LongList } from '../plan/literals/long-list.js';
import { lowerAggregates } from '../plan/lowering/lower-aggregates.js';
import { lowerJoinKeys } from '../plan/lowering/lower-join-keys.js';
import { lowerWindows } from '../plan/lowering/lower-windows.js';
import { depthOf } from '../plan/nodes/depth.js';
import { foldCalls } from '../plan/rules/fold-calls.js';
import { optimizations } from '../plan/rules/optimize.js';
import { yieldIfDue } from '../streams/time-slice.js';
import { storeLongLists } from './long-lists.js';
import type { Run } from './run/run.js';
import type { Subqueries } from './subqueries.js';

export interface Rewriter {
  rewrite(bound: BoundPlan): Promise<BoundPlan>;
  /** As `rewrite`, with only the columns that are asked for. */
  rewriteSubplan(bound: BoundPlan, demand: Demand): Promise<BoundPlan>;
  /** Those that have been stored so far, by their ids. */
  readonly longLists: ReadonlyMap<string, LongList>;
}

/** Lets the event loop turn between two parts of planning, and ends that if the run is over. */
export async function pause(run: Run): Promise<void> {
  await yieldIfDue();
  run.signal.throwIfAborted();
}

/** `sources` are those that the run has opened so far. `batchBytes` gives the most bytes in a batch. */
export function rewriter(run: Run, sources: Sources, subqueries: Subqueries, batchBytes: () => number): Rewriter {
  const { optimize, batchRows } = run.options.tuning;
  const longLists = new Map<string, LongList>();

  async function rewrite(bound: BoundPlan): Promise<BoundPlan> {
    const fold = (plan: BoundPlan): BoundPlan => foldCalls(plan, calculator(run.budget.account));
    const rules = optimize ? [fold, ...optimizations(sources, batchRows)] : [];
    await storeLongLists(run, bound, longLists);
    const windows = (plan: BoundPlan): BoundPlan => lowerWindows(plan, sources, batchRows);
    const aggregates = (plan: BoundPlan): BoundPlan => lowerAggregates(plan, batchBytes());
    let plan = subqueries.fill(bound);
    for (const rule of [...rules, checkScans, windows, aggregates, lowerJoinKeys, cutDeepTrees]) {
      plan = rule(plan);
      await pause(run);
    }
    run.memory.depth = Math.max(run.memory.depth, depthOf(plan));
    return plan;
  }

  function rewriteSubplan(input: BoundPlan, { named, others }: Demand): Promise<BoundPlan> {
    const needed = input.schema.filter(({ name }) => named.has(name));
    return rewrite(others || !optimize ? input : project(input, passThrough(needed)));
  }

  return { rewrite, rewriteSubplan, longLists };
}
