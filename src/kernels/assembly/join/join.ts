// A join table chains the build rows that have one key. Keys are i64 here: dense integers, or ids from a hash table.
// `heads` has a u32 for each key from `least` (the address of an i64) on, and `next` one for each row. Both hold a
// row's number plus one, or 0 at the end of a chain.
import { getBit, isValid, setBit } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';

/** Widens the two i64 at `bounds` to take in the values. */
export function widenBounds(bounds: usize, values: usize, validity: usize, count: u32): void {
  let least = load<i64>(bounds);
  let greatest = load<i64>(bounds, 8);
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    least = min(least, load<i64>(values + (row << 3)));
    greatest = max(greatest, load<i64>(values + (row << 3)));
  }
  store<i64>(bounds, least);
  store<i64>(bounds, greatest, 8);
}

/** Puts the rows from `first` on at the front of their chains. Returns whether any chain had a row already. */
export function linkRows(
  heads: usize,
  next: usize,
  least: usize,
  keys: usize,
  validity: usize,
  first: u32,
  count: u32,
): bool {
  const base = load<i64>(least);
  let earlier: u32 = 0;
  for (let row = count; row-- > 0; ) {
    if (!isValid(validity, row)) continue;
    const key = u32(load<i64>(keys + (row << 3)) - base);
    earlier |= u32At(heads, key);
    setU32(next, first + row, u32At(heads, key));
    setU32(heads, key, first + row + 1);
  }
  return earlier !== 0;
}

/** Finds the head of each key's chain. `heads` has a 0 after its `range` entries, which absent keys are sent to. */
export function findChains(
  cursors: usize,
  heads: usize,
  range: u32,
  least: usize,
  keys: usize,
  validity: usize,
  count: u32,
): void {
  const base = load<i64>(least);
  for (let row: u32 = 0; row < count; row++) {
    const key = u32(min<u64>(u64(load<i64>(keys + (row << 3)) - base), u64(range)));
    setU32(cursors, row, u32At(heads, select<u32>(key, range, isValid(validity, row))));
  }
}

/** Lists the pairs of all rows, where no chain is longer than one, and returns their number. */
export function onlyPairs(probeRows: usize, buildRows: usize, cursors: usize, count: u32): u32 {
  let pairs: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const cursor = u32At(cursors, row);
    setU32(probeRows, pairs, row);
    setU32(buildRows, pairs, cursor - 1);
    pairs += u32(cursor !== 0);
  }
  return pairs;
}

/**
 * Lists up to `capacity` more pairs, from probe row `row` on, and returns their number. Rows whose bit is set in
 * `settled` (if it is not 0) need no more.
 */
export function nextPairs(
  probeRows: usize,
  buildRows: usize,
  capacity: u32,
  cursors: usize,
  next: usize,
  settled: usize,
  row: u32,
  count: u32,
): u32 {
  let pairs: u32 = 0;
  for (; row < count && pairs < capacity; row++) {
    if (settled !== 0 && getBit(settled, row)) continue;
    let cursor = u32At(cursors, row);
    for (; cursor !== 0 && pairs < capacity; pairs++) {
      setU32(probeRows, pairs, row);
      setU32(buildRows, pairs, cursor - 1);
      cursor = u32At(next, cursor - 1);
    }
    setU32(cursors, row, cursor);
  }
  return pairs;
}

/** Flags every row of each chain, a byte for each. A chain whose head is flagged is done, or left to another thread. */
export function flagChains(flags: usize, cursors: usize, next: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    for (
      let cursor = u32At(cursors, row);
      cursor !== 0 && load<u8>(flags + cursor - 1) === 0;
      cursor = u32At(next, cursor - 1)
    ) {
      store<u8>(flags + cursor - 1, 1);
    }
  }
}

export function flagRows(flags: usize, rows: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) store<u8>(flags + u32At(rows, index), 1);
}

export function setRowBits(bits: usize, rows: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) setBit(bits, u32At(rows, index));
}

/** Sets the bit that the low bits of each value name. Values are `stride` bytes apart. */
export function setKeyBits(bitmap: usize, mask: u32, values: usize, stride: u32, validity: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    if (isValid(validity, row)) setBit(bitmap, load<u32>(values + row * stride) & mask);
}

// @inline
function keyBit(bitmap: usize, mask: u32, at: usize): u32 {
  const bit = load<u32>(at) & mask;
  return (u32At(bitmap, bit >> 5) >> bit) & 1;
}

/** Tests those bits. */
export function testKeyBits(target: usize, bitmap: usize, mask: u32, values: usize, stride: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row += 8, values += stride << 3) {
    let byte: u32 = 0;
    for (let half: u32 = 0; half < 8; half += 4) {
      const at = values + half * stride;
      const low = keyBit(bitmap, mask, at) | (keyBit(bitmap, mask, at + stride) << 1);
      byte |=
        (low | (keyBit(bitmap, mask, at + 2 * stride) << 2) | (keyBit(bitmap, mask, at + 3 * stride) << 3)) << half;
    }
    store<u8>(target + (row >> 3), byte);
  }
}
