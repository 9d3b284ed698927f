import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import type { KeyBitmap } from '../../plan/bound/plan.js';
import type { DataType } from '../../types/data-type.js';
import { flatBytes } from '../column/batch-limits.js';
import { countBits, filledBits } from '../column/bitmap.js';
import { bitmapBytes, type Column, makeColumn, storageOf, widthOf } from '../column/column.js';
import { codesOf, takeBits } from '../column/take.js';
import { smallDictionary } from '../elementwise/compare.js';
import { hashKeys } from './key-table.js';

/** A bitmap that lets this much through costs more than it saves, and is then tried only once in so many batches. */
const IDLE = { passing: 0.85, batches: 16 };
/** Hashing writes dictionary-encoded keys out in full. A batch whose keys would take more than this passes untested. */
const MOST_EXPANDED = MIB;

/** What names each row's bit. Integers name it themselves, which is exact for a dense range and kind to the cache. */
function tokensOf(arena: Arena, column: Column, type: DataType): readonly [values: Address, stride: number] {
  const storage = storageOf(type);
  if (storage === StorageType.I32 || storage === StorageType.I64) return [column.values, widthOf(column.storage)];
  return [hashKeys(arena, [column], [type], column.length, 0), 4];
}

/** With `shared`, other threads may be adding keys too. */
export function addToKeyBitmap(
  arena: Arena,
  { bits, mask }: KeyBitmap,
  column: Column,
  type: DataType,
  shared: boolean,
): void {
  arena.kernels.setKeyBits(bits, mask, ...tokensOf(arena, column, type), column.validity, column.length, shared);
}

/** Tests batches against one key bitmap, on one thread. */
export class KeyBitmapTest {
  readonly #bitmap: KeyBitmap;
  readonly #type: DataType;
  #idle = 0;

  constructor(bitmap: KeyBitmap, type: DataType) {
    this.#bitmap = bitmap;
    this.#type = type;
  }

  /** False or null only for values that were never added. */
  test(arena: Arena, column: Column): Column {
    const { length, validity } = column;
    const entries = smallDictionary(column);
    const tested = entries ?? column;
    if (this.#idle-- > 0 || (tested.dictionary && flatBytes(arena, tested, 0, length) > MOST_EXPANDED))
      return makeColumn(StorageType.Bit, length, validity, filledBits(arena, length, true));
    const bits = arena.allocate(bitmapBytes(tested.length));
    const tokens = tokensOf(arena, tested, this.#type);
    arena.kernels.testKeyBits(bits, this.#bitmap.bits, this.#bitmap.mask, ...tokens, tested.length);
    const passed = entries ? takeBits(arena, bits, codesOf(column)) : bits;
    this.#idle = countBits(arena, passed, length) > IDLE.passing * length ? IDLE.batches : 0;
    return makeColumn(StorageType.Bit, length, validity, passed);
  }
}
