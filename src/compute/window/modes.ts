// The mode of sorted values is that of their first longest run. `firsts` has a bit for the first row of each run.
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { hasItems } from '../aggregate/sorted-groups.js';
import { type Column, withValidity } from '../column/column.js';
import { take } from '../column/take.js';

/** The lengths of the current run and of the longest. */
const LENGTHS_BYTES = 16;

/** The mode of each of `count` lists, or null for an empty one. */
export function modesOf(arena: Arena, sorted: Column, firsts: Address, offsets: Address, count: number): Column {
  const rows = arena.allocate(4 * count);
  arena.kernels.findLongestRuns(rows, arena.allocate(LENGTHS_BYTES), firsts, offsets, count);
  return withValidity(take(arena, sorted, { rows, count }), hasItems(arena, offsets, count));
}

/** Takes each batch of some values in turn, and gives its row that holds the mode so far, or -1 if that is as before. */
export function modeFinder(arena: Arena): (firsts: Address, length: number) => number {
  const lengths = arena.filled(LENGTHS_BYTES, 0);
  return (firsts, length) => arena.kernels.findLongestRun(lengths, firsts, 0, length);
}
