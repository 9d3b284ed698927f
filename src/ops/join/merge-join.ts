// A join of two inputs that are sorted by its keys, which keeps that order.
//
// The right rows of a batch that come before its last key are all that there are of their keys. They become a small
// table, and the left rows before that key stream past it. The last key may go on for any number of batches, so its
// rows are materialized, on disk if need be, and each batch of left rows with that key meets them a batch at a time.
//
// So it holds a batch of each side, a table of one batch, and as much of one key as its allowance permits.
import { filledBits } from '../../compute/column/bitmap.js';
import { type Batch, type Batches, bitmapBytes } from '../../compute/column/column.js';
import { type Context, canKeep } from '../../compute/context.js';
import { type JoinSpec, Prober } from '../../compute/join/prober.js';
import { type JoinTable, TableBuilder } from '../../compute/join/table.js';
import {
  readSpillable,
  releaseSpillable,
  type SpillableBatches,
  SpillableWriter,
} from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { paced } from '../paced.js';
import type { KeyBound, SortedCursor } from './sorted-cursor.js';

/** A table of one batch may take the room of this many. */
const TABLE_BATCHES = 4;

/** An inner, semi or anti join, in which the left side probes. */
export async function* mergeJoin(left: SortedCursor, right: SortedCursor, context: Context, spec: JoinSpec): Batches {
  using prober = new Prober(context, spec);
  using builder = new TableBuilder(context, spec.build);
  using arena = new Arena(context.account);

  function tableOf(rows?: Batch): Promise<JoinTable> {
    builder.free();
    if (rows) builder.add(rows);
    return builder.finish(TABLE_BATCHES * context.limits.bytes);
  }

  async function* probe(table: JoinTable, bound?: KeyBound): Batches {
    for await (const { rows } of left.takeAll(bound)) yield* paced(context, prober.join(table, rows));
  }

  async function materializeKey(bound: KeyBound): Promise<SpillableBatches> {
    using writer = new SpillableWriter(context);
    // Where only the key decides whether a left row comes out, any right row stands for all.
    const needsAll = spec.pairs || spec.where !== undefined;
    for await (const { rows } of right.takeAll(bound)) {
      arena.reset();
      if (writer.rows === 0 || needsAll) writer.add(arena, rows, writer.rows === 0 || canKeep(context));
    }
    return writer.finish();
  }

  async function* joinOneKey(bound: KeyBound): Batches {
    const spillable = await materializeKey(bound);
    try {
      for await (const { rows } of left.takeAll(bound)) {
        arena.reset();
        const matched = filledBits(arena, rows.length, false);
        for (const block of readSpillable(context, spillable, 'again')) {
          const soFar = yield* paced(context, prober.match(await tableOf(block), rows, matched));
          arena.heap.write(matched, arena.heap.bytes(soFar, bitmapBytes(rows.length)));
        }
        const alone = prober.probeRows(rows, matched);
        if (alone) yield alone;
      }
    } finally {
      releaseSpillable(context.account.allocator, spillable);
    }
  }

  while (await left.hasRows()) {
    const key = left.nextKey;
    await right.skip({ key, inclusive: false });
    if (!(await right.hasRows())) break;
    const complete = { key: right.lastKey, inclusive: false };
    if (Buffer.compare(key, complete.key) === 0) yield* joinOneKey({ key, inclusive: true });
    else {
      const { rows } = right.take(complete);
      yield* probe(await tableOf(rows.length > 0 ? rows : undefined), complete);
    }
  }
  if (spec.probeRows === 'unmatched') yield* probe(await tableOf());
}
