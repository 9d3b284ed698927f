// The long list of an `isIn`. Its hash index is a u32 for each slot: 0 if it is free, and otherwise the low byte of a
// value's hash above the 24 bits of its row plus one. Collisions go to the next slot.
import { StorageType } from '../../codes';
import { setBit } from '../shared/inline/bits';
import { orderRows, setU32, u32At } from '../shared/inline/bytes';
import { equalAt, lessAt } from '../shared/inline/order';

const ROW_MASK: u32 = 0xffffff;

// @inline
function isEqual(
  storage: StorageType,
  values: usize,
  offsets: usize,
  row: u32,
  list: usize,
  listOffsets: usize,
  listed: u32,
): bool {
  if (storage === StorageType.I32) return equalAt<i32>(values + (row << 2), list + (listed << 2));
  if (storage === StorageType.I64) return equalAt<i64>(values + (row << 3), list + (listed << 3));
  if (storage === StorageType.F64) return equalAt<f64>(values + (row << 3), list + (listed << 3));
  if (storage === StorageType.I128) return equalAt<v128>(values + (row << 4), list + (listed << 4));
  return orderRows(values, offsets, row, list, listOffsets, listed) === 0;
}

// @inline
function isLess(storage: StorageType, values: usize, offsets: usize, left: u32, right: u32): bool {
  if (storage === StorageType.I32) return lessAt<i32>(values + (left << 2), values + (right << 2));
  if (storage === StorageType.I64) return lessAt<i64>(values + (left << 3), values + (right << 3));
  if (storage === StorageType.F64) return lessAt<f64>(values + (left << 3), values + (right << 3));
  if (storage === StorageType.I128) return lessAt<v128>(values + (left << 4), values + (right << 4));
  return orderRows(values, offsets, left, values, offsets, right) < 0;
}

/** The slot that has the value in `row`, or else the free one where it belongs. */
// @inline
function slotOf(
  storage: StorageType,
  slots: usize,
  slotCount: u32,
  list: usize,
  listOffsets: usize,
  values: usize,
  offsets: usize,
  row: u32,
  hash: u32,
): u32 {
  let slot = u32((u64(hash) * u64(slotCount)) >> 32);
  for (let entry = u32At(slots, slot); entry !== 0; entry = u32At(slots, slot)) {
    if (
      entry >> 24 === (hash & 0xff) &&
      isEqual(storage, values, offsets, row, list, listOffsets, (entry & ROW_MASK) - 1)
    )
      break;
    slot = slot + 1 === slotCount ? 0 : slot + 1;
  }
  return slot;
}

/** Adds `count` rows of a list, from `first` on, to its index. `hashes` has those of these rows only. */
export function indexList(
  storage: StorageType,
  slots: usize,
  slotCount: u32,
  list: usize,
  listOffsets: usize,
  hashes: usize,
  first: u32,
  count: u32,
): void {
  for (let index: u32 = 0; index < count; index++) {
    const hash = u32At(hashes, index);
    const row = first + index;
    const slot = slotOf(storage, slots, slotCount, list, listOffsets, list, listOffsets, row, hash);
    setU32(slots, slot, (hash << 24) | (row + 1));
  }
}

/** Sets the bit of each value that is in the list. */
export function findInList(
  storage: StorageType,
  slots: usize,
  slotCount: u32,
  list: usize,
  listOffsets: usize,
  bits: usize,
  values: usize,
  offsets: usize,
  hashes: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const slot = slotOf(storage, slots, slotCount, list, listOffsets, values, offsets, row, u32At(hashes, row));
    if (u32At(slots, slot) !== 0) setBit(bits, row);
  }
}

/** One pass of a merge sort of row numbers by their values: each two neighbouring runs of `width` become one. */
export function mergeListRows(
  storage: StorageType,
  target: usize,
  source: usize,
  width: u32,
  values: usize,
  offsets: usize,
  count: u32,
): void {
  for (let start: u32 = 0; start < count; start += 2 * width) {
    const middle = min(start + width, count);
    const end = min(middle + width, count);
    let left = start;
    let right = middle;
    for (let at = start; at < end; at++) {
      const takesRight =
        left === middle || (right < end && isLess(storage, values, offsets, u32At(source, right), u32At(source, left)));
      setU32(target, at, u32At(source, takesRight ? right++ : left++));
    }
  }
}
