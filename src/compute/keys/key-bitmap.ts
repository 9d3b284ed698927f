import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import type { BoundExpression, KeyBitmap } from '../../plan/bound/plan.js';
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

/** What names each row's bit. Integers name it themselves, which is exact for a dense range and kind to the cache. */
function tokensOf(
  arena: Arena,
  keys: readonly BoundExpression[],
  columns: readonly Column[],
): readonly [values: Address, stride: number] {
  const { storage, values, length } = columns[0]!;
  const widest = storageOf(keys[0]!.type);
  if (keys.length === 1 && (widest === StorageType.I32 || widest === StorageType.I64))
    return [values, widthOf(storage)];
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
    const columns = keys.map(evaluate);
    const column = columns[0]!;
    const { length } = column;
    const validity = validityOf(arena, columns);
    const entries = smallDictionary(column);
    const tested = entries ?? column;
    if (this.#idle-- > 0 || (tested.dictionary && flatBytes(arena, tested, 0, length) > MOST_EXPANDED))
      return makeColumn(StorageType.Bit, length, validity, filledBits(arena, length, true));
    const bits = arena.allocate(bitmapBytes(tested.length));
    const tokens = tokensOf(arena, keys, entries ? [entries] : columns);
    arena.kernels.testKeyBits(bits, this.#bitmap.bits, this.#bitmap.mask, ...tokens, tested.length);
    const passed = entries ? takeBits(arena, bits, codesOf(column)) : bits;
    this.#idle = countBits(arena, passed, length) > IDLE.passing * length ? IDLE.batches : 0;
    return makeColumn(StorageType.Bit, length, validity, passed);
  }
}
