import type { Allocator } from '../../memory/allocator.js';
import type { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { Link } from '../../memory/spill-file.js';
import type { Batch, Selection } from '../column/column.js';
import type { Context } from '../context.js';
import { pack, unpack } from './pack.js';

/** Blocks in the spill file, each of which links to the next. */
interface Chain {
  readonly first: Link;
  readonly count: number;
}

/**
 * Materialized batches, in order: some in the heap and some on disk. It is plain data, and stays small however much
 * is on disk. Whoever has it must release it.
 */
export interface SpillableBatches {
  readonly parts: readonly (Address | Chain)[];
  readonly rows: number;
  /** Their size without dictionaries. */
  readonly bytes: number;
  /** The size of its largest block on disk, which is what a reader needs; 0 if it has none there. */
  readonly largest: number;
  /** The size of each column's byte strings. */
  readonly dataBytes: readonly number[];
}

export const NO_BATCHES: SpillableBatches = { parts: [], rows: 0, bytes: 0, largest: 0, dataBytes: [] };

export function concatSpillable(spillables: readonly SpillableBatches[]): SpillableBatches {
  const total = (sizeOf: (spillable: SpillableBatches) => number): number =>
    spillables.reduce((sum, spillable) => sum + sizeOf(spillable), 0);
  const { dataBytes } = spillables.find(({ rows }) => rows > 0) ?? NO_BATCHES;
  return {
    parts: spillables.flatMap(({ parts }) => parts),
    rows: total(({ rows }) => rows),
    bytes: total(({ bytes }) => bytes),
    largest: spillables.reduce((most, { largest }) => Math.max(most, largest), 0),
    dataBytes: dataBytes.map((_, column) => total((spillable) => spillable.dataBytes[column] ?? 0)),
  };
}

/** What it takes to read some batches. */
export type StoredBatches = Pick<SpillableBatches, 'parts' | 'largest'>;

/** This many pieces keep many threads busy, and each is still worth handing to one. */
const MOST_PIECES = 32;

/** The same batches in pieces that can be read apart. */
export function divideSpillable({ parts, largest }: StoredBatches): StoredBatches[] {
  const size = Math.ceil(parts.length / MOST_PIECES);
  const pieces: StoredBatches[] = [];
  for (let start = 0; start < parts.length; start += size)
    pieces.push({ parts: parts.slice(start, start + size), largest });
  return pieces;
}

export function releaseSpillable(allocator: Allocator, { parts }: SpillableBatches): void {
  for (const part of parts) if (typeof part === 'number') allocator.release(part);
}

/** Each batch is borrowed until the next. On the `'last'` reading, their place on disk is given up as it goes. */
export function* readSpillable(
  { account, spill }: Context,
  spillable: StoredBatches,
  reading: 'last' | 'again',
): Generator<Batch, void> {
  using buffer = new Region(account);
  for (const part of spillable.parts) {
    if (typeof part === 'number') {
      yield unpack(account.heap, part);
      continue;
    }
    for (let link = part.first, left = part.count; left > 0; left--) {
      const next = spill.read(account, link, spillable.largest, buffer);
      if (reading === 'last') spill.discard(link);
      yield unpack(account.heap, buffer.address);
      link = next;
    }
  }
}

/** Materializes batches. Once one batch has gone to disk, the rest follow it. */
export class SpillableWriter extends Freeable {
  readonly #context: Context;
  readonly #keepsDictionaries: boolean;
  #spillable = { parts: [] as Address[], rows: 0, bytes: 0, largest: 0, dataBytes: [] as number[] };
  #chain: { first: Link; last: Link; count: number } | undefined;

  /** With `keepsDictionaries`, batches are read back with their small dictionaries, and not always flat. */
  constructor(context: Context, { keepsDictionaries = false } = {}) {
    super();
    this.#keepsDictionaries = keepsDictionaries;
    this.#context = context;
  }

  get rows(): number {
    return this.#spillable.rows;
  }

  get bytes(): number {
    return this.#spillable.bytes;
  }

  /** Copies a batch in, or the selected rows of it: to the heap if `keep`, and otherwise to disk. */
  add(arena: Arena, batch: Batch, keep: boolean, selection?: Selection): void {
    const { account, spill, counters } = this.#context;
    const spillable = this.#spillable;
    const resident = keep && !this.#chain;
    const how = { selection, keepsDictionaries: this.#keepsDictionaries };
    const { block, size, flatSize, dataBytes } = pack(arena, batch, resident ? account : arena, how);
    if (resident) spillable.parts.push(block);
    else {
      const last = spill.write(account, block, size, this.#chain?.last);
      this.#chain = { first: this.#chain?.first ?? last, last, count: (this.#chain?.count ?? 0) + 1 };
      spillable.largest = Math.max(spillable.largest, size);
      counters.add('spilledBytes', last.storedSize);
    }
    spillable.rows += selection?.count ?? batch.length;
    spillable.bytes += flatSize;
    for (let position = 0; position < dataBytes.length; position++)
      spillable.dataBytes[position] = (spillable.dataBytes[position] ?? 0) + dataBytes[position]!;
  }

  /** Hands over what has been added, and starts again. */
  finish(): SpillableBatches {
    const chain = this.#chain ? [{ first: this.#chain.first, count: this.#chain.count }] : [];
    const spillable = { ...this.#spillable, parts: [...this.#spillable.parts, ...chain] };
    this.#spillable = { parts: [], rows: 0, bytes: 0, largest: 0, dataBytes: [] };
    this.#chain = undefined;
    return spillable;
  }

  free(): void {
    releaseSpillable(this.#context.account.allocator, this.finish());
  }
}
