import { isValid } from '../shared/inline/bits';
import { copyPadded, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { endOf, startOf } from '../shared/inline/strings';

/** For `width` columns of `count` rows that lie end to end, writes the u32 positions of their values row by row. */
export function interleaveRows(target: usize, width: u32, count: u32): void {
  let place: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    for (let column: u32 = 0; column < width; column++) setU32(target, place++, column * count + row);
  }
}

/** The place in a list of an i64 position, which counts from the end if negative. */
// @inline
function placeIn(size: u32, positions: usize, row: u32): u32 {
  const position = load<i64>(positions + (row << 3));
  return u32(position < 0 ? max<i64>(0, i64(size) + position) : min<i64>(position, i64(size)));
}

/**
 * Lists the items of each valid list from one i64 position to just before another, or to its end if `to` is 0. It writes
 * where each row ends in `ends`, from the second entry on, and returns how many items there are.
 */
export function sliceLists(
  items: usize,
  ends: usize,
  offsets: usize,
  validity: usize,
  from: usize,
  to: usize,
  count: u32,
): u32 {
  let total: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      const first = u32At(offsets, row);
      const size = lengthAt(offsets, row);
      const end = to === 0 ? size : placeIn(size, to, row);
      for (let place = placeIn(size, from, row); place < end; place++) setU32(items, total++, first + place);
    }
    setU32(ends, row + 1, total);
  }
  return total;
}

/**
 * Joins the texts of each valid list that are not null, with that row's separator between them. Returns the size of all
 * the text. Unless `text` is 0, it also writes that, and where each row ends in `ends`, from the second entry on.
 */
export function joinListTexts(
  text: usize,
  ends: usize,
  lists: usize,
  validity: usize,
  count: u32,
  values: usize,
  offsets: usize,
  codes: usize,
  itemValidity: usize,
  separators: usize,
  separatorOffsets: usize,
  separatorCodes: usize,
): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      const separator = startOf(separators, separatorOffsets, separatorCodes, row);
      const separatorBytes = u32(endOf(separators, separatorOffsets, separatorCodes, row) - separator);
      let gap: u32 = 0;
      for (let item = u32At(lists, row), end = u32At(lists, row + 1); item < end; item++) {
        if (!isValid(itemValidity, item)) continue;
        const start = startOf(values, offsets, codes, item);
        const bytes = u32(endOf(values, offsets, codes, item) - start);
        if (text !== 0) {
          copyPadded(text + usize(size), separator, gap);
          copyPadded(text + usize(size) + gap, start, bytes);
        }
        size += u64(gap) + u64(bytes);
        gap = separatorBytes;
      }
    }
    if (text !== 0) setU32(ends, row + 1, u32(size));
  }
  return f64(size);
}
