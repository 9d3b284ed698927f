// A join table chains the build rows that have one key. `next` has a u32 for each row, and a chain's head is a u32 too.
// Both hold a row's number plus one, or 0 at the end of a chain.
//
// Each key is reduced to a u32 code. Codes from a short range index the heads directly. Sparse ones are marked in a
// bitmap, and index the heads by their rank in it. Others lead to the heads through slots that are probed linearly. A
// code that is a hash does not settle which key it is, so the keys are then compared.
//
//   slot:        | code: u32 | head, or 0 if free: u32 |
//   key column:  | storage type: u32 | values: u32 | offsets: u32 |
import { StorageType } from '../../codes';
import { isValid } from '../shared/inline/bits';
import { orderRows, setU32, u32At } from '../shared/inline/bytes';
import { equalAt } from '../shared/inline/order';

/** The code of integers of which one lies outside the build side's bounds. */
const OUTSIDE: u32 = 0xffffffff;
const KEY_COLUMN: u32 = 12;
/** More slots than this do not stay in the second-level cache. */
const CACHED_SLOTS: u32 = 0x10000;
/** The slots or keys of this many rows are fetched together. */
const GROUP: u32 = 64;
/** The slots that this many rows reach stay in the first-level cache from one round to the next. */
const FOUND_AT_ONCE: u32 = 256;

/** Four values' distances from `least`, or `OUTSIDE` where that is above `last`. */
// @inline
function digitsAt<T>(values: usize, least: i64, last: v128): v128 {
  if (sizeof<T>() === 4) {
    const digits = i32x4.sub(v128.load(values), i32x4.splat(i32(least)));
    return v128.or(digits, i32x4.gt_u(digits, last));
  }
  const first = i64x2.sub(v128.load(values), i64x2.splat(least));
  const second = i64x2.sub(v128.load(values, 16), i64x2.splat(least));
  const digits = v128.shuffle<u32>(first, second, 0, 2, 4, 6);
  const isFar = i32x4.ne(v128.shuffle<u32>(first, second, 1, 3, 5, 7), i32x4.splat(0));
  return v128.or(v128.or(digits, isFar), i32x4.gt_u(digits, last));
}

function appendDigits<T>(codes: usize, isFirst: bool, values: usize, least: i64, radix: u32, count: u32): void {
  const last = i32x4.splat(radix - 1);
  const outside = i32x4.splat(OUTSIDE);
  for (const end = codes + (count << 2); codes < end; codes += 16, values += 4 * sizeof<T>()) {
    let digits = digitsAt<T>(values, least, last);
    if (!isFirst) {
      const before = v128.load(codes);
      const isOutside = v128.or(i32x4.eq(before, outside), i32x4.eq(digits, outside));
      digits = v128.or(i32x4.add(i32x4.mul(before, i32x4.splat(radix)), digits), isOutside);
    }
    v128.store(codes, digits);
  }
}

/** Appends a digit of base `radix` to each row's code: how far its I32 or I64 value is from the i64 at `least`. */
export function appendKeyDigits(
  storage: StorageType,
  codes: usize,
  isFirst: bool,
  values: usize,
  least: usize,
  radix: u32,
  count: u32,
): void {
  if (storage === StorageType.I32) appendDigits<i32>(codes, isFirst, values, load<i64>(least), radix, count);
  else appendDigits<i64>(codes, isFirst, values, load<i64>(least), radix, count);
}

/** Writes for each u64 of a bitmap how many bits are set before it, as u32, and returns how many are set in all. */
export function countRanks(ranks: usize, bitmap: usize, words: u32): u32 {
  let total: u32 = 0;
  for (let word: u32 = 0; word < words; word++) {
    setU32(ranks, word, total);
    total += u32(popcnt(load<u64>(bitmap + (word << 3))));
  }
  return total;
}

/** Replaces each code with its rank in a bitmap, or `OUTSIDE` if it is not there. The bit `limit` must be clear. */
export function rankCodes(codes: usize, bitmap: usize, ranks: usize, limit: u32, count: u32): void {
  for (const end = codes + (count << 2); codes < end; codes += 4) {
    const code = min(load<u32>(codes), limit);
    const upToCode = load<u64>(bitmap + ((code >> 6) << 3)) << u64(~code);
    store<u32>(codes, (u32At(ranks, code >> 6) + u32(popcnt(upToCode)) - 1) | (u32(upToCode >> 63) - 1));
  }
}

/**
 * Puts the rows from `first` on at the front of their chains, and returns whether any chain had a row already. With
 * `shared`, other threads are linking rows too.
 */
export function linkDirectly(
  heads: usize,
  next: usize,
  codes: usize,
  validity: usize,
  first: u32,
  count: u32,
  shared: bool,
): bool {
  let any: u32 = 0;
  for (let row = count; row-- > 0; ) {
    if (!isValid(validity, row)) continue;
    const head = heads + (u32At(codes, row) << 2);
    let earlier: u32;
    if (shared) earlier = atomic.xchg<u32>(head, first + row + 1);
    else {
      earlier = load<u32>(head);
      store<u32>(head, first + row + 1);
    }
    setU32(next, first + row, earlier);
    any |= earlier;
  }
  return any !== 0;
}

/** Replaces each code with the head of its chain. `heads` has a 0 after its `size` entries, for all other codes. */
export function findDirectly(codes: usize, heads: usize, size: u32, validity: usize, count: u32): void {
  const last = i32x4.splat(size);
  for (let row: u32 = 0; row < count; row += 4) {
    const at = codes + (row << 2);
    const places = i32x4.shl(i32x4.min_u(v128.load(at), last), 2);
    store<u32>(at, load<u32>(heads + i32x4.extract_lane(places, 0)));
    store<u32>(at, load<u32>(heads + i32x4.extract_lane(places, 1)), 4);
    store<u32>(at, load<u32>(heads + i32x4.extract_lane(places, 2)), 8);
    store<u32>(at, load<u32>(heads + i32x4.extract_lane(places, 3)), 12);
  }
  clearNullRows(codes, validity, count);
}

/** Zeroes the u32 of each row that is null. */
export function clearNullRows(words: usize, validity: usize, count: u32): void {
  if (validity === 0) return;
  for (let row: u32 = 0; row < count; row++) setU32(words, row, u32At(words, row) & -u32(isValid(validity, row)));
}

/** The first slot to try. Codes of integers are regular, so they are mixed first. */
// @inline
function slotOf(slots: usize, size: u32, code: u32): usize {
  const mixed = code * 0x9e3779b1;
  return slots + (usize((u64((mixed ^ (mixed >> 15)) * 0x85ebca6b) * u64(size)) >> 32) << 3);
}

// @inline
function nextSlot(slot: usize, slots: usize, end: usize): usize {
  return slot + 8 === end ? slots : slot + 8;
}

/** WebAssembly has no prefetch, but loads that nothing branches on overlap their cache misses just as well. */
// @inline
function fetchSlots(slots: usize, size: u32, codes: usize, start: u32, end: u32): void {
  if (size < CACHED_SLOTS) return;
  for (let row = start; row < end; row++) atomic.load<u32>(slotOf(slots, size, u32At(codes, row)));
}

/** As `fetchSlots`, for the keys of the rows at the heads of some chains. */
function fetchKeys(keys: usize, keyCount: u32, heads: usize, start: u32, end: u32): void {
  for (const last = keys + keyCount * KEY_COLUMN; keys < last; keys += KEY_COLUMN) {
    const storage = load<u32>(keys);
    const values = load<usize>(keys, 4);
    const offsets = load<usize>(keys, 8);
    const shift: u32 = storage === StorageType.I32 ? 2 : storage === StorageType.I128 ? 4 : 3;
    for (let row = start; row < end; row++) {
      const head = u32At(heads, row);
      const place = head - u32(head !== 0);
      atomic.load<u8>(values + (offsets === 0 ? place << shift : u32At(offsets, place)));
    }
  }
}

function sameKeys(left: usize, a: u32, right: usize, b: u32, keyCount: u32): bool {
  for (const end = left + keyCount * KEY_COLUMN; left < end; left += KEY_COLUMN, right += KEY_COLUMN) {
    const storage = load<u32>(left);
    const x = load<usize>(left, 4);
    const y = load<usize>(right, 4);
    let equal: bool;
    if (storage === StorageType.I64) equal = equalAt<i64>(x + (a << 3), y + (b << 3));
    else if (storage === StorageType.I32) equal = equalAt<i32>(x + (a << 2), y + (b << 2));
    else if (storage === StorageType.F64) equal = equalAt<f64>(x + (a << 3), y + (b << 3));
    else if (storage === StorageType.I128) equal = equalAt<v128>(x + (a << 4), y + (b << 4));
    else equal = orderRows(x, load<usize>(left, 8), a, y, load<usize>(right, 8), b) === 0;
    if (!equal) return false;
  }
  return true;
}

/** As `linkDirectly`, through `size` slots. `keys` lists the key columns of all rows, if they have to be compared. */
export function linkThroughSlots(
  slots: usize,
  size: u32,
  keys: usize,
  keyCount: u32,
  next: usize,
  codes: usize,
  validity: usize,
  first: u32,
  count: u32,
  shared: bool,
): bool {
  const end = slots + (size << 3);
  let any: u32 = 0;
  for (let row = count; row-- > 0; ) {
    if (row % GROUP === GROUP - 1) fetchSlots(slots, size, codes, row + 1 - GROUP, row + 1);
    if (!isValid(validity, row)) continue;
    const code = u32At(codes, row);
    const linked = (u64(first + row + 1) << 32) | u64(code);
    let slot = slotOf(slots, size, code);
    while (true) {
      const entry = atomic.load<u64>(slot);
      const head = u32(entry >> 32);
      if (head !== 0 && (u32(entry) !== code || !sameKeys(keys, first + row, keys, head - 1, keyCount))) {
        slot = nextSlot(slot, slots, end);
        continue;
      }
      if (!shared) store<u64>(slot, linked);
      else if (atomic.cmpxchg<u64>(slot, entry, linked) !== entry) continue;
      setU32(next, first + row, head);
      any |= head;
      break;
    }
  }
  return any !== 0;
}

/**
 * Finds the first slot with each row's code, or else a free one, and writes its head. Each round looks at one slot for
 * every row that is left. Nothing branches on a slot, so the cache misses overlap. `pending` takes 8 bytes for each row.
 */
function findCodes(heads: usize, codes: usize, slots: usize, size: u32, pending: usize, count: u32): void {
  const end = slots + (size << 3);
  let top = pending;
  for (let row: u32 = 0; row < count; row++) {
    const code = u32At(codes, row);
    const slot = slotOf(slots, size, code);
    const head = load<u32>(slot, 4);
    setU32(heads, row, head);
    store<u32>(top, row);
    store<usize>(top, slot, 4);
    top += (u32(head !== 0) & u32(load<u32>(slot) !== code)) << 3;
  }
  while (top > pending) {
    const last = top;
    top = pending;
    for (let at = pending; at < last; at += 8) {
      const row = load<u32>(at);
      const slot = nextSlot(load<usize>(at, 4), slots, end);
      const head = load<u32>(slot, 4);
      setU32(heads, row, head);
      store<u32>(top, row);
      store<usize>(top, slot, 4);
      top += (u32(head !== 0) & u32(load<u32>(slot) !== u32At(codes, row))) << 3;
    }
  }
}

/**
 * Writes the head of each row's chain, found through `size` slots. `wanted` lists the key columns of the rows that are
 * looked up. `scratch` takes 8 bytes for each row.
 */
export function findThroughSlots(
  heads: usize,
  codes: usize,
  slots: usize,
  size: u32,
  keys: usize,
  wanted: usize,
  keyCount: u32,
  validity: usize,
  scratch: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row += FOUND_AT_ONCE)
    findCodes(heads + (row << 2), codes + (row << 2), slots, size, scratch, min(FOUND_AT_ONCE, count - row));
  clearNullRows(heads, validity, count);
  if (keyCount === 0) return;
  const end = slots + (size << 3);
  for (let row: u32 = 0; row < count; row++) {
    if (row % GROUP === 0 && size >= CACHED_SLOTS) fetchKeys(keys, keyCount, heads, row, min(row + GROUP, count));
    let head = u32At(heads, row);
    if (head === 0 || sameKeys(wanted, row, keys, head - 1, keyCount)) continue;
    // Another key has the same hash.
    const code = u32At(codes, row);
    for (let slot = slotOf(slots, size, code); ; slot = nextSlot(slot, slots, end)) {
      head = load<u32>(slot, 4);
      if (head === 0 || (load<u32>(slot) === code && sameKeys(wanted, row, keys, head - 1, keyCount))) break;
    }
    setU32(heads, row, head);
  }
}
