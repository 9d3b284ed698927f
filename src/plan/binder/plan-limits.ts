import { SpillwayError } from '../../errors/spillway-error.js';
import type { LogicalPlan } from '../logical/plan.js';
import { inputPlansOf, plansIn } from './step-definitions.js';

/** All the steps on the way from a source to the result may hold a batch at once. */
const MAX_DEPTH = 10_000;

/** A part that is read again for each use counts each time, since it gets operators each time. */
const MAX_STEPS = 500_000;

/** Rejects a plan that is too large to run. A chain of unions is one level, and a `shared` part counts once. */
export function checkPlanSize(root: LogicalPlan, shared: { has(plan: LogicalPlan): boolean }): void {
  const reached = new Map([[root, { depth: 0, uses: 1 }]]);
  let steps = 0;
  for (const plan of plansIn(root).toReversed()) {
    const { depth, uses } = reached.get(plan)!;
    const runs = shared.has(plan) ? 1 : uses;
    steps += runs;
    if (depth > MAX_DEPTH) throw tooLarge(`${MAX_DEPTH} steps in a row`);
    if (steps > MAX_STEPS) throw tooLarge(`${MAX_STEPS} steps in all`);
    for (const input of inputPlansOf(plan)) {
      const continuesChain = plan.op === 'union' && input.op === 'union' && !shared.has(input);
      const before = reached.get(input) ?? { depth: 0, uses: 0 };
      reached.set(input, {
        depth: Math.max(before.depth, continuesChain ? depth : depth + 1),
        uses: before.uses + runs,
      });
    }
  }
}

function tooLarge(limit: string): SpillwayError {
  return new SpillwayError(
    'LIMIT_EXCEEDED',
    `The pipeline has more than ${limit}. Run a part of it with cache(), and add the other steps to the result.`,
  );
}
