import type { Batches } from '../../compute/column/column.js';
import { ifEmpty } from '../../ops/expand.js';
import { sample } from '../../ops/sample.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { carriedBy } from '../../plan/nodes/definitions.js';
import { waitedFor } from '../metrics/timing.js';
import { measured } from '../parallel/fragment.js';
import type { Run } from '../run/run.js';
import { Flow, onAllThreads, onCallingThread } from './flow.js';

/** Repeating rows is an operator for any thread. Counting them, or seeing that there are none, takes the calling one. */
export function reshapingFlow(
  run: Run,
  step: BoundStep<'expand' | 'explode' | 'if empty' | 'sample'>,
  input: Flow,
): Flow {
  const positionOf = (name: string): number => input.schema.findIndex((field) => field.name === name);
  const carried = carriedBy(step).map(({ name }) => positionOf(name));
  if (step.op === 'expand') return input.through({ op: 'expand', carried, variants: step.variants }, step.schema);
  if (step.op === 'explode') {
    const explosion = { list: positionOf(step.column), carried, outer: step.outer, position: step.position };
    return input.through({ op: 'explode', explosion }, step.schema);
  }
  const metrics = run.addMetrics(step.op);
  const context = run.context(metrics);
  const operate = (batches: Batches): Batches =>
    step.op === 'sample' ? sample(batches, context, step.fraction, step.seed) : ifEmpty(batches, context, step.rows);
  return new Flow(run, step.schema, (operators) => {
    const rows = operate(waitedFor(input.batches(), context));
    // A stream is pulled no further than its consumer needs, unless a step is going to need all of it.
    return operators.some((operator) => operator.metrics.blocking)
      ? onAllThreads(run, metrics, rows, operators)
      : onCallingThread(run, measured(rows, context), operators);
  });
}
