import type { BoundPlan } from '../../bound/plan.js';
import { rewriteSteps } from '../../bound/shared.js';
import type { Sources } from '../../estimates/estimate.js';
import { answerFromSummary } from './answer-from-summary.js';
import { dropDependentKeys } from './drop-dependent-keys.js';
import { shareSums } from './share-sums.js';
import { splitStructKeys } from './split-struct-keys.js';

/** Gives each grouping fewer keys and aggregates to compute, or its answer outright. */
export function simplifyAggregates(root: BoundPlan, sources: Sources): BoundPlan {
  const withSharedSums = (step: BoundPlan): BoundPlan => (step.op === 'aggregate' ? shareSums(step) : step);
  return rewriteSteps(root, (step) => {
    if (step.op !== 'aggregate') return step;
    const fewer = step.keys.length === 0 ? answerFromSummary(step, sources) : dropDependentKeys(step);
    const simpler = fewer.op === 'aggregate' ? splitStructKeys(fewer) : fewer;
    return simpler.op === 'project' ? { ...simpler, input: withSharedSums(simpler.input) } : withSharedSums(simpler);
  });
}
