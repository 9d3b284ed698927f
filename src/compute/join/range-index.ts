// Finds the build rows that meet one or two inequalities in about log n steps for each, without comparing every pair.
// The kernels in `join/ranges.ts` describe the index.

import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { type DataType, INT64 } from '../../types/data-type.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, holdColumn, makeColumn, storageOf } from '../column/column.js';
import { slice, toStorage } from '../column/take.js';
import type { Context } from '../context.js';
import type { EvalContext } from '../expression/eval-context.js';
import { encodeSortKeys, keyPart, sortRows } from '../keys/sort-keys.js';
import { type Chains, findChains } from './chains.js';
import { type BuildSide, visitKeys } from './keys.js';
import type { RangeCondition } from './range-condition.js';
import { spansOf } from './steps.js';

/** For values that do not fit a word: the sort keys of all build rows, and the rows in their order. */
interface Ranking {
  readonly keys: Column;
  readonly order: Address;
}

/** It is plain data. */
export interface RangeIndex {
  /** For the head of each chain, where its rows end in `order`. */
  readonly keyEnds: Address;
  readonly order: Address;
  /** The sorted value at each position. */
  readonly words: Address;
  /** The tree of the second value, or 0. */
  readonly tree: Address;
  /** For the sorted value and the second. */
  readonly rankings: readonly (Ranking | undefined)[];
}

/** The positions that are still to be listed for each row of a probe batch, and its limit on the second value. */
export interface Ranges {
  readonly starts: Address;
  readonly ends: Address;
  readonly limits: Address;
}

/** The most that a row takes while the index is made: its words, its sort key and what sorting it takes. */
export const RANGE_BYTES_PER_ROW = 80;
/** Testing this many pairs for a probe row is about as quick as searching. */
const SHORT_CHAIN = 8;
const NODE_BYTES = 24;
/** The longest sort key of a word. */
const WORD_KEY_BYTES = 9;

const fitsWord = (type: DataType): boolean => storageOf(type) <= StorageType.I64 || type.kind === 'float';

/** Null rows get keys too, which mean nothing. */
function sortKeysOf(arena: Arena, column: Column, type: DataType): Column {
  return encodeSortKeys(arena, [keyPart(type, true)], [column], column.length);
}

function rank(arena: Arena, target: Address, { values, offsets, length }: Column, { keys, order }: Ranking): void {
  arena.kernels.stringsToWords(target, values, offsets, keys.values, keys.offsets, order, keys.length, length);
}

/** An i64 for each value, in the same order. */
function wordsOf(arena: Arena, column: Column, type: DataType, ranking: Ranking | undefined): Address {
  if (!ranking && column.storage !== StorageType.F64) return toStorage(arena, column, StorageType.I64).values;
  const words = arena.allocate(8 * column.length);
  if (ranking) rank(arena, words, sortKeysOf(arena, column, type), ranking);
  else arena.kernels.floatsToWords(words, column.values, column.length);
  return words;
}

/**
 * Whether an error comes of a value. The index computes values for all rows, of which the condition may need only some,
 * so the join then tests pairs, and fails only if the condition does.
 */
function isOfValue(error: unknown): boolean {
  return error instanceof SpillwayError && (error.code === 'OVERFLOW' || error.code === 'INVALID_VALUE');
}

/** Visits one value of all the build rows. */
function visitValues(
  context: Context,
  arena: Arena,
  { side, rows }: BuildSide,
  value: BoundExpression,
  visit: (column: Column, start: number) => void,
): Promise<void> {
  const build = { side: { schema: side.schema, keys: [value] }, rows };
  const all = { start: 0, count: rows.length };
  return visitKeys(context, arena, build, all, ({ columns }, start) => visit(columns[0]!, start));
}

/** The rows in the order of their keys, in `memory`. */
async function sortedRows(context: Context, memory: Arena, keys: Column): Promise<Address> {
  using arena = new Arena(context.account);
  const { rows } = await sortRows(arena, keys, context.pause);
  const order = memory.allocate(4 * keys.length);
  arena.kernels.copy(order, rows, 4 * keys.length);
  return order;
}

async function rankingOf(context: Context, memory: Arena, build: BuildSide, value: BoundExpression): Promise<Ranking> {
  using arena = new Arena(context.account);
  using builder = new ColumnBuilder(context.account, StorageType.Bytes);
  await visitValues(context, arena, build, value, (column) =>
    builder.append(arena, sortKeysOf(arena, column, value.type)),
  );
  const keys = holdColumn(memory, builder.column);
  return { keys, order: await sortedRows(context, memory, keys) };
}

/** The head of each build row's chain, or 0 if a key or one of `values` is null. */
async function headsOf(
  context: Context,
  memory: Arena,
  { side, rows }: BuildSide,
  chains: Chains,
  values: readonly BoundExpression[],
): Promise<Address> {
  using arena = new Arena(context.account);
  const heads = memory.allocate(4 * rows.length);
  const build = { side: { schema: side.schema, keys: [...side.keys, ...values] }, rows };
  await visitKeys(context, arena, build, { start: 0, count: rows.length }, ({ columns, validity }, start, count) => {
    const found = findChains(arena, chains, { columns: columns.slice(0, side.keys.length), validity }, count);
    arena.kernels.copy(heads + 4 * start, found, 4 * count);
  });
  return heads;
}

/** Lists the rows chain by chain, and those of each by their words. */
async function orderRows(
  context: Context,
  { order, keyEnds }: Pick<RangeIndex, 'order' | 'keyEnds'>,
  heads: Address,
  words: Column,
): Promise<void> {
  using arena = new Arena(context.account);
  const { kernels } = arena;
  const { length } = words;
  using keys = new ColumnBuilder(context.account, StorageType.Bytes);
  keys.reserve(length, WORD_KEY_BYTES * length);
  for (const { start, count } of spansOf(context, length, context.limits.rows)) {
    keys.append(arena, encodeSortKeys(arena, [keyPart(INT64, false)], [slice(arena, words, start, count)], count));
    arena.reset();
    await context.pause();
  }
  const byWord = await sortedRows(context, arena, keys.column);
  const [sortedHeads, places] = [arena.allocate(4 * length), arena.allocate(4 * length)];
  kernels.take(4, sortedHeads, heads, byWord, length);
  await context.pause();
  kernels.orderByPartition(places, keyEnds, sortedHeads, length + 1, length);
  await context.pause();
  kernels.take(4, order, byWord, places, length);
}

async function makeIndex(
  context: Context,
  memory: Arena,
  build: BuildSide,
  chains: Chains,
  { sorted, second }: RangeCondition,
): Promise<RangeIndex | undefined> {
  using held = new Arena(context.account);
  using arena = new Arena(context.account);
  const { kernels } = arena;
  const { length } = build.rows;
  const values = [sorted[0]!.build, ...(second ? [second.build] : [])];
  const heads = await headsOf(context, held, build, chains, values);
  const [order, keyEnds] = [held.allocate(4 * length), held.allocate(4 * (length + 1))];
  if (build.side.keys.length > 0) {
    kernels.orderByPartition(order, keyEnds, heads, length + 1, length);
    if (kernels.longestString(keyEnds, length) <= SHORT_CHAIN) return undefined;
  }
  memory.hold(order);
  memory.hold(keyEnds);

  const rankings: (Ranking | undefined)[] = [];
  const byRow: Address[] = [];
  for (const value of values) {
    const ranking = fitsWord(value.type) ? undefined : await rankingOf(context, memory, build, value);
    const words = held.allocate(8 * length);
    await visitValues(context, arena, build, value, (column, start) =>
      kernels.copy(words + 8 * start, wordsOf(arena, column, value.type, ranking), 8 * column.length),
    );
    rankings.push(ranking);
    byRow.push(words);
  }
  await orderRows(context, { order, keyEnds }, heads, makeColumn(StorageType.I64, length, 0, byRow[0]!));

  const words = memory.allocate(8 * length);
  const tree = second ? memory.allocate(NODE_BYTES * length) : 0;
  for (const { start, count } of spansOf(context, length)) {
    kernels.take(8, words + 8 * start, byRow[0]!, order + 4 * start, count);
    if (second) kernels.makeRangeTree(tree, order, byRow[1]!, heads, second.isUpper, start, start + count);
    await context.pause();
  }
  return { keyEnds, order, words, tree, rankings };
}

/** An index in `memory`, unless the build side has no use for one. */
export async function indexRanges(
  context: Context,
  memory: Arena,
  build: BuildSide,
  chains: Chains,
): Promise<RangeIndex | undefined> {
  const { range } = build.side;
  if (!range || chains.unique) return undefined;
  try {
    return await makeIndex(context, memory, build, chains, range);
  } catch (error) {
    if (isOfValue(error)) return undefined;
    throw error;
  }
}

/** The ranges of a probe batch, in place of the `heads` of its chains. It gives none if a limit cannot be computed. */
export function findRanges(
  arena: Arena,
  index: RangeIndex,
  { sorted, second }: RangeCondition,
  evaluation: EvalContext,
  heads: Address,
  length: number,
): Ranges | undefined {
  const { kernels } = arena;
  const inequalities = second ? [...sorted, second] : sorted;
  let limits: Column[];
  try {
    limits = inequalities.map(({ probe }) => evaluation.evaluate(probe));
  } catch (error) {
    if (isOfValue(error)) return undefined;
    throw error;
  }
  for (const { validity } of limits) kernels.clearNullRows(heads, validity, length);
  const ranges = { starts: arena.allocate(4 * length), ends: heads, limits: 0 };
  const { starts, ends } = ranges;
  kernels.findKeyRanges(starts, ends, index.keyEnds, length);
  for (const [position, { probe, isUpper, strict }] of inequalities.entries()) {
    const isSorted = position < sorted.length;
    const words = wordsOf(arena, limits[position]!, probe.type, index.rankings[isSorted ? 0 : 1]);
    if (!isSorted) ranges.limits = words;
    else kernels.searchRanges(isUpper ? ends : starts, starts, ends, index.words, words, isUpper === strict, length);
  }
  return ranges;
}
