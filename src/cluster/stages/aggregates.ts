import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import type { Divider } from './divider.js';
import type { Division } from './division.js';
import { asColumns, bytesOfTasks, inEachTask, mapPlans, sum, tasksOf } from './division.js';
import type { StageOutput } from './stage.js';

/** Each task aggregates its own rows first, and only their states are shuffled. */
export async function divideAggregate(divider: Divider, step: BoundStep<'aggregate'>): Promise<Division> {
  const { exchanges } = divider;
  if (step.sorted) return divideSorted(divider, step);
  const rows = await divider.divide(step.input);
  if (exchanges.areTogether(rows, step.keys)) return inEachTask(rows, step);

  const schema = step.schema.slice(0, step.keys.length);
  const keys = schema.map(columnReference);
  const tasks = tasksOf(rows);
  const bits = exchanges.bitsFor(bytesOfTasks(tasks));
  const output: StageOutput =
    keys.length === 0
      ? { kind: 'rows' }
      : { kind: 'partitions', partitioning: { kind: 'hash', keys, bits, purpose: 'grouping' }, keepsOrder: false };
  const repeats = Math.min(tasks.length, divider.estimateOf(step.input).rows / divider.estimateOf(step).rows);
  const stage = await exchanges.run(inEachTask(rows, { ...step, phase: 'partial' }), output, step, repeats);
  const states = exchanges.divide(exchanges.partitionsOf(stage, schema));
  const estimatedBytes = sum(stage.bytes) / tasksOf(states).length;
  const merged = mapPlans(states, (input) => ({ ...step, input, keys, phase: 'final', estimatedBytes }));
  return { ...merged, keys: asColumns(keys) };
}

/** Lists and some quantiles have no states, so each group's rows are brought together and sorted. */
async function divideSorted(divider: Divider, step: BoundStep<'aggregate'>): Promise<Division> {
  const { input, keys } = step;
  if (keys.length > 0 && input.op === 'sort') {
    const rows = await divider.exchanges.bringTogether(await divider.divide(input.input), input, keys);
    return inEachTask(inEachTask(rows, input), step);
  }
  const rows = await divider.exchanges.gather(await divider.divide(input), input, 'a list or a quantile of all rows');
  return inEachTask(rows, step);
}
