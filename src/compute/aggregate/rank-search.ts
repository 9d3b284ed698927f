// Finds the values at given ranks among more i64 than can be copied. They are read several times, from the heap or from
// disk. A histogram narrows the range in which each rank lies, until the values in that range are few enough to be
// gathered and selected from. So it holds one histogram and those few values. A single quantile first tries a range that
// a sample suggests, which nearly always saves all passes but one.

import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type Batch, offsetSpan } from '../column/column.js';
import { type Context, roomOf } from '../context.js';

/** A histogram of this many buckets stays in the first-level cache. */
const BUCKET_BITS = 12;
/** Values are gathered once they take this part of a driver's room, or the size of a batch if that is less. */
const GATHERED_SHARE = 1 / 4;
/** Values are filtered this many at a time, so that those that pass stay in the cache. */
const STEP = 4096;

/** The range from a sample of this `size` reaches four standard errors to each side, and takes under `share` of the values. */
const SAMPLE = { size: 4096, margin: 128, share: 1 / 10 };

const [LEAST, GREATEST] = [-(2n ** 63n), 2n ** 63n - 1n];
const ALL = { least: LEAST, greatest: GREATEST };

/** The `count` values from `least` to `greatest`, which have `below` values before them. */
interface ValueRange {
  readonly least: bigint;
  readonly greatest: bigint;
  readonly count: number;
  readonly below: number;
}

/** A search among the items of one column of lists. `found` gets the value at each rank. */
interface Search {
  readonly context: Context;
  read(): Iterable<Batch>;
  readonly column: number;
  readonly found: Map<number, bigint>;
}

/** Two i64. */
export function pairOf(arena: Arena, first: bigint, second: bigint): Address {
  const pair = arena.allocate(16);
  arena.heap.view(BigInt64Array, pair, 2).set([first, second]);
  return pair;
}

/** The value at each of some ranks, among the `count` items of one column of lists. */
export async function valuesAtRanks(
  context: Context,
  read: Search['read'],
  column: number,
  count: number,
  ranks: readonly number[],
): Promise<Map<number, bigint>> {
  const found = new Map<number, bigint>();
  const search = { context, read, column, found };
  await findNearSample(search, ranks, count);
  if (found.size === 0) await findRanks(search, ranks, { ...ALL, count, below: 0 });
  return found;
}

/** Reads all the values, and passes on those in a range, some at a time. */
async function visitRange(
  { context, read, column }: Search,
  { least, greatest }: typeof ALL,
  visit: (values: Address, count: number) => void,
): Promise<void> {
  using arena = new Arena(context.account);
  const [bounds, kept] = [pairOf(arena, least, greatest), arena.allocate(8 * STEP)];
  const isAll = least === LEAST && greatest === GREATEST;
  for (const { columns } of read()) {
    const lists = columns[column]!;
    const values = lists.children[0]!.values + 8 * arena.heap.u32(lists.offsets);
    const length = offsetSpan(arena.heap, lists);
    for (let start = 0; start < length; start += STEP) {
      const count = Math.min(STEP, length - start);
      if (isAll) visit(values + 8 * start, count);
      else visit(kept, arena.kernels.keepWithin(kept, bounds, values + 8 * start, count));
    }
    await context.pause();
  }
}

async function findRanks(search: Search, ranks: readonly number[], range: ValueRange): Promise<void> {
  const { context } = search;
  if (8 * range.count <= Math.min(context.limits.bytes, GATHERED_SHARE * roomOf(context)))
    return gatherRanks(search, ranks, range);
  for (const bucket of await divide(search, ranks, range)) {
    const own = ranks.filter((rank) => rank >= bucket.below && rank < bucket.below + bucket.count);
    if (bucket.least < bucket.greatest) await findRanks(search, own, bucket);
    else for (const rank of own) search.found.set(rank, bucket.least);
  }
}

async function gatherRanks(search: Search, ranks: readonly number[], range: ValueRange): Promise<void> {
  using arena = new Arena(search.context.account);
  const gathered = arena.allocate(8 * range.count);
  let end = gathered;
  await visitRange(search, range, (values, count) => {
    arena.kernels.copy(end, values, 8 * count);
    end += 8 * count;
  });
  for (const rank of ranks) search.found.set(rank, selectRank(arena, gathered, range.count, rank - range.below));
}

function selectRank({ heap, kernels }: Arena, values: Address, count: number, rank: number): bigint {
  kernels.placeRank(values, rank, count);
  return heap.view(BigInt64Array, values, count)[rank]!;
}

/** The range in which evenly spaced values suggest that a rank lies. */
async function guessRange(search: Search, rank: number, total: number): Promise<typeof ALL> {
  using arena = new Arena(search.context.account);
  const stride = Math.ceil(total / SAMPLE.size);
  const sample = arena.allocate(8 * SAMPLE.size);
  let [size, next] = [0, 0];
  await visitRange(search, ALL, (values, count) => {
    for (; next < count; next += stride) arena.kernels.copy(sample + 8 * size++, values + 8 * next, 8);
    next -= count;
  });
  const [low, high] = [-SAMPLE.margin, SAMPLE.margin].map((margin) => Math.floor(rank / stride) + margin) as [
    number,
    number,
  ];
  return {
    least: low < 0 ? LEAST : selectRank(arena, sample, size, low),
    greatest: high >= size ? GREATEST : selectRank(arena, sample, size, high),
  };
}

/** Finds neighbouring ranks, unless the sample misleads or the values near them are too many to gather. */
async function findNearSample(search: Search, ranks: readonly number[], total: number): Promise<void> {
  const [first, last, room] = [Math.min(...ranks), Math.max(...ranks), Math.ceil(SAMPLE.share * total)];
  if (last > first + 1 || total < SAMPLE.size || 8 * (room + STEP) > GATHERED_SHARE * roomOf(search.context)) return;
  const { least, greatest } = await guessRange(search, first, total);
  using arena = new Arena(search.context.account);
  const [bounds, gathered] = [pairOf(arena, least, greatest), arena.allocate(8 * (room + STEP))];
  let [below, count] = [0, 0];
  await visitRange(search, ALL, (values, length) => {
    below += arena.kernels.countBelow(bounds, values, length);
    count += arena.kernels.keepWithin(gathered + 8 * Math.min(count, room), bounds, values, length);
  });
  if (first < below || last >= below + count || (count > room && least < greatest)) return;
  for (const rank of ranks)
    search.found.set(rank, least === greatest ? least : selectRank(arena, gathered, count, rank - below));
}

/** Cuts a range into buckets of equal width between its actual bounds, and gives those that hold any of the ranks. */
async function divide(search: Search, ranks: readonly number[], range: ValueRange): Promise<ValueRange[]> {
  using arena = new Arena(search.context.account);
  const { heap, kernels } = arena;
  const bounds = pairOf(arena, GREATEST, LEAST);
  await visitRange(search, range, (values, count) => kernels.widenBounds(bounds, values, 0, count));
  const [least, greatest] = [...heap.view(BigInt64Array, bounds, 2)] as [bigint, bigint];
  if (least === greatest) return [{ ...range, least, greatest }];

  const shift = Math.max(0, (greatest - least).toString(2).length - BUCKET_BITS);
  const counts = arena.filled(8 << BUCKET_BITS, 0);
  await visitRange(search, range, (values, count) => kernels.countInBuckets(counts, bounds, shift, values, count));
  const buckets: ValueRange[] = [];
  let { below } = range;
  for (const [index, count] of heap.view(Float64Array, counts, 1 << BUCKET_BITS).entries()) {
    if (count > 0 && ranks.some((rank) => rank >= below && rank < below + count)) {
      const start = least + (BigInt(index) << BigInt(shift));
      const end = start + (1n << BigInt(shift)) - 1n;
      buckets.push({ least: start, greatest: end < greatest ? end : greatest, count, below });
    }
    below += count;
  }
  return buckets;
}
