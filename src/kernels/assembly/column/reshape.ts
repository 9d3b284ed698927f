import { isValid, putBit } from '../shared/inline/bits';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';

/**
 * Lists up to `capacity` items of `count` lists, and returns how many. For each it writes the u32 row of its list, its
 * u32 position among all items, its i64 place in its list, and a set bit. With `outer`, a null or empty list gets one
 * entry with a clear bit. `cursor` holds the u32 row and place to go on from, and is moved.
 */
export function explodeLists(
  owners: usize,
  items: usize,
  places: usize,
  found: usize,
  capacity: u32,
  cursor: usize,
  offsets: usize,
  validity: usize,
  count: u32,
  outer: bool,
): u32 {
  let row = u32At(cursor, 0);
  let place = u32At(cursor, 1);
  let written: u32 = 0;
  while (row < count && written < capacity) {
    const size: u32 = isValid(validity, row) ? lengthAt(offsets, row) : 0;
    if (size > 0 || outer) {
      setU32(owners, written, row);
      setU32(items, written, size > 0 ? u32At(offsets, row) + place : 0);
      store<u64>(places + (written << 3), u64(place));
      putBit(found, written, size > 0);
      written++;
    }
    place++;
    if (place >= size) {
      row++;
      place = 0;
    }
  }
  setU32(cursor, 0, row);
  setU32(cursor, 1, place);
  return written;
}

/** SplitMix64, whose nth value can be had without those before it. */
const GAMMA: u64 = 0x9e3779b97f4a7c15;
const FIRST_MIX: u64 = 0xbf58476d1ce4e5b9;
const SECOND_MIX: u64 = 0x94d049bb133111eb;
const TWO_TO_THE_53: f64 = 9007199254740992;

// @inline
function scramble(state: u64): u64 {
  const once = (state ^ (state >> 30)) * FIRST_MIX;
  const twice = (once ^ (once >> 27)) * SECOND_MIX;
  return twice ^ (twice >> 31);
}

/** Writes the u32 rows that a sample keeps, of `count` that follow `before` others, and returns how many. */
export function sampleRows(rows: usize, seed: f64, fraction: f64, before: f64, count: u32): u32 {
  const threshold = u64(fraction * TWO_TO_THE_53);
  let state = scramble(u64(i64(seed))) + u64(before) * GAMMA;
  let kept: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    state += GAMMA;
    setU32(rows, kept, row);
    kept += u32(scramble(state) >> 11 < threshold);
  }
  return kept;
}
