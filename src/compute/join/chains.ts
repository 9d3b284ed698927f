// Chains the rows of a build side by key, and finds a key's chain. The kernels' file of this name draws the layouts.

import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { BINARY, type DataType, INT32, isNested } from '../../types/data-type.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, holdColumn, storageOf } from '../column/column.js';
import { flatten, toStorage } from '../column/take.js';
import type { Context } from '../context.js';
import { hashKeys } from '../keys/key-table.js';
import { comparable } from '../keys/sort-keys.js';
import { type BuildSide, type KeyColumns, visitKeys } from './keys.js';
import { type StepRunner, spansOf, type TableSpan } from './steps.js';

/** Each integer key is a digit of a row's code, counted from its i64 in `least`. So equal codes are equal keys. */
interface DigitCoding {
  readonly least: Address;
  readonly radices: readonly number[];
  /** With this, a row's code is the rank of that number among those of the build rows. */
  readonly ranking?: Ranking;
}

/** A bit for each of `limit` numbers and at least one more, and for each 64 of those how many are set before them. */
interface Ranking {
  readonly bitmap: Address;
  readonly ranks: Address;
  readonly limit: number;
}

/** A row's code is a hash of its keys, and `stored` lists the key columns of the build rows. */
interface HashCoding {
  readonly stored: Address;
  readonly types: readonly DataType[];
  readonly constantHash: boolean;
}

/** The rows of a build side, chained by key. It is plain data. */
export interface Chains {
  readonly coding: DigitCoding | HashCoding;
  /** Whether `heads` has a head for each of `size` codes. If not, it has that many slots. */
  readonly direct: boolean;
  readonly heads: Address;
  readonly size: number;
  readonly next: Address;
  /** Whether no chain has more than one row. */
  readonly unique: boolean;
}

/** A head for every code takes no more than slots would, up to `perRow`. It is also quickest while they fit the cache. */
const DIRECT = { perRow: 4, cached: 2 ** 18 };
/** Likewise for a ranking of the codes, which is quicker than slots up to `perRowIfCached`. */
const RANKED = { perRow: 64, perRowIfCached: 1024, cached: 2 ** 24 };
/** Codes are u32, of which the greatest is kept for keys outside the bounds. */
const MOST_CODES = 2 ** 32 - 1;
/** Every taken slot on a key's way costs a mispredicted branch, so a table that still fits the cache has more. */
const SLOTS = { perRow: 2, perRowIfCached: 8, cached: 2 ** 15 };

/** Keys in a form that the kernels compare: without dictionaries, bits or nesting. */
function plainKey(arena: Arena, column: Column, type: DataType): Column {
  const plain = comparable(arena, flatten(arena, column), type);
  return plain.storage === StorageType.Bit ? toStorage(arena, plain, StorageType.I32) : plain;
}

function plainType(type: DataType): DataType {
  if (isNested(type)) return BINARY;
  return storageOf(type) === StorageType.Bit ? INT32 : type;
}

/** Whether a key is a column whose values are sure to be plain as they are. A wide decimal may be stored narrow. */
export function isPlainColumn({ op, type }: BoundExpression): boolean {
  return op === 'column' && plainType(type) === type && storageOf(type) !== StorageType.I128;
}

function listColumns(arena: Arena, columns: readonly Column[]): Address {
  return arena.words(columns.flatMap(({ storage, values, offsets }) => [storage, values, offsets]));
}

function plainKeys(arena: Arena, { types }: HashCoding, columns: readonly Column[]): Column[] {
  return columns.map((column, index) => plainKey(arena, column, types[index]!));
}

function hashesOf(
  arena: Arena,
  { types, constantHash }: HashCoding,
  plain: readonly Column[],
  length: number,
): Address {
  return hashKeys(arena, constantHash ? [] : plain, types.map(plainType), length, 0);
}

function digitsOf(arena: Arena, coding: DigitCoding, columns: readonly Column[], length: number): Address {
  if (columns.length === 0) return arena.filled(4 * length, 0);
  const codes = arena.allocate(4 * length);
  for (let index = 0; index < columns.length; index++) {
    const column = columns[index]!;
    const { storage, values } = column.storage === StorageType.Bit ? toStorage(arena, column, StorageType.I32) : column;
    const least = coding.least + 8 * index;
    arena.kernels.appendKeyDigits(storage, codes, index === 0, values, least, coding.radices[index]!, length);
  }
  const { ranking } = coding;
  if (ranking) arena.kernels.rankCodes(codes, ranking.bitmap, ranking.ranks, ranking.limit, length);
  return codes;
}

/** For each row, the number plus one of the first build row with its key, or 0. */
export function findChains(arena: Arena, chains: Chains, { columns, validity }: KeyColumns, length: number): Address {
  const { coding, heads, size } = chains;
  if ('least' in coding && chains.direct) {
    const codes = digitsOf(arena, coding, columns, length);
    arena.kernels.findDirectly(codes, heads, size, validity, length);
    return codes;
  }
  const plain = 'stored' in coding ? plainKeys(arena, coding, columns) : [];
  const codes = 'stored' in coding ? hashesOf(arena, coding, plain, length) : digitsOf(arena, coding, columns, length);
  const [stored, wanted] = 'stored' in coding ? [coding.stored, listColumns(arena, plain)] : [0, 0];
  const [found, scratch] = [arena.allocate(4 * length), arena.allocate(8 * length)];
  arena.kernels.findThroughSlots(found, codes, heads, size, stored, wanted, plain.length, validity, scratch, length);
  return found;
}

const NO_BOUNDS: readonly [bigint, bigint] = [2n ** 63n - 1n, -(2n ** 63n)];

/** A build step: the least and the greatest value of each integer key, one after the other. */
export async function boundKeys(context: Context, arena: Arena, build: BuildSide, span: TableSpan): Promise<bigint[]> {
  using memory = new Arena(context.account);
  const { keys } = build.side;
  const bounds = memory.allocate(16 * keys.length);
  const words = arena.heap.view(BigInt64Array, bounds, 2 * keys.length);
  words.set(keys.flatMap(() => NO_BOUNDS));
  await visitKeys(context, arena, build, span, ({ columns, validity }, _, count) => {
    for (const [index, column] of columns.entries())
      arena.kernels.widenBounds(bounds + 16 * index, toStorage(arena, column, StorageType.I64).values, validity, count);
  });
  return [...words];
}

/** A build step: sets the bit of each row's code. */
export function markCodes(
  context: Context,
  arena: Arena,
  build: BuildSide & { readonly coding: DigitCoding; readonly bitmap: Address; readonly shared: boolean },
  span: TableSpan,
): Promise<void> {
  return visitKeys(context, arena, build, span, ({ columns, validity }, _, count) => {
    const codes = digitsOf(arena, build.coding, columns, count);
    arena.kernels.setKeyBits(build.bitmap, MOST_CODES, codes, 4, validity, count, build.shared);
  });
}

/** A build step: links some rows, from the last to the first, and tells whether any met a row with the same key. */
export async function linkRows(
  context: Context,
  arena: Arena,
  build: BuildSide & { readonly chains: Chains; readonly shared: boolean },
  span: TableSpan,
): Promise<boolean> {
  const { kernels } = arena;
  const { chains, shared } = build;
  const { coding, heads, size, next } = chains;
  let repeats = 0;
  const link = ({ columns, validity }: KeyColumns, start: number, count: number): void => {
    const isHashed = 'stored' in coding;
    const codes = isHashed
      ? hashesOf(arena, coding, plainKeys(arena, coding, columns), count)
      : digitsOf(arena, coding, columns, count);
    const [stored, keyCount] = isHashed ? [coding.stored, columns.length] : [0, 0];
    repeats |= chains.direct
      ? kernels.linkDirectly(heads, next, codes, validity, start, count, shared)
      : kernels.linkThroughSlots(heads, size, stored, keyCount, next, codes, validity, start, count, shared);
  };
  await visitKeys(context, arena, build, span, link, 'backward');
  return repeats !== 0;
}

/** The coding of keys that are all integers, if every combination within their bounds can have a code. */
async function digitCoding(
  context: Context,
  memory: Arena,
  build: BuildSide,
  steps: StepRunner,
): Promise<DigitCoding | undefined> {
  const { keys } = build.side;
  if (keys.length === 0) return { least: 0, radices: [] };
  if (context.constantHash || keys.some(({ type }) => storageOf(type) > StorageType.I64)) return undefined;
  const parts = await steps.run(boundKeys, build, spansOf(context, build.rows.length));
  const least = memory.allocate(8 * keys.length);
  const radices = keys.map((_, index) => {
    let [low, high] = NO_BOUNDS;
    for (const bounds of parts) {
      if (bounds[2 * index]! < low) low = bounds[2 * index]!;
      if (bounds[2 * index + 1]! > high) high = bounds[2 * index + 1]!;
    }
    memory.heap.view(BigInt64Array, least, keys.length)[index] = low;
    return Math.max(0, Number(high - low) + 1);
  });
  return codeCount(radices) <= MOST_CODES ? { least, radices } : undefined;
}

const codeCount = (radices: readonly number[]): number => radices.reduce((product, radix) => product * radix, 1);

/** A coding that leaves out the codes that no build row has, and how many remain. */
async function rankedCoding(
  context: Context,
  memory: Arena,
  build: BuildSide,
  steps: StepRunner,
  coding: DigitCoding,
): Promise<[coding: DigitCoding, codes: number]> {
  const limit = codeCount(coding.radices);
  const words = Math.floor(limit / 64) + 1;
  const [bitmap, ranks] = [memory.filled(8 * words, 0), memory.allocate(4 * words)];
  await steps.run(markCodes, { ...build, coding, bitmap, shared: steps.shared }, spansOf(context, build.rows.length));
  return [{ ...coding, ranking: { bitmap, ranks, limit } }, memory.kernels.countRanks(ranks, bitmap, words)];
}

/** The plain values of a key in all rows, which last as long as `memory`. They are copied only if no column has them. */
async function storedKey(
  context: Context,
  memory: Arena,
  { side, rows }: BuildSide,
  key: BoundExpression,
): Promise<Column> {
  const storage = storageOf(plainType(key.type));
  const column = key.op === 'column' && rows.columns[side.schema.findIndex(({ name }) => name === key.name)];
  if (column && column.storage === storage && !column.dictionary) return column;
  using arena = new Arena(context.account);
  using builder = new ColumnBuilder(context.account, storage);
  builder.reserve(rows.length, 0);
  const build = { side: { schema: side.schema, keys: [key] }, rows };
  await visitKeys(context, arena, build, { start: 0, count: rows.length }, ({ columns }) =>
    builder.append(arena, plainKey(arena, columns[0]!, key.type)),
  );
  return holdColumn(memory, builder.column);
}

async function hashCoding(context: Context, memory: Arena, build: BuildSide): Promise<HashCoding> {
  const { keys } = build.side;
  const columns: Column[] = [];
  for (const key of keys) columns.push(await storedKey(context, memory, build, key));
  return {
    stored: listColumns(memory, columns),
    types: keys.map(({ type }) => type),
    constantHash: context.constantHash,
  };
}

/**
 * Chains the rows in `memory`. On one thread, each chain is in the order of its rows. Up to a part of `spareBytes`
 * is spent on a layout that is quicker.
 */
export async function chainRows(
  context: Context,
  memory: Arena,
  build: BuildSide,
  steps: StepRunner,
  spareBytes: number,
): Promise<Chains> {
  const { length } = build.rows;
  let digits = await digitCoding(context, memory, build, steps);
  let codes = digits ? codeCount(digits.radices) : Infinity;
  const mostDirect = Math.max(DIRECT.perRow * length, Math.min(DIRECT.cached, spareBytes / 16), 1);
  const mostRanked = Math.max(
    RANKED.perRow * length,
    Math.min(RANKED.perRowIfCached * length, RANKED.cached, spareBytes),
  );
  if (digits && codes > mostDirect && codes <= mostRanked)
    [digits, codes] = await rankedCoding(context, memory, build, steps, digits);
  const direct = codes <= mostDirect;
  const roomy = Math.min(SLOTS.perRowIfCached * length, SLOTS.cached, Math.floor(spareBytes / 16));
  const size = direct ? codes : Math.max(SLOTS.perRow * length, roomy, 1);
  const chains = {
    coding: digits ?? (await hashCoding(context, memory, build)),
    direct,
    heads: memory.filled(direct ? 4 * (size + 1) : 8 * size, 0),
    size,
    next: memory.allocate(4 * length),
    unique: false,
  };
  const spans = spansOf(context, length).reverse();
  const repeats = await steps.run(linkRows, { ...build, chains, shared: steps.shared }, spans);
  return { ...chains, unique: !repeats.includes(true) };
}
