// Takes one leaf out of a column: its levels, and the values that are there.
import { countBits, selectBits, selectRange } from '../../../compute/column/bitmap.js';
import { type Column, makeColumn, type Selection, withValidity } from '../../../compute/column/column.js';
import { slice, take } from '../../../compute/column/take.js';
import { SpillwayError } from '../../../errors/spillway-error.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address, Heap } from '../../../memory/heap.js';
import type { OutputLeaf, PathStep } from './schema.js';

/** A u32 for each entry, or address 0 if all are `most`. A page leaves them out if `most` is 0. */
export interface Levels {
  readonly address: Address;
  readonly most: number;
}

export interface Shredded {
  /** There is one for each value, null and empty list. */
  readonly entries: number;
  readonly definitions: Levels;
  readonly repetitions: Levels;
  /** None is null. */
  readonly values: Column;
}

const NO_LEVELS: Levels = { address: 0, most: 0 };

/** A column of the table with only what lies on the way to one leaf, so that each level has one child. */
export function branchOf(column: Column, steps: readonly PathStep[], depth = 1): Column {
  const step = steps[depth];
  if (!step) return column;
  const child = branchOf(column.children[step.position]!, steps, depth + 1);
  return makeColumn(column.storage, column.length, column.validity, 0, column.offsets, undefined, [child]);
}

/** At least as many as the entries of some rows of a branch. */
export function entriesAtMost(heap: Heap, branch: Column, start: number, count: number): number {
  const [child] = branch.children;
  if (!child) return count;
  if (branch.storage === StorageType.Struct) return entriesAtMost(heap, child, start, count);
  const [first, end] = [heap.u32(branch.offsets + 4 * start), heap.u32(branch.offsets + 4 * (start + count))];
  return count + entriesAtMost(heap, child, first, end - first);
}

function unexpectedNull(): SpillwayError {
  return new SpillwayError('SCHEMA_MISMATCH', 'it has nulls, but is declared not null.');
}

/** A column of the null type need not say that its rows are null. */
function validityOf(arena: Arena, column: Column, { type }: OutputLeaf): Address {
  const isNull = type.kind === 'null' && column.children.length === 0;
  return isNull ? arena.filled(Math.ceil(column.length / 8), 0) : column.validity;
}

function shredFlat(arena: Arena, column: Column, leaf: OutputLeaf): Shredded {
  const { length } = column;
  const validity = validityOf(arena, column, leaf);
  const most = Number(leaf.steps[0]!.nullable);
  let values = withValidity(column, 0);
  let address = 0;
  if (countBits(arena, validity, length) < length) {
    if (most === 0) throw unexpectedNull();
    address = arena.allocate(4 * length);
    arena.kernels.bitsToIntegers(address, validity, length);
    values = take(arena, values, selectBits(arena, validity, length));
  }
  return { entries: length, definitions: { address, most }, repetitions: NO_LEVELS, values };
}

/** The rows of a selection that ascends. They are not copied if none between them is left out. */
function takeAscending(arena: Arena, column: Column, selection: Selection): Column {
  const { rows, count } = selection;
  const first = count > 0 ? arena.heap.u32(rows) : 0;
  const isRun = count === 0 || arena.heap.u32(rows + 4 * (count - 1)) - first === count - 1;
  return isRun ? slice(arena, column, first, count) : take(arena, column, selection);
}

function shredNested(arena: Arena, branch: Column, leaf: OutputLeaf): Shredded {
  const { heap, kernels } = arena;
  let { rows, count } = selectRange(arena, 0, branch.length);
  let [definitions, repetitions] = [arena.filled(4 * count, 0), arena.filled(4 * count, 0)];
  let [defined, depth] = [0, 0];
  let column = branch;
  for (const { nullable } of leaf.steps) {
    if (nullable) defined++;
    const nulls = kernels.shredNulls(rows, definitions, validityOf(arena, column, leaf), count, defined);
    if (nulls > 0 && !nullable) throw unexpectedNull();
    if (column.storage === StorageType.List) {
      const bytes = 4 * entriesAtMost(heap, branch, 0, branch.length);
      const items = [arena.allocate(bytes), arena.allocate(bytes), arena.allocate(bytes)] as const;
      count = kernels.shredLists(...items, rows, definitions, repetitions, column.offsets, count, ++defined, ++depth);
      [rows, definitions, repetitions] = items;
    }
    column = column.children[0] ?? column;
  }
  return {
    entries: count,
    definitions: { address: definitions, most: defined },
    repetitions: { address: repetitions, most: depth },
    values: takeAscending(arena, withValidity(column, 0), { rows, count: kernels.dropEnded(rows, count) }),
  };
}

export function shred(arena: Arena, branch: Column, leaf: OutputLeaf): Shredded {
  return leaf.steps.length === 1 ? shredFlat(arena, branch, leaf) : shredNested(arena, branch, leaf);
}
