import type { StepRunner } from '../../compute/join/steps.js';
import { BUILD_STEPS } from '../../ops/join/build-steps.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { addTime } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { WORTH_A_WORKER } from '../parallel/worker-channel.js';
import type { Run } from '../run/run.js';
import { exhaust } from './operator-chain.js';

/** Runs each step of a join's build as a fragment, with a split for each part. It is for use inside `timeOf`. */
export function stepsOnAllThreads(run: Run, metrics: MetricsHandle, footprint: number): StepRunner {
  return {
    shared: true,
    async run<Result>(step: (typeof BUILD_STEPS)[number], input: unknown, parts: unknown[]): Promise<Result[]> {
      const start = performance.now();
      const results: Result[] = [];
      const splits = parts.map((part, index) => ({ split: { index, part }, cost: WORTH_A_WORKER, footprint }));
      const job = { step: BUILD_STEPS.indexOf(step), input };
      const merge = (result: unknown): void => void results.push(result as Result);
      const fragment = { input: { kind: 'join build', job, merge }, metrics, operators: [] } as const;
      await exhaust(exchange(run, { work: () => splits, hasRoom: true }, fragment));
      // The drivers have counted their own time.
      addTime(run.context(metrics), start, -1);
      return results;
    },
  };
}
