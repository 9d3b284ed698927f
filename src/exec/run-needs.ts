// What a run needs from its budget, as far as its plan tells before any source is opened.

import { KIB, MIB } from '../memory/sizes.js';
import { maySpill, plansIn } from '../plan/binder/step-definitions.js';
import type { LogicalPlan } from '../plan/logical/plan.js';
import type { Need, RunNeeds } from './run/run-minimum.js';
import type { Source } from './sources/source.js';
import { callsCaller } from './sources/stream-inputs.js';

const OUTPUT: Need = { least: 192 * KIB, wanted: 512 * KIB };
/** What the writer of a file format needs. */
export const ENCODING: Need = { least: 512 * KIB, wanted: 8 * MIB };
const STREAMING: Need = { least: 64 * KIB, wanted: 256 * KIB };
const READING: Need = { least: 256 * KIB, wanted: 4 * MIB };
const SPILLING: Need = { least: 2 * MIB, wanted: 8 * MIB };

function needOf(step: LogicalPlan<Source>): Need {
  if (step.op === 'source') return 'options' in step.source ? READING : STREAMING;
  return maySpill(step) ? SPILLING : STREAMING;
}

/** `output` is what the result needs on its way out, beyond a batch. If it `isDrained`, we take all its items. */
export function needsOf(plan: LogicalPlan<Source>, output: readonly Need[], isDrained: boolean): RunNeeds {
  const steps = plansIn(plan) as LogicalPlan<Source>[];
  const needs = [OUTPUT, ...output, ...steps.map(needOf)];
  const callsUser = steps.some((step) => step.op === 'callback' || (step.op === 'source' && callsCaller(step.source)));
  return {
    least: needs.reduce((sum, { least }) => sum + least, 0),
    wanted: needs.reduce((sum, { wanted }) => sum + wanted, 0),
    callsUser,
    isSelfContained: isDrained && !callsUser,
  };
}
