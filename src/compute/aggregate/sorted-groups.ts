import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundAggregate } from '../../plan/bound/plan.js';
import { countBits, selectBits } from '../column/bitmap.js';
import { type Column, int32Column, makeList, type Selection } from '../column/column.js';
import { slice, take } from '../column/take.js';
import { compare } from '../elementwise/compare.js';
import type { EvalContext } from '../expression/eval-context.js';
import { quantilesOf } from './quantiles.js';

/** The first row of each run of equal keys. The number of rows follows those, so they also serve as offsets. */
export function groupStarts(arena: Arena, keys: Column): Selection {
  const { heap, kernels } = arena;
  const pairs = keys.length - 1;
  const differences = compare(arena, 'neq', slice(arena, keys, 0, pairs), slice(arena, keys, 1, pairs), pairs);
  const ends = selectBits(arena, differences.values, pairs);
  const rows = arena.allocate(4 * (ends.count + 2));
  heap.setU32(rows, 0);
  kernels.shift(rows + 4, ends.rows, 1, ends.count);
  heap.setU32(rows + 4 * (ends.count + 1), keys.length);
  return { rows, count: ends.count + 1 };
}

/** A bit for each list that is not empty. */
export function hasItems(arena: Arena, offsets: Address, length: number): Address {
  return compare(arena, 'neq', int32Column(offsets, length), int32Column(offsets + 4, length), length).values;
}

/** Lists that are null where they have no items. */
export function listsOrNull(arena: Arena, length: number, offsets: Address, items: Column): Column {
  return makeList(length, hasItems(arena, offsets, length), offsets, items);
}

/** The values that take part in an aggregate, as a list for each group of a batch. */
export function valuesByGroup(
  arena: Arena,
  evaluation: EvalContext,
  aggregate: BoundAggregate,
  starts: Selection,
): Column {
  const { fn, input, where } = aggregate;
  const wanted = where ? evaluation.test(where) : 0;
  const values = evaluation.evaluate(input!, wanted);
  const kept = fn === 'quantile' ? values.validity : wanted;
  if (countBits(arena, kept, values.length) === values.length) return makeList(starts.count, 0, starts.rows, values);
  const offsets = arena.allocate(4 * (starts.count + 1));
  arena.kernels.markedOffsets(offsets, starts.rows, kept, starts.count);
  return listsOrNull(arena, starts.count, offsets, take(arena, values, selectBits(arena, kept, values.length)));
}

/** All of a column as one list. */
export function asOneList(arena: Arena, items: Column): Column {
  return listsOrNull(arena, 1, arena.words([0, items.length]), items);
}

/** The results of `list` or `quantile`, from the values of each group. */
export function resultsOf(arena: Arena, { fn, fraction, type }: BoundAggregate, lists: Column): Column {
  return fn === 'quantile' ? quantilesOf(arena, lists, fraction!, type) : lists;
}
