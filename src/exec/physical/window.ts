import { computeWindows } from '../../ops/window/window.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { carriedBy } from '../../plan/nodes/definitions.js';
import { waitedFor } from '../metrics/timing.js';
import type { Run } from '../run/run.js';
import { Flow, onAllThreads } from './flow.js';

/** The part of the free memory that rows may wait in. The sort that they come from needs the rest. */
const BUFFERS_SHARE = 1 / 2;

/** Windows over rows that come in their order. The calling thread computes them, and all threads take it from there. */
export function windowFlow(run: Run, step: BoundStep<'window'>, input: Flow): Flow {
  const metrics = run.addMetrics('window', 'gathering');
  const carried = carriedBy(step).map((field) => input.schema.findIndex(({ name }) => name === field.name));
  return new Flow(run, step.schema, (operators) => {
    run.grantMemory([metrics], BUFFERS_SHARE);
    const context = run.context(metrics);
    const rows = computeWindows(waitedFor(input.batches(), context), context, input.schema, carried, step.windows);
    return onAllThreads(run, metrics, rows, operators);
  });
}
