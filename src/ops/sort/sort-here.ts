import type { Batches } from '../../compute/column/column.js';
import { type Context, roomOf } from '../../compute/context.js';
import { releaseSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import type { BoundSortKey } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import { mergeToRows, mergeToRun } from './merge.js';
import { buildRuns } from './runs.js';

/** The part of the room that the blocks of a merge's runs may fill. */
const BLOCKS_SHARE = 0.5;

/** Both phases of a sort on this one thread, for an operator that sorts as a part of its own work. */
export async function* sortHere(
  input: Batches,
  context: Context,
  schema: Schema,
  keys: readonly BoundSortKey[],
): Batches {
  const runs: SpillableBatches[] = [];
  const release = (count: number): void => {
    for (const run of runs.splice(0, count)) releaseSpillable(context.account.allocator, run);
  };
  try {
    await buildRuns(input, context, schema, { keys, limit: undefined, watched: undefined }, (result) => {
      if ('run' in result) runs.push(result.run);
    });
    const largest = runs.reduce((most, run) => Math.max(most, run.largest), 1);
    const fanIn = Math.max(2, Math.floor((BLOCKS_SHARE * roomOf(context)) / largest));
    for (; runs.length > fanIn; release(fanIn)) runs.push(await mergeToRun(context, runs.slice(0, fanIn)));
    yield* mergeToRows(context, schema, runs);
  } finally {
    release(runs.length);
  }
}
