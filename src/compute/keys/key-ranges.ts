// Cuts sorted runs into ranges of keys, which different threads can merge. It holds one block of each run, and reads
// each block once. The block whose last key is least always goes next, whole. Once a range has enough of those, it also
// takes from every other run's block the rows before that key. Keys are never equal, so skew does not matter.

import { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { type Batch, offsetSpan } from '../column/column.js';
import type { Context } from '../context.js';
import { CURSOR, setCursor } from './merge.js';

/** Slices of sorted runs, as `count` cursors of a merge. No other range has a key between two of theirs. */
export interface KeyRange {
  readonly cursors: Address;
  readonly count: number;
  readonly rows: number;
  readonly bytes: number;
}

export class RangeCutter extends Freeable {
  readonly #context: Context;
  readonly #readers: readonly Generator<Batch, void>[];
  readonly #state: Arena;
  /** The rows of each run's block that no range has taken. */
  readonly #cursors: Address;
  /** A tree of losers, by the last key of each run's block. */
  readonly #tree: Address;
  readonly #lastRows: Address;
  readonly #blocks: (Batch | undefined)[] = [];
  /** For each range that has not been released: its cursors, and the blocks that end in it. */
  readonly #held: Address[][] = [];

  /** Each run gives blocks of the heap, with a column of keys and one of records. */
  constructor(context: Context, runs: readonly Generator<Batch, void>[]) {
    super();
    this.#context = context;
    this.#readers = runs;
    this.#state = new Arena(context.account);
    const memory = this.#state.allocate((2 * CURSOR + 4) * runs.length);
    this.#cursors = memory;
    this.#lastRows = memory + CURSOR * runs.length;
    this.#tree = memory + 2 * CURSOR * runs.length;
  }

  /** The ranges in order, each of about `size` bytes. They are good until they are released. */
  async *ranges(size: number): AsyncGenerator<KeyRange, void> {
    const { account, pause } = this.#context;
    const { heap } = account;
    const { kernels } = heap;
    const runs = this.#readers.length;
    for (let run = 0; run < runs; run++) {
      this.#load(run);
      await pause();
    }
    kernels.startMerge(this.#tree, this.#lastRows, runs);
    for (;;) {
      const held: Address[] = [];
      this.#held.push(held);
      const whole: number[] = [];
      let [bytes, run] = [0, heap.u32(this.#tree)];
      while (this.#blocks[run]) {
        const [keys, records] = this.#blocks[run]!.columns;
        bytes += offsetSpan(heap, keys!) + offsetSpan(heap, records!);
        whole.push(...heap.view(Uint32Array, this.#cursors + CURSOR * run, CURSOR / 4));
        held.push(keys!.values);
        this.#blocks[run] = undefined;
        if (bytes >= size) break;
        run = this.#advance(run);
      }
      if (whole.length === 0) return;
      const cursors = account.allocate(4 * whole.length + CURSOR * runs);
      held.push(cursors);
      heap.view(Uint32Array, cursors, whole.length).set(whole);
      const count = kernels.cutCursors(cursors, (4 * whole.length) / CURSOR, this.#cursors, runs, run);
      yield { cursors, count, rows: kernels.rowsOfCursors(cursors, count), bytes };
      if (bytes < size) return;
      this.#advance(run);
    }
  }

  /** Gives up the earliest range that is still held. */
  release(): void {
    for (const address of this.#held.shift() ?? []) this.#context.account.allocator.release(address);
  }

  free(): void {
    while (this.#held.length > 0) this.release();
    for (const block of this.#blocks.splice(0))
      if (block) this.#context.account.allocator.release(block.columns[0]!.values);
    for (const reader of this.#readers) reader.return();
    this.#state.free();
  }

  #load(run: number): void {
    const { allocator, heap } = this.#context.account;
    const block = this.#readers[run]!.next().value ?? undefined;
    if (block) allocator.retain(block.columns[0]!.values);
    this.#blocks[run] = block;
    setCursor(heap, this.#cursors + CURSOR * run, block);
    setCursor(heap, this.#lastRows + CURSOR * run, block, block && block.length - 1);
  }

  /** Moves on to a run's next block, and gives the run whose block then ends first. */
  #advance(run: number): number {
    this.#load(run);
    return this.#context.account.heap.kernels.replayMerge(this.#tree, this.#lastRows, this.#readers.length);
  }
}
