// A dynamic filter goes from a build side to the steps that run after it. Here the keys go the other way: a small table
// that has thinned a join's probe side is run first, and thins the build side too, by a semi join.

import { inputsOf } from '../../bound/inputs.js';
import { type Join, keepsUnmatched, OTHER_SIDE } from '../../bound/joins.js';
import type { BoundPlan } from '../../bound/plan.js';
import { rewriteSteps, share } from '../../bound/shared.js';
import type { Sources } from '../../estimates/estimate.js';
import { shareMatched } from '../../estimates/join-size.js';
import type { Estimator } from '../../nodes/definitions.js';
import { originsOf, semiJoin } from './key-origins.js';

/** The semi join must leave no more than this share of the build side. */
const MOST_LEFT = 0.3;
/** It takes time to start, which only a join of this many batches repays. */
const LEAST_BATCHES = 2;

export function reduceBuilds(root: BoundPlan, estimateOf: Estimator, sources: Sources, batchRows: number): BoundPlan {
  function rowsScanned(plan: BoundPlan): number {
    if (plan.op === 'scan') return sources[plan.source]?.statistics?.rows ?? Infinity;
    return plan.op === 'shared' ? Infinity : inputsOf(plan).reduce((sum, input) => sum + rowsScanned(input), 0);
  }

  function reduced(join: Join): Join {
    const [build, probe] = [join.build, OTHER_SIDE[join.build]];
    if (join.type === 'mark' || keepsUnmatched(join.type, build)) return join;
    const held = estimateOf(join[build]);
    // With a second key, a thinner build side also makes a better dynamic filter for the probe side.
    const thinsProbe = join.keys.length > 1 && !keepsUnmatched(join.type, probe);
    const rows = Math.max(held.rows, thinsProbe ? estimateOf(join[probe]).rows : 0);
    if (!held.known || rows < LEAST_BATCHES * batchRows) return join;
    for (const pair of join.keys) {
      const key = pair[build];
      if (key.op !== 'column') continue;
      // A shared step gets no dynamic filters, so it must be cheap without them.
      const origin = originsOf(join[probe], pair[probe]).find((origin) => {
        if (rowsScanned(origin.plan) > held.rows) return false;
        const trial = semiJoin({ plan: join[build], key }, origin);
        return shareMatched(trial, 'left', { left: held, right: estimateOf(trial.right) }) <= MOST_LEFT;
      });
      if (!origin) continue;
      const plan = share(origin.plan);
      return {
        ...join,
        [probe]: origin.replace(plan),
        [build]: semiJoin({ plan: join[build], key }, { ...origin, plan }),
      };
    }
    return join;
  }

  return rewriteSteps(root, (step) => (step.op === 'join' ? reduced(step) : step));
}
