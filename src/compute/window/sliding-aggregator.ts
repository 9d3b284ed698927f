// Aggregates each frame with two stacks, so that a row costs the same at any width and nothing is ever subtracted.
//
//   start          middle          reached
//     |---- front ----|---- back ----|
//
// Rows enter the back, which is one running state. The front has the state of [row, middle) for each of its rows. A
// frame's result is the front's state at its start, combined with the back's. Once the start passes the middle, the
// back *flips* to become the front. A front may be larger than memory, so only the part in one chunk is computed, from
// the *carry* that the flip has left for that chunk: the state of all of the front that lies after it.
import { Monoid, SlideNeed } from '../../kernels/codes.js';
import { Composite } from '../../memory/freeable.js';
import type { Address, Heap } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { Context } from '../context.js';
import type { BufferedRows, Reader, RowBuffer } from '../spill/row-buffer.js';
import type { Frames } from './frames.js';
import { rowAt } from './row-numbers.js';
import type { RowSpan } from './window-input.js';

// The layouts of the kernels. After what they know of the stacks comes a state that stays empty.
const STATE = 32;
const STACKS = {
  back: 0,
  start: 64,
  middle: 72,
  reached: 80,
  frontStart: 88,
  frontEnd: 96,
  need: 104,
  empty: 112,
  size: 144,
};
const LEAST = { row: 8, address: 16 };
/** A state, and then as an f64 the row that it starts at. */
const CARRY = STATE + 8;

/** A chunk as the kernels take it. */
function valuesOf(chunk: BufferedRows | undefined): [number, Address, Address, Address, number] {
  if (!chunk) return [0, 0, 0, 0, 0];
  const { storage, values, offsets, validity } = chunk.columns[0]!;
  return [storage, values, offsets, validity, chunk.start];
}

export class SlidingAggregator extends Composite {
  readonly #monoid: Monoid;
  readonly #heap: Heap;
  readonly #stacks: Region;
  readonly #front: Region;
  /** A stack, with the earliest carry on top. */
  readonly #carries: Region;
  #carryCount = 0;
  readonly #readers: Readonly<Record<'back' | 'front' | 'backWinner' | 'carryWinner', Reader>>;
  #chunk: BufferedRows | undefined;

  constructor({ account }: Context, monoid: Monoid, rowBuffer: RowBuffer) {
    super();
    this.#monoid = monoid;
    this.#heap = account.heap;
    this.#stacks = this.own(new Region(account));
    this.#front = this.own(new Region(account));
    this.#carries = this.own(new Region(account));
    this.#readers = {
      back: rowBuffer.reader(),
      front: rowBuffer.reader(),
      backWinner: rowBuffer.reader(),
      carryWinner: rowBuffer.reader(),
    };
  }

  /** The state of each frame. */
  async aggregate({ arena, length }: RowSpan, { starts, ends }: Frames): Promise<Address> {
    const { heap, kernels } = arena;
    if (this.#stacks.address === 0) kernels.fill(this.#stacks.renew(STACKS.size), 0, STACKS.size);
    const stacks = this.#stacks.address;
    const states = arena.allocate(STATE * length);
    for (let done = 0; ; ) {
      const chunk = this.#chunk;
      const values = [...valuesOf(chunk), chunk ? chunk.end - chunk.start : 0] as const;
      const front = this.#front.address;
      done = kernels.slideFrames(this.#monoid, states, stacks, front, starts, ends, done, length, ...values);
      if (done === length) return states;
      const need: SlideNeed = heap.u32(stacks + STACKS.need);
      if (need === SlideNeed.Rows) await this.#advance();
      else if (need === SlideNeed.Flip) await this.#flip();
      else await this.#fillFront();
    }
  }

  #row(name: 'start' | 'middle' | 'reached'): number {
    return this.#heap.f64(this.#stacks.address + STACKS[name]);
  }

  #setFront(start: number, end: number): void {
    this.#heap.setF64(this.#stacks.address + STACKS.frontStart, start);
    this.#heap.setF64(this.#stacks.address + STACKS.frontEnd, end);
  }

  async #advance(): Promise<void> {
    const chunk = (await this.#readers.back(this.#row('reached')))!;
    this.#chunk = chunk;
    // The front may point into the chunk that has just gone.
    this.#setFront(0, 0);
    this.#front.grow(STATE * (chunk.end - chunk.start), 0);
    await this.#pin(this.#stacks.address + STACKS.back, this.#readers.backWinner);
  }

  async #flip(): Promise<void> {
    const [start, middle] = [this.#row('start'), this.#row('middle')];
    this.#carryCount = 0;
    for (let end = middle; ; ) {
      const chunk = (await this.#readers.front(end - 1))!;
      if (chunk.start <= start) return;
      await this.#aggregateSuffixes(chunk, chunk.start, end);
      const used = CARRY * this.#carryCount++;
      const carry = this.#carries.grow(used + CARRY, used) + used;
      this.#heap.kernels.copy(carry, this.#front.address, STATE);
      this.#heap.setF64(carry + STATE, chunk.start);
      end = chunk.start;
    }
  }

  async #fillFront(): Promise<void> {
    const start = this.#row('start');
    const chunk = (await this.#readers.front(start))!;
    const end = Math.min(chunk.end, this.#row('middle'));
    await this.#aggregateSuffixes(chunk, start, end);
    this.#setFront(start, end);
  }

  /** Fills the front with the state of [row, middle) for the rows of a chunk from `start` up to `end`. */
  async #aggregateSuffixes(chunk: BufferedRows, start: number, end: number): Promise<void> {
    const carry = this.#carryFrom(end);
    await this.#pin(carry, this.#readers.carryWinner);
    const front = this.#front.grow(STATE * (end - start), 0);
    const [from, to] = [start - chunk.start, end - chunk.start];
    this.#heap.kernels.aggregateSuffixes(this.#monoid, front, carry, ...valuesOf(chunk), from, to);
  }

  /** The state of [row, middle). Those that start earlier are no longer needed. */
  #carryFrom(row: number): Address {
    if (row === this.#row('middle')) return this.#stacks.address + STACKS.empty;
    const top = (): Address => this.#carries.address + CARRY * (this.#carryCount - 1);
    while (this.#heap.f64(top() + STATE) < row) this.#carryCount--;
    return top();
  }

  /** A state points to its least string inside a chunk, so a reader must keep that chunk in memory. */
  async #pin(state: Address, read: Reader): Promise<void> {
    const heap = this.#heap;
    if (this.#monoid !== Monoid.Least || rowAt(heap, state, 0) === 0) return;
    const row = rowAt(heap, state + LEAST.row, 0);
    const { start, columns } = (await read(row))!;
    const { values, offsets } = columns[0]!;
    heap.setU32(state + LEAST.address, values + heap.u32(offsets + 4 * (row - start)));
  }
}
