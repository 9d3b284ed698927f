// An arena's blocks form a list, in the order in which they were asked for. Those up to `last` are in use, and the rest
// are spare. Blocks are named by the address of the caller's bytes, and `last` is 0 while none is in use.
import { BLOCK_HEADER, BLOCK_PADDING, HEAP_END, PAGE } from '../../heap-layout';
import { NEXT_IN_ARENA, sizeOf } from '../shared/memory/pages';
import { allocateBlock, isSoleReference, poisonBlock, releaseBlock } from './blocks';

/** A batch asks for much the same sizes in the same order as the one before, so its spare is among the next few. */
const SPARES_TRIED = 64;

// @inline
function after(address: usize): usize {
  return load<usize>(address - BLOCK_HEADER, NEXT_IN_ARENA);
}

// @inline
function link(address: usize, next: usize): void {
  if (address !== 0) store<usize>(address - BLOCK_HEADER, next, NEXT_IN_ARENA);
}

// @inline
function roundUp(size: usize, step: usize): usize {
  return (size + step - 1) & ~(step - 1);
}

/**
 * Puts a block with room for `bytes` in use, after `last`, or returns 0. Its size is rounded up by at most an eighth, so
 * that a block for one batch is likely to suit the next.
 */
export function allocateInArena(account: usize, first: usize, last: usize, bytes: f64): usize {
  if (!(bytes >= 0 && bytes < f64(HEAP_END) / 2)) return 0;
  const least = roundUp(usize(ceil(bytes)) + BLOCK_HEADER + BLOCK_PADDING, PAGE);
  const size = roundUp(least, max<usize>(PAGE, usize(1) << (28 - clz(least))));
  let spares = last === 0 ? first : after(last);
  let found: usize = 0;
  for (let tried = 0, before: usize = 0, spare = spares; spare !== 0 && tried < SPARES_TRIED; tried++) {
    if (sizeOf(spare - BLOCK_HEADER) === size) {
      found = spare;
      if (before === 0) spares = after(spare);
      link(before, after(spare));
      break;
    }
    before = spare;
    spare = after(spare);
  }
  if (found === 0) found = allocateBlock(account, size);
  if (found === 0) return 0;
  link(found, spares);
  link(last, found);
  return found;
}

/** Puts a block that was just allocated in use. There must be no spares. */
export function appendToArena(last: usize, address: usize): void {
  link(address, 0);
  link(last, address);
}

export function releaseSpares(first: usize, last: usize): void {
  for (let spare = last === 0 ? first : after(last); spare !== 0; ) {
    const next = after(spare);
    releaseBlock(spare);
    spare = next;
  }
  link(last, 0);
}

/** Releases the spares, and the blocks that someone else has retained. The rest become spares: it returns the first. */
export function resetArena(first: usize, last: usize): usize {
  releaseSpares(first, last);
  let spares: usize = 0;
  let kept: usize = 0;
  for (let address = last === 0 ? 0 : first; address !== 0; ) {
    const next = after(address);
    if (isSoleReference(address)) {
      poisonBlock(address - BLOCK_HEADER);
      link(kept, address);
      kept = address;
      if (spares === 0) spares = address;
    } else releaseBlock(address);
    address = next;
  }
  link(kept, 0);
  return spares;
}
