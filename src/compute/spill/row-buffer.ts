import { outOfMemory } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { Link } from '../../memory/spill-file.js';
import type { Batch, Column } from '../column/column.js';
import { type Context, canKeep } from '../context.js';
import { pack, unpack } from './pack.js';

/** Streaming needs the chunk in use and its neighbours, so these stay in the heap however short memory is. */
const ALWAYS_KEPT = 3;
/** About what a chunk's entry takes on the JavaScript heap. */
const ENTRY_BYTES = 128;

/** The rows of a row buffer from `start` up to `end`. */
export interface BufferedRows {
  readonly start: number;
  readonly end: number;
  readonly columns: readonly Column[];
}

interface Entry {
  readonly start: number;
  readonly end: number;
  readonly place: Address | Link;
}

/** Gives the chunk that holds a row, good until it is asked again, or undefined if the rows end before that one. */
export type Reader = (row: number) => Promise<BufferedRows | undefined>;

/** Rows that are appended at one end, dropped at the other and read by number. They go to disk once memory is short. */
export class RowBuffer {
  /** The rows that have been appended, whether or not they have been dropped. */
  length = 0;
  readonly #context: Context;
  readonly #extend: () => Promise<boolean>;
  readonly #entries: Entry[] = [];
  readonly #buffers: Region[] = [];
  #resident = 0;

  /** `extend` is called for as long as a reader is ahead of the row buffer. It tells whether more rows may come. */
  constructor(context: Context, extend: () => Promise<boolean>) {
    this.#context = context;
    this.#extend = extend;
  }

  /** Copies a batch in, as one chunk. */
  append(arena: Arena, batch: Batch): void {
    if (batch.length === 0) return;
    const { account, spill, counters } = this.#context;
    const keep = this.#resident < ALWAYS_KEPT || canKeep(this.#context);
    const { block, size } = pack(arena, batch, keep ? account : arena);
    const place = keep ? block : spill.write(account, block, size, undefined);
    if (typeof place === 'number') this.#resident++;
    else if (account.tryGrow(ENTRY_BYTES)) counters.add('spilledBytes', place.storedSize);
    else throw outOfMemory(ENTRY_BYTES);
    this.#entries.push({ start: this.length, end: this.length + batch.length, place });
    this.length += batch.length;
  }

  /** A reader with a buffer of its own, so that one which moves steadily reads each chunk from disk once. */
  reader(): Reader {
    const { account, spill } = this.#context;
    const buffer = new Region(account);
    this.#buffers.push(buffer);
    let chunk: BufferedRows | undefined;
    return async (row) => {
      if (chunk && row >= chunk.start && row < chunk.end) return chunk;
      while (row >= this.length) if (!(await this.#extend())) return undefined;
      await this.#context.pause();
      const { start, end, place } = this.#entries[this.#indexOf(row)]!;
      if (typeof place !== 'number') spill.read(account, place, place.size, buffer);
      chunk = { start, end, columns: unpack(account.heap, typeof place === 'number' ? place : buffer.address).columns };
      return chunk;
    };
  }

  /** Gives up the chunks that end at or before a row. */
  dropBefore(row: number): void {
    const { account, spill } = this.#context;
    for (const { place } of this.#entries.splice(0, this.#indexOf(row))) {
      if (typeof place === 'number') {
        account.allocator.release(place);
        this.#resident--;
      } else {
        spill.discard(place);
        account.shrink(ENTRY_BYTES);
      }
    }
  }

  free(): void {
    this.dropBefore(Infinity);
    for (const buffer of this.#buffers) buffer.free();
  }

  /** The place of the first entry that ends after a row. */
  #indexOf(row: number): number {
    let [low, high] = [0, this.#entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#entries[middle]!.end <= row) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
