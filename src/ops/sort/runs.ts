// Sorting has two phases. In the first, each thread turns its rows into byte keys and records, and whenever they fill
// its room, radix-sorts them into a run. Runs stay in the heap while they fit, and go to disk after that. In the second
// they are merged, holding one small block of each; if there are too many for that, some are merged into longer runs
// first. Every key ends in its row's ordinal, which makes the sort stable on any number of threads.

import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { type BatchLimits, splitRows } from '../../compute/column/batch-limits.js';
import { selectBits } from '../../compute/column/bitmap.js';
import type { Batch, Batches, Column, Selection } from '../../compute/column/column.js';
import { fromRecords, toRecords } from '../../compute/column/records.js';
import { scalarAt } from '../../compute/column/scalars.js';
import { filterBatch, slice, take, takeBatch } from '../../compute/column/take.js';
import { type Context, canKeep, mustSpill, roomOf } from '../../compute/context.js';
import { encodeSortKeys, type KeyPart, keyPartOf, SORT_BYTES_PER_ROW, sortRows } from '../../compute/keys/sort-keys.js';
import { type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import { KIB, MIB } from '../../memory/sizes.js';
import type { BoundSortKey } from '../../plan/bound/plan.js';
import { ascending, ORDINAL } from '../../plan/bound/sorts.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { Schema } from '../../types/data-type.js';
import { makeRoom } from '../make-room.js';
import { bounded } from '../reshape.js';
import { type Workspace, workspaces } from '../workspaces.js';
import { Cutoff } from './cutoff.js';

/** The part of a driver's room that unsorted rows may fill. Their buffer grows by doubling. */
const BUFFER_SHARE = 0.4;
/** Sorting more at once misses the cache, and holds up the event loop. */
const LARGEST_RUN = 16 * MIB;
/** Blocks are small enough that a merge can hold this many in one driver's room, within bounds. */
const BLOCKS = { perRoom: 256, least: 8 * KIB, most: 256 * KIB };
/** Later runs have smaller blocks: half the size after this many. So the memory to merge them all grows very slowly. */
const RUNS_TO_HALVE = 64;
/** With a limit, rows are sorted and cut back once there are twice as many as are wanted, and at least this many. */
const LEAST_TO_CUT = 1024;
/** With a limit, each piece of a batch may have this many times the rows of the last. */
const PIECE_GROWTH = 8;

export interface Sorting {
  readonly keys: readonly BoundSortKey[];
  readonly limit: number | undefined;
  /** The place of the column whose value in the last wanted row is worth reporting. */
  readonly watched: number | undefined;
}

/** A driver's results: each run, and with a limit, a value that the first key of a wanted row cannot be beyond. */
export type Sorted = { readonly run: SpillableBatches } | { readonly bound: Scalar };

/** The size of the blocks of a run that has `earlier` ones before it on its thread. */
export function blockLimits(context: Context, earlier = 0): BatchLimits {
  const first = Math.min(BLOCKS.most, roomOf(context) / BLOCKS.perRoom);
  return { rows: context.limits.rows, bytes: Math.max(BLOCKS.least, first / (1 + earlier / RUNS_TO_HALVE)) };
}

/** Rows on their way to a run, on one thread. */
class RunBuilder extends Composite {
  readonly #context: Context;
  readonly #schema: Schema;
  readonly #sorting: Sorting;
  readonly #merge: (result: Sorted) => void;
  readonly #keys: readonly BoundSortKey[];
  readonly #parts: readonly KeyPart[];
  /** Keys, records, and the values of the first key if the cutoff needs them. */
  readonly #buffer: BatchBuilder;
  readonly #writer: SpillableWriter;
  readonly #cutoff: Cutoff;
  /** How many rows the buffer takes before it is cut back to the limit. */
  readonly #cutAt: number;
  #runs = 0;

  constructor(context: Context, schema: Schema, sorting: Sorting, merge: (result: Sorted) => void) {
    super();
    this.#context = context;
    this.#schema = schema;
    this.#sorting = sorting;
    this.#merge = merge;
    this.#keys = [...sorting.keys, ascending(ORDINAL)];
    this.#parts = this.#keys.map(keyPartOf);
    this.#buffer = this.own(new BatchBuilder(context.account));
    this.#writer = this.own(new SpillableWriter(context));
    this.#cutoff = this.own(new Cutoff(context.account, this.#parts[0]!));
    this.#cutAt = Math.max(Math.min(LEAST_TO_CUT, context.limits.rows >> 3), 2 * (sorting.limit ?? Infinity));
  }

  get #bytes(): number {
    return this.#buffer.bytes + SORT_BYTES_PER_ROW * this.#buffer.length;
  }

  async add({ batch, arena, evaluation }: Workspace): Promise<void> {
    const values = this.#keys.map(({ expression }) => evaluation.evaluate(expression));
    if (this.#sorting.limit === undefined) return this.#append(arena, batch, values);
    // While many rows are within the cutoff, a few go first and tighten it for the rest. Those are the last ones, so
    // that input in the reverse of the wanted order is not kept whole.
    for (let end = batch.length, size = this.#cutAt; end > 0; size *= PIECE_GROWTH) {
      const within = selectBits(arena, this.#cutoff.testValues(arena, slice(arena, values[0]!, 0, end)), end);
      if (within.count === 0) return;
      const skipped = within.count > 2 * size ? within.count - size : 0;
      const piece = { rows: within.rows + 4 * skipped, count: within.count - skipped };
      end = skipped && arena.heap.u32(piece.rows);
      await this.#append(arena, batch, values, piece.count < batch.length ? piece : undefined);
    }
  }

  /** Puts the rows of a batch, or the `piece` of them, into the buffer. `values` has those of each key. */
  async #append(arena: Arena, batch: Batch, values: readonly Column[], piece?: Selection): Promise<void> {
    const own = piece ? values.map((column) => take(arena, column, piece)) : values;
    const encoded = encodeSortKeys(arena, this.#parts, own, piece?.count ?? batch.length);
    const wanted = this.#cutoff.testKeys(arena, encoded);
    const withValues = this.#sorting.limit !== undefined && this.#cutoff.comparesValues;
    const keys = { length: encoded.length, columns: withValues ? [encoded, own[0]!] : [encoded] };
    const { length, columns } = filterBatch(arena, keys, wanted);
    if (length === 0) return;
    const rows = filterBatch(arena, piece ? takeBatch(arena, batch, piece) : batch, wanted);
    this.#buffer.append(arena, { length, columns: columns.toSpliced(1, 0, toRecords(arena, this.#schema, rows)) });
    if (this.#bytes > LARGEST_RUN || mustSpill(this.#context, this.#bytes / BUFFER_SHARE))
      await this.flush(canKeep(this.#context));
    else if (this.#buffer.length >= this.#cutAt) await this.#cutBack();
  }

  /** Hands over the rows so far as a run. */
  async flush(keep: boolean): Promise<void> {
    if (this.#buffer.length === 0) return;
    await this.#sort((arena, { length, columns }, block) =>
      this.#writer.add(arena, { length, columns: columns.slice(0, 2) }, keep, block),
    );
    this.#runs++;
    this.#merge({ run: this.#writer.finish() });
  }

  async #cutBack(): Promise<void> {
    using kept = new BatchBuilder(this.#context.account);
    using scratch = new Arena(this.#context.account);
    await this.#sort((arena, batch, block) => kept.append(arena, takeBatch(arena, batch, block)));
    this.#buffer.append(scratch, kept.batch);
  }

  /** Empties the buffer, in order and up to the limit, into `receive`. */
  async #sort(receive: (arena: Arena, batch: Batch, block: Selection) => void): Promise<void> {
    const { account, pause } = this.#context;
    const { limit = Infinity } = this.#sorting;
    const { batch } = this.#buffer;
    using sorting = new Arena(account);
    using arena = new Arena(account);
    const { rows } = await sortRows(sorting, batch.columns[0]!, pause);
    const order = { rows, count: Math.min(batch.length, limit) };
    if (order.count === limit) this.#setCutoff(arena, batch, arena.heap.u32(rows + 4 * (limit - 1)));
    for (const { start, count } of splitRows(arena, batch, blockLimits(this.#context, this.#runs), order)) {
      receive(arena, batch, { rows: rows + 4 * start, count });
      arena.reset();
      await pause();
    }
    this.#buffer.clear();
  }

  #setCutoff(arena: Arena, { columns }: Batch, row: number): void {
    const [keys, records, values] = columns;
    this.#cutoff.set(arena, keys!, values, row);
    const { watched } = this.#sorting;
    if (watched === undefined) return;
    const column = fromRecords(arena, this.#schema, slice(arena, records!, row, 1)).columns[watched]!;
    this.#merge({ bound: scalarAt(arena.heap, column, this.#schema[watched]!.type, 0) });
  }
}

/** The first phase of sorting. */
export async function buildRuns(
  input: Batches,
  context: Context,
  schema: Schema,
  sorting: Sorting,
  merge: (result: Sorted) => void,
): Promise<void> {
  using builder = new RunBuilder(context, schema, sorting, merge);
  const keys = sorting.keys.map(({ expression }) => expression);
  const batches = makeRoom(bounded(input, context), context, schema, keys);
  for await (const workspace of workspaces(batches, context, schema)) await builder.add(workspace);
  // The buffer is about to go, so its rows can take its place.
  await builder.flush(context.account.used < context.account.allowance / 1.5 && !context.account.underPressure);
}
