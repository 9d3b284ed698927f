import { type Address, type Heap, Layout } from './heap.js';

/** Small enough that a short buffer needs no allocator of its own. */
export const PAGE = 1024;

// A block is a run of pages that starts with a header of u32 fields. Its owner may use the header from OWNER_FIELDS on.
const SIZE = 0;
const IS_FREE = 4;
const NEXT_FREE = 8;
const PREVIOUS_FREE = 12;
export const OWNER_FIELDS = 16;

// Control words. The lock takes the first.
const TOP = Layout.CONTROL + 64;
const HIGH_WATER = TOP + 4;
const FREE_LISTS = TOP + 8;
const LIST_COUNT = 4 * 22;

/** Free blocks are listed by size, four lists to each doubling. */
function listOf(size: number): number {
  const pages = size / PAGE;
  const log = 31 - Math.clz32(pages);
  return 4 * log + (((pages << 2) >>> log) & 3);
}

const entryOf = (address: Address): Address => Layout.PAGE_TABLE + (address >>> 10) * 4;

/**
 * Hands out runs of pages, and joins neighbours as they are freed: WebAssembly never returns memory, so the heap's
 * high-water mark is what the process pays. The page table gives the block of every page in use, and of the last page
 * of every free block. All but `blockOf` must run under the allocator's lock.
 */
export class Pages {
  readonly #heap: Heap;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  /** The most bytes that blocks have ever spanned. */
  get highWater(): number {
    return this.#heap.u32(HIGH_WATER);
  }

  /** The block that holds an address. */
  blockOf(address: Address): Address {
    return this.#heap.u32(entryOf(address));
  }

  sizeOf(block: Address): number {
    return this.#heap.u32(block + SIZE);
  }

  /** A block of `size` bytes, a multiple of `PAGE`, or 0 if the heap is full. */
  take(size: number): Address {
    const block = this.#reuse(size) || this.#extend(size);
    if (block === 0) return 0;
    this.#heap.setU32(block + SIZE, size);
    this.#heap.setU32(block + IS_FREE, 0);
    for (let page = block; page < block + size; page += PAGE) this.#heap.setU32(entryOf(page), block);
    return block;
  }

  give(block: Address): void {
    const heap = this.#heap;
    let start = block;
    let end = block + this.sizeOf(block);
    const before = start > Layout.BLOCKS ? this.blockOf(start - PAGE) : 0;
    if (before !== 0 && heap.u32(before + IS_FREE)) {
      this.#unlist(before);
      start = before;
    }
    if (end === Layout.BLOCKS + heap.u32(TOP)) {
      heap.setU32(TOP, start - Layout.BLOCKS);
      return;
    }
    if (heap.u32(end + IS_FREE)) {
      this.#unlist(end);
      end += this.sizeOf(end);
    }
    this.#list(start, end - start);
  }

  #reuse(size: number): Address {
    for (let list = listOf(size); list < LIST_COUNT; list++) {
      for (let block = this.#heap.u32(FREE_LISTS + list * 4); block !== 0; block = this.#heap.u32(block + NEXT_FREE)) {
        const rest = this.sizeOf(block) - size;
        if (rest < 0) continue;
        this.#unlist(block);
        if (rest > 0) this.#list(block + size, rest);
        return block;
      }
    }
    return 0;
  }

  #extend(size: number): Address {
    const heap = this.#heap;
    const top = heap.u32(TOP) + size;
    if (Layout.BLOCKS + top > Layout.END || !heap.growTo(Layout.BLOCKS + top)) return 0;
    heap.setU32(TOP, top);
    heap.setU32(HIGH_WATER, Math.max(top, heap.u32(HIGH_WATER)));
    return Layout.BLOCKS + top - size;
  }

  #list(block: Address, size: number): void {
    const heap = this.#heap;
    const head = FREE_LISTS + listOf(size) * 4;
    const next = heap.u32(head);
    heap.setU32(block + SIZE, size);
    heap.setU32(block + IS_FREE, 1);
    heap.setU32(block + NEXT_FREE, next);
    heap.setU32(block + PREVIOUS_FREE, 0);
    heap.setU32(entryOf(block + size - PAGE), block);
    if (next !== 0) heap.setU32(next + PREVIOUS_FREE, block);
    heap.setU32(head, block);
  }

  #unlist(block: Address): void {
    const heap = this.#heap;
    const next = heap.u32(block + NEXT_FREE);
    const previous = heap.u32(block + PREVIOUS_FREE);
    if (next !== 0) heap.setU32(next + PREVIOUS_FREE, previous);
    heap.setU32(previous !== 0 ? previous + NEXT_FREE : FREE_LISTS + listOf(this.sizeOf(block)) * 4, next);
  }
}
