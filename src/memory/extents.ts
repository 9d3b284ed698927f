import type { Address, Heap } from './heap.js';

// Shared state:  | lock: u32 | unused | file's end: f64 | a u32 count per class | a stack of f64 offsets per class |
const END = 8;
const COUNTS = 16;
const SECTOR = 512;
/** Eight sizes to each doubling, up to 2 GiB. */
const CLASSES = 8 * 22;
/** Extents are mostly freed as others are written, so short stacks catch nearly all. The rest stay unused. */
const DEPTH = 64;
const STACKS = COUNTS + 4 * CLASSES;

export const EXTENTS_SIZE = STACKS + 8 * DEPTH * CLASSES;

function classOf(bytes: number): { index: number; size: number } {
  const sectors = Math.ceil(bytes / SECTOR);
  const shift = Math.max(0, 28 - Math.clz32(sectors));
  const steps = Math.ceil(sectors / 2 ** shift);
  return { index: 8 * shift + steps, size: steps * 2 ** shift * SECTOR };
}

/** Hands out places in a spill file to any thread, and reuses those that have been read for the last time. */
export class Extents {
  readonly #heap: Heap;
  readonly #state: Address;

  static clear(heap: Heap, state: Address): void {
    heap.kernels.fill(state, 0, STACKS);
  }

  constructor(heap: Heap, state: Address) {
    this.#heap = heap;
    this.#state = state;
  }

  /** The offset of room for `bytes`, or undefined if the file would pass `limit`. */
  take(bytes: number, limit: number): number | undefined {
    const heap = this.#heap;
    const { index, size } = classOf(bytes);
    return this.#locked(() => {
      const count = heap.u32(this.#state + COUNTS + 4 * index);
      if (count > 0) {
        heap.setU32(this.#state + COUNTS + 4 * index, count - 1);
        return heap.f64(this.#slot(index, count - 1));
      }
      const end = heap.f64(this.#state + END);
      if (end + size > limit) return undefined;
      heap.setF64(this.#state + END, end + size);
      return end;
    });
  }

  give(offset: number, bytes: number): void {
    const heap = this.#heap;
    const { index } = classOf(bytes);
    this.#locked(() => {
      const count = heap.u32(this.#state + COUNTS + 4 * index);
      if (count === DEPTH) return;
      heap.setF64(this.#slot(index, count), offset);
      heap.setU32(this.#state + COUNTS + 4 * index, count + 1);
    });
  }

  #locked<Result>(action: () => Result): Result {
    const { kernels } = this.#heap;
    kernels.lock(this.#state);
    const result = action();
    kernels.unlock(this.#state);
    return result;
  }

  #slot(index: number, position: number): Address {
    return this.#state + STACKS + 8 * (index * DEPTH + position);
  }
}
