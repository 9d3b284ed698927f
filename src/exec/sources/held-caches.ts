import { plansIn } from '../../plan/binder/step-definitions.js';
import type { LogicalPlan } from '../../plan/logical/plan.js';
import type { Source } from './source.js';

/** Keeps the rows of a plan's caches from when its run is asked for, since that may have to wait before it opens them. */
export function holdCaches(plan: LogicalPlan<Source>): AsyncDisposable {
  const releases: (() => Promise<void>)[] = [];
  const release = async (): Promise<void> => void (await Promise.all(releases.map((each) => each())));
  try {
    for (const step of plansIn(plan) as LogicalPlan<Source>[]) {
      if (step.op === 'source' && step.source.format === 'cache') releases.push(step.source.rows.hold());
    }
  } catch (error) {
    // Each of these is still held by its owner, so nothing is freed.
    void release();
    throw error;
  }
  return { [Symbol.asyncDispose]: release };
}
