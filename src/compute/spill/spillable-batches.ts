import { Lane } from '../../kernels/codes.js';
import type { Allocator } from '../../memory/allocator.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { Link } from '../../memory/spill-file.js';
import type { Batch } from '../column/column.js';
import type { Context } from '../context.js';
import { pack, unpack } from './pack.js';

/** Blocks in the spill file, each of which links to the next. */
interface Chain {
  readonly first: Link;
  readonly count: number;
}

/**
 * Batches that are set aside, in order: some in the heap and some on disk. It is plain data, and stays small however much
 * is on disk. Whoever has it must release it.
 */
export interface Pile {
  readonly parts: readonly (Address | Chain)[];
  readonly rows: number;
  readonly bytes: number;
  /** The size of its largest block on disk, which is what a reader needs; 0 if it has none there. */
  readonly largest: number;
  /** The size of each column's byte strings. */
  readonly dataBytes: readonly number[];
}

export const EMPTY_PILE: Pile = { parts: [], rows: 0, bytes: 0, largest: 0, dataBytes: [] };

export function joinPiles(piles: readonly Pile[]): Pile {
  const total = (sizeOf: (pile: Pile) => number): number => piles.reduce((sum, pile) => sum + sizeOf(pile), 0);
  const { dataBytes } = piles.find(({ rows }) => rows > 0) ?? EMPTY_PILE;
  return {
    parts: piles.flatMap(({ parts }) => parts),
    rows: total(({ rows }) => rows),
    bytes: total(({ bytes }) => bytes),
    largest: piles.reduce((most, { largest }) => Math.max(most, largest), 0),
    dataBytes: dataBytes.map((_, column) => total((pile) => pile.dataBytes[column] ?? 0)),
  };
}

export function releasePile(allocator: Allocator, { parts }: Pile): void {
  for (const part of parts) if (typeof part === 'number') allocator.release(part);
}

/** A pile's batches, each borrowed until the next. On the `'last'` reading, its place on disk is given up as it goes. */
export function* readPile({ account, spill }: Context, pile: Pile, reading: 'last' | 'again'): Generator<Batch, void> {
  const buffer = new Region(account);
  try {
    for (const part of pile.parts) {
      if (typeof part === 'number') {
        yield unpack(account.heap, part);
        continue;
      }
      for (let link = part.first, left = part.count; left > 0; left--) {
        const next = spill.read(account, link, pile.largest, buffer);
        if (reading === 'last') spill.discard(link);
        yield unpack(account.heap, buffer.address);
        link = next;
      }
    }
  } finally {
    buffer.free();
  }
}

/** Builds a pile. Once one batch has gone to disk, the rest follow it. */
export class PileWriter {
  readonly #context: Context;
  #pile = { parts: [] as Address[], rows: 0, bytes: 0, largest: 0, dataBytes: [] as number[] };
  #chain: { first: Link; last: Link; count: number } | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  get rows(): number {
    return this.#pile.rows;
  }

  get bytes(): number {
    return this.#pile.bytes;
  }

  /** Copies a batch in: to the heap if `keep`, and otherwise to disk. */
  add(arena: Arena, batch: Batch, keep: boolean): void {
    const { account, spill, tally } = this.#context;
    const pile = this.#pile;
    const resident = keep && !this.#chain;
    let block: Address = 0;
    const size = pack(arena, batch, (bytes) => {
      block = resident ? account.allocate(bytes) : arena.allocate(bytes);
      return block;
    });
    if (resident) pile.parts.push(block);
    else {
      const last = spill.write(account, block, size, this.#chain?.last);
      this.#chain = { first: this.#chain?.first ?? last, last, count: (this.#chain?.count ?? 0) + 1 };
      pile.largest = Math.max(pile.largest, size);
      tally.add('spilledBytes', last.storedSize);
    }
    pile.rows += batch.length;
    pile.bytes += size;
    for (const [position, { lane, offsets, length }] of unpack(account.heap, block).columns.entries()) {
      pile.dataBytes[position] =
        (pile.dataBytes[position] ?? 0) + (lane === Lane.Bytes ? account.heap.u32(offsets + 4 * length) : 0);
    }
  }

  /** Hands over what has been added, and starts again. */
  finish(): Pile {
    const chain = this.#chain ? [{ first: this.#chain.first, count: this.#chain.count }] : [];
    const pile = { ...this.#pile, parts: [...this.#pile.parts, ...chain] };
    this.#pile = { parts: [], rows: 0, bytes: 0, largest: 0, dataBytes: [] };
    this.#chain = undefined;
    return pile;
  }

  free(): void {
    releasePile(this.#context.account.allocator, this.finish());
  }
}
