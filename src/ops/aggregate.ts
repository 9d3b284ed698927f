// Grouping has two phases. Each thread folds its batches into groups of its own and hands their states on; the calling
// thread merges those and finishes them. All groups are held in memory, and past the budget that is OUT_OF_MEMORY.
import { type Aggregation, Aggregator } from '../compute/aggregate/aggregator.js';
import type { Batch, Batches } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import { Arena } from '../memory/arena.js';
import type { Schema } from '../plan/types.js';
import { workspaces } from './workspaces.js';

/** A thread hands its groups on once they take this many batches' worth, so that threads do not multiply the memory. */
const PARTIAL_BATCHES = 4;

async function* exportGroups(context: Context, aggregator: Aggregator, finish: boolean): Batches {
  const arena = new Arena(context.account);
  try {
    for (let start = 0; start < aggregator.groupCount; start += context.limits.rows) {
      await context.pause();
      const states: Batch = aggregator.export(
        arena,
        start,
        Math.min(context.limits.rows, aggregator.groupCount - start),
      );
      yield finish ? aggregator.finish(arena, states) : states;
      arena.reset();
    }
  } finally {
    arena.clear();
  }
}

/** Turns rows into keys and states. A group may come out more than once. */
export async function* aggregatePartly(input: Batches, context: Context, schema: Schema, plan: Aggregation): Batches {
  const aggregator = new Aggregator(context.account, plan, context.constantHash);
  try {
    for await (const { batch, arena, frame } of workspaces(input, context, schema)) {
      aggregator.update(arena, frame, batch.length);
      if (aggregator.groupCount < PARTIAL_BATCHES * context.limits.rows) continue;
      for await (const states of exportGroups(context, aggregator, false)) yield { ...states, ordinal: batch.ordinal };
      aggregator.free();
    }
    yield* exportGroups(context, aggregator, false);
  } finally {
    aggregator.free();
  }
}

/** Turns keys and states into keys and results. */
export async function* mergeAggregates(input: Batches, context: Context, plan: Aggregation): Batches {
  const aggregator = new Aggregator(context.account, plan, context.constantHash);
  try {
    for await (const { batch, arena } of workspaces(input, context, [])) aggregator.merge(arena, batch);
    yield* exportGroups(context, aggregator, true);
  } finally {
    aggregator.free();
  }
}
