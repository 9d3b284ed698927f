// Hands out runs of pages, and joins neighbours as they are freed: WebAssembly never returns memory, so the heap's
// high-water mark is what the process pays. The page table gives the block of every page in use, and of the last page of
// every free block. `takePages` and `givePages` must run under the allocator's lock.
import { Control, FIRST_BLOCK, HEAP_END, PAGE, PAGE_TABLE } from '../../../heap-layout';
import { growTo } from './host';

// A block's header, as u32.
const SIZE = 0;
const IS_FREE = 4;
const NEXT_FREE = 8;
const PREVIOUS_FREE = 12;
export const REFERENCES = 16;
export const ACCOUNT = 20;
/** It belongs to the arena that allocated the block. */
export const NEXT_IN_ARENA = 24;

const LIST_COUNT: usize = 4 * 22;

/** Free blocks are listed by size, four lists to each doubling. */
function listOf(size: usize): usize {
  const pages = size / PAGE;
  const log = 31 - clz(pages);
  return 4 * log + (((pages << 2) >> log) & 3);
}

// @inline
function entryOf(address: usize): usize {
  return PAGE_TABLE + (address / PAGE) * 4;
}

/** The block that holds an address. */
export function blockOf(address: usize): usize {
  return load<usize>(entryOf(address));
}

export function sizeOf(block: usize): usize {
  return load<usize>(block, SIZE);
}

/** A block of `size` bytes, a multiple of `PAGE`, or 0 if the heap is full. The caller must `enterPages`. */
export function takePages(size: usize): usize {
  const block = reuse(size) || extend(size);
  if (block === 0) return 0;
  store<usize>(block, size, SIZE);
  store<u32>(block, 0, IS_FREE);
  // This is the only entry that a neighbour reads.
  store<usize>(entryOf(block + size - PAGE), block);
  return block;
}

/** Fills in the page table for a block that was just taken, which needs no lock. */
export function enterPages(block: usize): void {
  const last = entryOf(block + sizeOf(block) - PAGE);
  let entry = entryOf(block);
  for (; entry + 16 <= last; entry += 16) v128.store(entry, i32x4.splat(i32(block)));
  for (; entry < last; entry += 4) store<usize>(entry, block);
}

export function givePages(block: usize): void {
  let start = block;
  let end = block + sizeOf(block);
  const before = start > usize(FIRST_BLOCK) ? blockOf(start - PAGE) : 0;
  if (before !== 0 && load<u32>(before, IS_FREE)) {
    unlist(before);
    start = before;
  }
  if (end === FIRST_BLOCK + load<usize>(Control.Top)) {
    store<usize>(Control.Top, start - FIRST_BLOCK);
    return;
  }
  if (load<u32>(end, IS_FREE)) {
    unlist(end);
    end += sizeOf(end);
  }
  list(start, end - start);
}

function reuse(size: usize): usize {
  for (let index = listOf(size); index < LIST_COUNT; index++) {
    for (let block = load<usize>(Control.FreeLists + 4 * index); block !== 0; block = load<usize>(block, NEXT_FREE)) {
      const found = sizeOf(block);
      if (found < size) continue;
      unlist(block);
      if (found > size) list(block + size, found - size);
      return block;
    }
  }
  return 0;
}

function extend(size: usize): usize {
  const top = load<usize>(Control.Top);
  const block = FIRST_BLOCK + top;
  if (size > usize(HEAP_END) - block) return 0;
  if (top + size > load<usize>(Control.HighWater)) {
    if (!growTo(block + size)) return 0;
    store<usize>(Control.HighWater, top + size);
  }
  store<usize>(Control.Top, top + size);
  return block;
}

function list(block: usize, size: usize): void {
  const head = Control.FreeLists + 4 * listOf(size);
  const next = load<usize>(head);
  store<usize>(block, size, SIZE);
  store<u32>(block, 1, IS_FREE);
  store<usize>(block, next, NEXT_FREE);
  store<usize>(block, 0, PREVIOUS_FREE);
  store<usize>(entryOf(block + size - PAGE), block);
  if (next !== 0) store<usize>(next, block, PREVIOUS_FREE);
  store<usize>(head, block);
}

function unlist(block: usize): void {
  const next = load<usize>(block, NEXT_FREE);
  const previous = load<usize>(block, PREVIOUS_FREE);
  if (next !== 0) store<usize>(next, previous, PREVIOUS_FREE);
  store<usize>(previous !== 0 ? previous + NEXT_FREE : Control.FreeLists + 4 * listOf(sizeOf(block)), next);
}
