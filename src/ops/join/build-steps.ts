// The steps of a join's build as the splits of a fragment, so that every thread can take part.

import type { Context } from '../../compute/context.js';
import { boundKeys, linkRows, markCodes } from '../../compute/join/chains.js';
import type { BuildStep } from '../../compute/join/steps.js';
import { copyRows } from '../../compute/join/table.js';
import { Arena } from '../../memory/arena.js';
import { surveyKeys } from './dynamic-filters.js';

/** A worker is told a step by its place here. */
export const BUILD_STEPS: readonly BuildStep<never, never, unknown>[] = [
  surveyKeys,
  copyRows,
  boundKeys,
  markCodes,
  linkRows,
];

export interface BuildJob {
  readonly step: number;
  readonly input: unknown;
}

export async function runBuildStep(context: Context, { step, input }: BuildJob, part: unknown): Promise<unknown> {
  using arena = new Arena(context.account);
  return await BUILD_STEPS[step]!(context, arena, input as never, part as never);
}
