import type { Batch, Batches } from '../../compute/column/column.js';
import { fromRecords } from '../../compute/column/records.js';
import { slice } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import type { KeyRange } from '../../compute/keys/key-ranges.js';
import { mergeCursors, mergeSorted } from '../../compute/keys/merge.js';
import { readSpillable, type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import type { Schema } from '../../types/data-type.js';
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
  for (const block of mergeSorted(context.account, readers(context, runs), blockLimits(context), 'keys and records')) {
    writer.add(arena, block, false);
    arena.reset();
    if (writer.rows >= wanted) break;
    await context.pause();
  }
  context.counters.add('extraPasses', 1);
  return writer.finish();
}

/** Turns the first `wanted` of some merged records into columns. */
async function* rowsOf(context: Context, schema: Schema, merged: Iterable<Batch>, wanted: number): Batches {
  using arena = new Arena(context.account);
  let left = wanted;
  for (const { length, columns } of merged) {
    yield fromRecords(arena, schema, slice(arena, columns[0]!, 0, Math.min(length, left)));
    left -= length;
    if (left <= 0) return;
    arena.reset();
    await context.pause();
  }
}

/** The rows of all runs, in order. */
export async function* mergeToRows(context: Context, schema: Schema, runs: readonly SpillableBatches[]): Batches {
  if (runs.length === 0) return;
  const records = mergeSorted(context.account, readers(context, runs), context.limits, 'records');
  yield* rowsOf(context, schema, records, Infinity);
}

/** The first `rows` rows of a range, in order. */
export function mergeRange(context: Context, schema: Schema, range: KeyRange): Batches {
  const { account, limits } = context;
  return rowsOf(context, schema, mergeCursors(account, range, limits, 'records in place'), range.rows);
}
