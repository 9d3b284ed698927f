// An as-of join of two inputs that are sorted by group and then by time. Each batch of right rows serves the left rows
// whose answer no later batch can change. Looking backward, its last row is kept for those that come before the next.
// So it holds a batch of each side and one row, however large a group is.
import { BatchBuilder } from '../../compute/column/batch-builder.js';
import type { Batches } from '../../compute/column/column.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { type AsOfIndex, findNearest } from '../../compute/join/as-of-index.js';
import { AsOfMatcher, type AsOfSpec, type KeyedBatch } from '../../compute/join/as-of-matcher.js';
import { Arena } from '../../memory/arena.js';
import { paced } from '../paced.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';
import type { KeyBound, SortedCursor } from './sorted-cursor.js';

export async function* joinAsOf(left: SortedCursor, right: SortedCursor, context: Context, spec: AsOfSpec): Batches {
  using matcher = new AsOfMatcher(context, spec);
  using last = new BatchBuilder(context.account);
  using scratch = new Arena(context.account);
  let carried: KeyedBatch | undefined;

  async function* serve(candidates: KeyedBatch | undefined, bound?: KeyBound): Batches {
    for await (const piece of left.takeAll(bound)) {
      yield* matcher.match(piece, candidates);
      await context.pause();
    }
  }

  function keepLast({ rows, keys }: KeyedBatch): KeyedBatch {
    last.clear();
    last.append(scratch, sliceBatch(scratch, { ...rows, columns: [...rows.columns, keys] }, rows.length - 1, 1));
    scratch.reset();
    const { columns } = last.batch;
    return { rows: { length: 1, columns: columns.slice(0, -1) }, keys: columns.at(-1)! };
  }

  while ((await left.hasRows()) && (await right.hasRows())) {
    const { nextKey, lastKey } = right;
    const candidates = right.take();
    if (spec.direction === 'forward') yield* serve(candidates, { key: lastKey, inclusive: true });
    else {
      yield* serve(carried, { key: nextKey, inclusive: false });
      yield* serve(candidates, { key: lastKey, inclusive: false });
      carried = keepLast(candidates);
    }
  }
  yield* serve(carried);
}

/** The same join for left rows in any order, where the right side is in memory. */
export async function* lookUpAsOf(input: Batches, context: Context, spec: AsOfSpec, index: AsOfIndex): Batches {
  using matcher = new AsOfMatcher(context, spec);
  for await (const { batch, arena, evaluation } of workspaces(bounded(input, context), context, spec.left.schema))
    yield* paced(
      context,
      matcher.pair(batch, index.rows, () => findNearest(arena, evaluation, spec, index, batch.length)),
    );
}
