import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { KeyRange } from '../../compute/keys/key-ranges.js';
import { mergeCursors, mergeSorted } from '../../compute/keys/merge.js';
import { readSpillable, type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { limit } from '../limit.js';
import { paced } from '../paced.js';
import { blockLimits } from './runs.js';

const readers = (context: Context, runs: readonly SpillableBatches[]) =>
  runs.map((run) => readSpillable(context, run, 'last'));

/** Merges runs into one longer run on disk. Rows past `wanted` may be left out. */
export async function mergeToRun(
  context: Context,
  runs: readonly SpillableBatches[],
  wanted = Infinity,
): Promise<SpillableBatches> {
  const writer = new SpillableWriter(context);
  using arena = new Arena(context.account);
  for (const block of mergeSorted(context.account, readers(context, runs), blockLimits(context), true)) {
    writer.add(arena, block, false);
    arena.reset();
    if (writer.rows >= wanted) break;
    await context.pause();
  }
  context.counters.add('extraPasses', 1);
  return writer.finish();
}

/** The records of all runs, in order. */
export async function* mergeToRecords(context: Context, runs: readonly SpillableBatches[]): Batches {
  if (runs.length === 0) return;
  yield* paced(context, mergeSorted(context.account, readers(context, runs), context.limits, false));
}

/** The first `rows` records of a range, in order. */
export function mergeRange(context: Context, range: KeyRange): Batches {
  return limit(paced(context, mergeCursors(context.account, range, context.limits, false)), context, range.rows, 0);
}
