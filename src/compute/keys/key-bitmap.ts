import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import { constant } from '../../plan/bound/expressions.js';
import type { BoundExpression, KeyBitmap } from '../../plan/bound/plan.js';
import { BOOL, type DataType } from '../../types/data-type.js';
import { flatBytes } from '../column/batch-limits.js';
import { both, countBits, filledBits } from '../column/bitmap.js';
import { bitmapBytes, type Column, makeColumn, storageOf, widthOf } from '../column/column.js';
import { codesOf, takeBits } from '../column/take.js';
import { smallDictionary } from '../elementwise/compare.js';
import { hashKeys } from './key-table.js';

/** A bitmap that lets this much through costs more than it saves, and is then tried only once in so many batches. */
const IDLE = { passing: 0.85, batches: 16 };
/** Hashing writes dictionary-encoded keys out in full. A batch whose keys would take more than this passes untested. */
const MOST_EXPANDED = MIB;

const TRUE = constant(true, BOOL);

/** A longer range of values is seldom without a key. */
const LONGEST_RANGE = 65_536;

/** Integers name their bit themselves, which is exact for a dense range and kind to the cache. */
function namesOwnBit(type: DataType): boolean {
  return storageOf(type) === StorageType.I32 || storageOf(type) === StorageType.I64;
}

/** False only if no value from `min` to `max` was added to the bitmap of a single key. */
export function mayHaveKeyBetween(
  { kernels }: Heap,
  { bits, mask }: KeyBitmap,
  type: DataType,
  min: bigint,
  max: bigint,
): boolean {
  const [first, length] = [Number(min & BigInt(mask)), Number(max - min) + 1];
  if (!namesOwnBit(type) || length > LONGEST_RANGE || first + length > mask) return true;
  const [byte, before] = [bits + (first >>> 3), first & 7];
  return kernels.countBits(byte, before + length) > kernels.countBits(byte, before);
}

/** What names each row's bit. */
function tokensOf(
  arena: Arena,
  keys: readonly BoundExpression[],
  columns: readonly Column[],
): readonly [values: Address, stride: number] {
  const { storage, values, length } = columns[0]!;
  if (keys.length === 1 && namesOwnBit(keys[0]!.type)) return [values, widthOf(storage)];
  return [
    hashKeys(
      arena,
      columns,
      keys.map(({ type }) => type),
      length,
      0,
    ),
    4,
  ];
}

function validityOf(arena: Arena, columns: readonly Column[]): Address {
  return columns.reduce((valid, { validity, length }) => both(arena, valid, validity, length), 0);
}

/** Adds the values that `columns` have of some keys. With `shared`, other threads may be adding too. */
export function addToKeyBitmap(
  arena: Arena,
  { bits, mask }: KeyBitmap,
  keys: readonly BoundExpression[],
  columns: readonly Column[],
  shared: boolean,
): void {
  const validity = validityOf(arena, columns);
  arena.kernels.setKeyBits(bits, mask, ...tokensOf(arena, keys, columns), validity, columns[0]!.length, shared);
}

/** Tests batches against one key bitmap, on one thread. */
export class KeyBitmapTest {
  readonly #bitmap: KeyBitmap;
  #idle = 0;

  constructor(bitmap: KeyBitmap) {
    this.#bitmap = bitmap;
  }

  /** False or null only for values that were never added. Only a key by itself may be text. */
  test(arena: Arena, keys: readonly BoundExpression[], evaluate: (key: BoundExpression) => Column): Column {
    const isIdle = this.#idle-- > 0;
    // All that an idle test does is drop nulls, so keys that have none need not be computed.
    if (isIdle && keys.every(({ nullable }) => !nullable)) return evaluate(TRUE);
    const columns = keys.map(evaluate);
    const column = columns[0]!;
    const { length } = column;
    const validity = validityOf(arena, columns);
    const entries = smallDictionary(column);
    const tested = entries ?? column;
    if (isIdle || (tested.dictionary && flatBytes(arena, tested, 0, length) > MOST_EXPANDED))
      return makeColumn(StorageType.Bit, length, validity, filledBits(arena, length, true));
    const bits = arena.allocate(bitmapBytes(tested.length));
    const tokens = tokensOf(arena, keys, entries ? [entries] : columns);
    arena.kernels.testKeyBits(bits, this.#bitmap.bits, this.#bitmap.mask, ...tokens, tested.length);
    const passed = entries ? takeBits(arena, bits, codesOf(column)) : bits;
    this.#idle = countBits(arena, passed, length) > IDLE.passing * length ? IDLE.batches : 0;
    return makeColumn(StorageType.Bit, length, validity, passed);
  }
}
