import { getBit, isValid, putBit } from '../shared/inline/bits';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';

/** Writes the number of items in each list, as i64. */
export function listSizes(target: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) store<u64>(target + (row << 3), u64(lengthAt(offsets, row)));
}

/** Writes for each item the u32 row of its list. The offsets start at 0. */
export function listOwners(target: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    for (let item = u32At(offsets, row); item < u32At(offsets, row + 1); item++) setU32(target, item, row);
  }
}

/**
 * Finds each valid list's item at an i32 index, which counts from the end if negative. Writes its u32 position, or 0,
 * and a bit for whether there is one. `mask` is 0 for a constant index and -1 for a column.
 */
export function findItemsAt(
  positions: usize,
  found: usize,
  offsets: usize,
  validity: usize,
  indices: usize,
  mask: u32,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const size = lengthAt(offsets, row);
    const index = u32At(indices, row & mask);
    // An index before the start wraps to one beyond any end.
    const place = i32(index) < 0 ? index + size : index;
    const inside = place < size && isValid(validity, row);
    setU32(positions, row, inside ? u32At(offsets, row) + place : 0);
    putBit(found, row, inside);
  }
}

/** As `findItemsAt`, for each list's last item whose bit is set in `marks`. */
export function findLastMarked(
  positions: usize,
  found: usize,
  offsets: usize,
  validity: usize,
  marks: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const start = u32At(offsets, row);
    let end = isValid(validity, row) ? u32At(offsets, row + 1) : start;
    while (end > start && !getBit(marks, end - 1)) end--;
    setU32(positions, row, end > start ? end - 1 : 0);
    putBit(found, row, end > start);
  }
}

/** Writes the `count + 1` offsets that lists have once only their items whose bit is set in `marks` are left. */
export function markedOffsets(target: usize, offsets: usize, marks: usize, count: u32): void {
  let marked: u32 = 0;
  let item: u32 = 0;
  for (let row: u32 = 0; row <= count; row++) {
    for (const end = u32At(offsets, row); item < end; item++) marked += u32(getBit(marks, item));
    setU32(target, row, marked);
  }
}
