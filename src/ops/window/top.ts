// Drops rows that a filter on their rank is sure to reject, before they are sorted. Each thread remembers the leading
// keys of each group, and holds the rows that were leading when they came. Whenever those have multiplied, it drops the
// ones that have been overtaken. What does not fit its room it passes on, since the filter is still applied.

import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { splitRows } from '../../compute/column/batch-limits.js';
import { selectBits } from '../../compute/column/bitmap.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import { filterBatch, sliceBatch, takeBatch } from '../../compute/column/take.js';
import { type Context, mustSpill } from '../../compute/context.js';
import { type GroupsAndKeys, GroupTopN } from '../../compute/window/group-top-n.js';
import { Arena } from '../../memory/arena.js';
import type { TopRows } from '../../plan/bound/window.js';
import type { Schema } from '../../types/data-type.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';

/** The part of a driver's room that the groups may fill, and likewise the rows. Both grow by doubling. */
const SHARE = 0.25;
/** Compacting fewer rows than this is not worth the calls. */
const LEAST_TO_COMPACT = 1024;
/** Compacting copies the leaders, so the rows first grow `usual` times over, or `least` times if room is short. */
const GROWTH = { usual: 3, least: 2 };
/** If more than this part of the rows gets through although the groups fill their room, looking at them is a waste. */
const USELESS = 0.75;

export async function* topRows(input: Batches, context: Context, schema: Schema, plan: TopRows): Batches {
  using tops = new GroupTopN(context, plan);
  using scratch = new Arena(context.account);
  /** The groups and sort keys of the rows that are held, and then their own columns. */
  using held = new BatchBuilder(context.account);
  let [seen, passed, compacted] = [0, 0, 0];
  let useful = true;

  function* leaders(): Generator<Batch> {
    for (const { start, count } of splitRows(scratch, held.batch, context.limits)) {
      const rows = sliceBatch(scratch, held.batch, start, count);
      const bits = tops.markTop(scratch, rows.columns as GroupsAndKeys);
      const selection = selectBits(scratch, bits, count);
      if (selection.count > 0) yield takeBatch(scratch, rows, selection);
      scratch.reset();
    }
  }

  function compact(): void {
    using kept = new BatchBuilder(context.account);
    for (const rows of leaders()) kept.append(scratch, rows);
    held.clear();
    if (kept.length > 0) held.append(scratch, kept.batch);
    compacted = held.length;
  }

  function* release(): Generator<Batch> {
    for (const { length, columns } of leaders()) {
      passed += length;
      yield { length, columns: columns.slice(2) };
    }
    held.free();
    compacted = 0;
  }

  for await (const { batch, arena, evaluation } of workspaces(bounded(input, context), context, schema)) {
    const { length, columns } = batch;
    const located = useful && tops.locate(arena, evaluation, length);
    if (!located) yield batch;
    else if (mustSpill(context, tops.bytes / SHARE)) {
      yield* release();
      tops.free();
      useful = passed < USELESS * seen;
      [seen, passed] = [0, 0];
      yield batch;
    } else {
      seen += length;
      const rows = filterBatch(arena, { length, columns: [...located, ...columns] }, tops.insert(arena, located));
      if (rows.length > 0) held.append(arena, rows);
      const growth = mustSpill(context, (2 * held.bytes) / SHARE) ? GROWTH.least : GROWTH.usual;
      if (held.length >= Math.max(LEAST_TO_COMPACT, growth * compacted)) compact();
      if (mustSpill(context, held.bytes / SHARE)) yield* release();
      await context.pause();
    }
  }
  yield* release();
}
