// Puts nested columns together from their leaves. Every leaf below a node describes that node's rows, so each node goes
// by the levels of one leaf, and the lengths of its children check the others.
import { countBits } from '../../../compute/column/bitmap.js';
import { bitmapBytes } from '../../../compute/column/column.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { corrupt } from '../faults.js';
import type { NodeLevels } from '../metadata/schema.js';

/** The entries of some rows of a nested leaf, as u32 levels. A leaf that never repeats has no `repetitions`. */
export interface Entries {
  readonly count: number;
  readonly definitions: Address;
  readonly repetitions: Address;
  /** How many of them are values. */
  readonly present: number;
}

/** The rows of one node. */
export interface NodeRows {
  readonly length: number;
  readonly validity: Address;
  /** For a list. */
  readonly offsets: Address;
}

function flagsToValidity(arena: Arena, flags: Address, length: number): Address {
  const validity = arena.allocate(bitmapBytes(length));
  arena.kernels.bytesToBits(validity, flags, length);
  return countBits(arena, validity, length) < length ? validity : 0;
}

/** The rows of a struct or a leaf. `innermost` says that no list lies between it and the leaf of the entries. */
export function rowsOf(
  arena: Arena,
  entries: Entries,
  { exists, depth, present }: NodeLevels,
  innermost: boolean,
): NodeRows {
  const { count, definitions, repetitions } = entries;
  if (innermost && entries.present === count) return { length: count, validity: 0, offsets: 0 };
  const flags = arena.allocate(count);
  // With no list around or below it, every entry is a row; any levels then serve as repetitions, with no limit.
  const length = repetitions
    ? arena.kernels.findRows(flags, definitions, repetitions, count, exists, depth, present)
    : arena.kernels.findRows(flags, definitions, definitions, count, exists, 0xffffffff, present);
  return { length, validity: flagsToValidity(arena, flags, length), offsets: 0 };
}

export function listsOf(
  arena: Arena,
  { count, definitions, repetitions }: Entries,
  { exists, depth, present }: NodeLevels,
): NodeRows {
  const flags = arena.allocate(count);
  const offsets = arena.allocate(4 * (count + 1));
  const length = arena.kernels.findLists(flags, offsets, definitions, repetitions, count, exists, depth, present);
  if (length < 0) throw corrupt('a list goes on after it has ended');
  return { length, validity: flagsToValidity(arena, flags, length), offsets };
}

export function checkLength<Node extends NodeRows>(rows: Node, length: number): Node {
  if (rows.length === length) return rows;
  throw corrupt('the fields of a nested column disagree on its shape');
}
