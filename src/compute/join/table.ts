import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { BatchBuilder } from '../column/batch-builder.js';
import { type Batch, storageOf, widthOf } from '../column/column.js';
import type { Context } from '../context.js';
import { readSpillable, type SpillableBatches } from '../spill/spillable-batches.js';
import { type Chains, chainRows, isPlainColumn } from './chains.js';
import type { JoinInput } from './keys.js';
import { indexRanges, RANGE_BYTES_PER_ROW, type RangeIndex } from './range-index.js';
import { localSteps } from './steps.js';
import { encodeText } from './text-codes.js';

export { type JoinInput, keysOf } from './keys.js';

/** The build side of a join, with its rows chained by key. It is plain data, and all threads probe the same one. */
export interface JoinTable {
  readonly rows: Batch;
  readonly chains: Chains;
  readonly ranges: RangeIndex | undefined;
  /** A byte for each row, which probing sets if the join needs to know that it was matched. */
  readonly matched: Address;
}

type TableSize = Pick<SpillableBatches, 'rows' | 'bytes'>;

/** What a row takes in a table beyond its values: a link, a flag, and its share of the heads or slots. */
const BYTES_PER_ROW = 24;

/** About the most that a table of these rows takes. Computed keys, and some values of a range index, are held twice. */
export function tableBytes({ rows, bytes }: TableSize, { keys, range }: JoinInput): number {
  const computed = keys.every(isPlainColumn) ? 0 : bytes / 2 + widthOf(StorageType.I128) * rows;
  return bytes + BYTES_PER_ROW * rows + computed + (range ? bytes + RANGE_BYTES_PER_ROW * rows : 0);
}

/** A build step: carries out the copies that are listed at an address. */
export function copyRows(_: Context, arena: Arena, _input: undefined, part: { copies: Address; count: number }): void {
  arena.kernels.runCopies(part.copies, part.count);
}

/** Builds a join table, and owns its memory. */
export class TableBuilder extends Composite {
  readonly #context: Context;
  readonly #side: JoinInput;
  readonly #rows: BatchBuilder;
  readonly #memory: Arena;
  readonly #scratch: Arena;

  constructor(context: Context, side: JoinInput) {
    super();
    const { account } = context;
    this.#context = context;
    this.#side = side;
    this.#rows = this.own(new BatchBuilder(account));
    this.#memory = this.own(new Arena(account));
    this.#scratch = this.own(new Arena(account));
  }

  get size(): TableSize {
    return { rows: this.#rows.length, bytes: this.#rows.bytes };
  }

  add(batch: Batch): void {
    this.#rows.append(this.#scratch, batch);
    this.#scratch.reset();
  }

  /** Adds all the table's rows, reading them for the last time. Several threads copy those that are in the heap. */
  async addAll(whole: SpillableBatches, steps = localSteps(this.#context, this.#scratch)): Promise<void> {
    const context = this.#context;
    using lists = new Arena(context.account);
    const copies: number[] = [];
    const isLeft = steps.shared && whole.largest === 0;
    // A wide decimal may come in 64 bits at first, and is then moved when it widens.
    const byColumn = this.#side.schema.map(({ type }) =>
      isLeft && storageOf(type) !== StorageType.I128 ? copies : undefined,
    );
    const ends: number[] = [];
    for (const batch of readSpillable(context, whole, 'last')) {
      this.#rows.append(this.#scratch, batch, whole, byColumn);
      this.#scratch.reset();
      ends.push(copies.length / 4);
      await context.pause();
    }
    if (copies.length === 0) return;
    const list = lists.words(copies);
    const parts = ends.map((end, at) => ({
      copies: list + 16 * (ends[at - 1] ?? 0),
      count: end - (ends[at - 1] ?? 0),
    }));
    await steps.run(copyRows, undefined, parts);
  }

  /**
   * With much `room`, sparse integer keys are addressed directly and not hashed. It does not limit the table. The text
   * columns that `encoded` names get a dictionary of their distinct values, if those are few.
   */
  async finish(
    room: number,
    steps = localSteps(this.#context, this.#scratch),
    encoded?: ReadonlySet<string>,
  ): Promise<JoinTable> {
    const [context, memory, side] = [this.#context, this.#memory, this.#side];
    const { length, columns } = this.#rows.batch;
    const build = { side, rows: { length, columns } };
    const chains = await chainRows(context, memory, build, steps, room - this.#rows.bytes);
    const ranges = await indexRanges(context, memory, build, chains);
    const matched = memory.filled(length, 0);
    const kept = [];
    for (const [position, column] of columns.entries()) {
      const { name, type } = side.schema[position]!;
      const isEncoded = type.kind === 'string' && encoded?.has(name);
      kept.push(isEncoded ? await encodeText(context, memory, column, steps) : column);
    }
    this.#scratch.free();
    return { rows: { length, columns: kept }, chains, ranges, matched };
  }
}
