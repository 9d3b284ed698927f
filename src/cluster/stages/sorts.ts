// Sorts, and the windows that depend on their order.

import type { BoundPlan, BoundSortKey, BoundStep } from '../../plan/bound/plan.js';
import type { TopRows } from '../../plan/bound/window.js';
import { commonKeyCount } from '../../plan/bound/windows.js';
import { orderOf } from '../../plan/lowering/window-sorts.js';
import type { Divider } from './divider.js';
import type { Division } from './division.js';
import { bytesOfTasks, inEachTask, isOneTask, pickTasks, schemaOf, tasksOf, withColumnsFor } from './division.js';
import type { StageOutput } from './stage.js';
import { MOST_PARTITIONS } from './stage.js';

/** A sample runs no more than so many of a stage's tasks. */
const MOST_SAMPLED = 256;

export async function divideSort(divider: Divider, step: BoundStep<'sort'>, keyCount?: number): Promise<Division> {
  const { exchanges } = divider;
  const { input, keys, hashedKeys, perGroup, limit } = step;
  const rows = await divider.divide(input);
  if (hashedKeys) {
    const partitionKeys = keys.slice(0, hashedKeys).map(({ expression }) => expression);
    return inEachTask(await exchanges.bringTogether(rows, input, partitionKeys, perGroup), step);
  }
  if (limit === undefined) return inEachTask(await inRanges(divider, rows, input, keys, keyCount, perGroup), step);
  // The limit step above keeps the first of what the tasks give.
  const candidates = inEachTask(rows, step);
  return isOneTask(rows) ? candidates : inEachTask(await inRanges(divider, candidates, step, keys), step);
}

/**
 * The same rows, with each task's keys before those of the next. Rows with equal keys keep their order. With a
 * `keyCount`, those that are equal in so many of the first keys are in one task.
 */
export async function inRanges(
  { exchanges }: Divider,
  given: Division,
  like: BoundPlan,
  allKeys: readonly BoundSortKey[],
  keyCount?: number,
  top?: TopRows,
): Promise<Division> {
  if (exchanges.isSmall(given)) return given;
  const [keys, schema] = [allKeys.slice(0, keyCount), schemaOf(given)];
  const repeats = exchanges.isRepeatable(given) && !top;
  const sampled = repeats
    ? await exchanges.run(...sampleOf(given, keys), like)
    : await exchanges.run(given, { kind: 'rows', sample: keys, top }, like);
  const rows = repeats ? given : exchanges.read(sampled, schema);
  if (exchanges.isSmall(rows)) return rows;

  const stride = MOST_PARTITIONS >> exchanges.bitsFor(bytesOfTasks(tasksOf(rows)));
  const chosen = sampled.quantiles!.filter((_, place) => (place + 1) % stride === 0);
  // A key that fills much of a partition gets one to itself, which ends at the least key after it.
  const bounds = [...new Set(chosen.map((key, place) => (key === chosen[place - 1] ? `${key}00` : key)))];
  const partitioning = { kind: 'ranges', keys, bounds } as const;
  const stage = await exchanges.run(rows, { kind: 'partitions', partitioning, keepsOrder: true }, like);
  const hasOneKey = (partition: number): boolean =>
    keyCount === undefined && bounds[partition] === `${bounds[partition - 1]}00`;
  return exchanges.divide(exchanges.partitionsOf(stage, schema, hasOneKey));
}

/** A stage that reads only the keys of some tasks' rows. */
function sampleOf(rows: Division, keys: readonly BoundSortKey[]): [Division, StageOutput] {
  const stride = Math.ceil(tasksOf(rows).length / MOST_SAMPLED);
  const some = pickTasks(rows, (place) => place % stride === 0);
  return [
    withColumnsFor(
      some,
      keys.map(({ expression }) => expression),
    ),
    { kind: 'count', sample: keys },
  ];
}

/** A window needs each of its partitions in one task, and in order. */
export async function divideWindow(divider: Divider, step: BoundStep<'window'>): Promise<Division> {
  const { input } = step;
  const keyCount = commonKeyCount(step.windows);
  const { keys, hashedKeys } = orderOf(input);
  if (keyCount > 0 && hashedKeys) return inEachTask(await divider.divide(input), step);
  if (keyCount === 0 || keys.length < keyCount)
    return inEachTask(
      await divider.exchanges.gather(await divider.divide(input), input, 'a window over all rows'),
      step,
    );
  // The rows are in order already, which later windows may count on too.
  const rows =
    input.op === 'sort' && input.limit === undefined
      ? await divideSort(divider, input, keyCount)
      : await inRanges(divider, await divider.divide(input), input, keys, keyCount);
  return inEachTask(rows, step);
}
