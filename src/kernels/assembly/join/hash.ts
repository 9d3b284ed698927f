// A hash table is a power of two of 8-byte slots, probed linearly:  | hash: u32 | key's id + 1, or 0 if free: u32 |
import { StorageType } from '../../codes';
import { bitsInBytes, getBit, isValid, laneBits, laneMask } from '../shared/inline/bits';
import { indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { canonicalBits, equalAt } from '../shared/inline/order';

const MULTIPLIER: u64 = 0x9e3779b97f4a7c15;
const NULL_WORD: u64 = 0x6a09e667f3bcc909;
const ABSENT: u32 = 0xffffffff;

// @inline
function absorb(state: u64, word: u64): u64 {
  const mixed = (state ^ word) * MULTIPLIER;
  return mixed ^ (mixed >> 32);
}

// @inline
function hashBytes(state: u64, start: usize, length: u32): u64 {
  state += u64(length) << 32;
  let at: u32 = 0;
  for (; length - at >= 8; at += 8) state = absorb(state, load<u64>(start + at));
  return absorb(state, load<u64>(start + at) & ((u64(1) << u64((length - at) << 3)) - 1));
}

// @inline
function hashString(values: usize, offsets: usize, row: u32): u64 {
  return hashBytes(0, values + u32At(offsets, row), lengthAt(offsets, row));
}

/** Writes for each byte string an i64 that `hashColumn` treats as it does the string. */
export function digestStrings(target: usize, values: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) store<u64>(target + (row << 3), hashString(values, offsets, row));
}

// @inline
function absorbRow(state: u64, storage: StorageType, values: usize, offsets: usize, row: u32): u64 {
  if (storage === StorageType.Bit) return absorb(state, u64(getBit(values, row)));
  if (storage === StorageType.I32) return absorb(state, u64(u32At(values, row)));
  if (storage === StorageType.I64) return absorb(state, load<u64>(values + (row << 3)));
  if (storage === StorageType.F64) return absorb(state, canonicalBits(load<f64>(values + (row << 3))));
  if (storage === StorageType.I128) return hashBytes(state, values + (row << 4), 16);
  return absorb(state, hashString(values, offsets, row));
}

// @inline
function hashLoop(
  storage: StorageType,
  hashes: usize,
  values: usize,
  offsets: usize,
  validity: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    let state = u64(u32At(hashes, row)) * MULTIPLIER;
    state = isValid(validity, row) ? absorbRow(state, storage, values, offsets, row) : absorb(state, NULL_WORD);
    setU32(hashes, row, u32((state * MULTIPLIER) >> 32));
  }
}

/** Mixes a column's values into the u32 hashes of its rows. */
export function hashColumn(
  storage: StorageType,
  hashes: usize,
  values: usize,
  offsets: usize,
  validity: usize,
  count: u32,
): void {
  if (validity !== 0) hashLoop(storage, hashes, values, offsets, validity, count);
  else if (storage === StorageType.I32) hashLoop(StorageType.I32, hashes, values, offsets, 0, count);
  else if (storage === StorageType.I64) hashLoop(StorageType.I64, hashes, values, offsets, 0, count);
  else if (storage === StorageType.Bytes) hashLoop(StorageType.Bytes, hashes, values, offsets, 0, count);
  else hashLoop(storage, hashes, values, offsets, 0, count);
}

/** A table with more slots than this does not stay in the second-level cache. */
const CACHED_SLOTS: u32 = 0x10000;
const TOUCHED: u32 = 128;
/** Keeps the loads of `touchSlots` from being optimised away. */
let touched: u32 = 0;

/** There is no prefetch instruction, but loads that nothing branches on overlap their cache misses just as well. */
function touchSlots(slots: usize, mask: u32, cursors: usize, rows: usize, count: u32): void {
  let sum = touched;
  for (let index: u32 = 0; index < count; index++)
    sum += load<u32>(slots + ((u32At(cursors, u32At(rows, index)) & mask) << 3));
  touched = sum;
}

/**
 * Moves each of `rows` on from the slot in `cursors` to the first that has its hash, and notes that slot's id in `ids`.
 * Those rows stay listed in `rows`, to have their keys compared, and their number is returned.
 *
 * A row that reaches a free slot takes it with the next id from `size` on, and is listed in `added`. Without `added`
 * the table is only read, and the row's id is -1.
 */
export function probeSlots(
  slots: usize,
  mask: u32,
  size: u32,
  hashes: usize,
  cursors: usize,
  ids: usize,
  added: usize,
  rows: usize,
  count: u32,
): u32 {
  let matches: u32 = 0;
  for (let index: u32 = 0; index < count; index++) {
    if (mask >= CACHED_SLOTS && index % TOUCHED === 0)
      touchSlots(slots, mask, cursors, rows + (index << 2), min(TOUCHED, count - index));
    const row = u32At(rows, index);
    const hash = u32At(hashes, row);
    for (let cursor = u32At(cursors, row); ; cursor++) {
      const slot = slots + ((cursor & mask) << 3);
      const entry = load<u32>(slot, 4);
      if (entry === 0) {
        setU32(ids, row, added === 0 ? ABSENT : size);
        if (added === 0) break;
        store<u32>(slot, hash);
        store<u32>(slot, ++size, 4);
        store<u32>(added, row);
        added += 4;
        break;
      }
      if (load<u32>(slot) === hash) {
        setU32(ids, row, entry - 1);
        setU32(cursors, row, cursor + 1);
        setU32(rows, matches++, row);
        break;
      }
    }
  }
  return matches;
}

/** Enters the slots of a table into a larger, empty one. */
export function rehashSlots(target: usize, mask: u32, source: usize, slotCount: u32): void {
  for (let index: u32 = 0; index < slotCount; index++) {
    const entry = load<u64>(source + (index << 3));
    if (entry === 0) continue;
    let cursor = u32(entry) & mask;
    while (load<u64>(target + (cursor << 3)) !== 0) cursor = (cursor + 1) & mask;
    store<u64>(target + (cursor << 3), entry);
  }
}

// @inline
function sameString(values: usize, offsets: usize, row: u32, keys: usize, keyOffsets: usize, id: u32): bool {
  const left = values + u32At(offsets, row);
  const right = keys + u32At(keyOffsets, id);
  const length = lengthAt(offsets, row);
  let same = length === lengthAt(keyOffsets, id);
  for (let at: u32 = 0; same; at += 16) {
    const equalBytes = u32(ctz(~i8x16.bitmask(i8x16.eq(v128.load(left + at), v128.load(right + at)))));
    if (equalBytes >= length - at) break;
    same = equalBytes === 16;
  }
  return same;
}

// @inline
function sameKey(
  storage: StorageType,
  values: usize,
  offsets: usize,
  row: u32,
  keys: usize,
  keyOffsets: usize,
  id: u32,
): bool {
  if (storage === StorageType.I32) return equalAt<i32>(values + (row << 2), keys + (id << 2));
  if (storage === StorageType.I64) return equalAt<i64>(values + (row << 3), keys + (id << 3));
  if (storage === StorageType.F64) return equalAt<f64>(values + (row << 3), keys + (id << 3));
  if (storage === StorageType.I128) return equalAt<v128>(values + (row << 4), keys + (id << 4));
  if (storage === StorageType.Bit) return getBit(values, row) === getBit(keys, id);
  return sameString(values, offsets, row, keys, keyOffsets, id);
}

/** How many of `rows` are equal to their stored keys before the first that is not. Neither side has nulls. */
// @inline
function countEqual(
  storage: StorageType,
  values: usize,
  offsets: usize,
  codes: usize,
  keys: usize,
  keyOffsets: usize,
  ids: usize,
  rows: usize,
  count: u32,
): u32 {
  let index: u32 = 0;
  for (; index < count; index++) {
    const row = u32At(rows, index);
    if (!sameKey(storage, values, offsets, indexAt(codes, row), keys, keyOffsets, u32At(ids, row))) break;
  }
  return index;
}

/**
 * Compares each of `rows` with the stored key that `ids` gives for it; null equals null. Rows that are equal stay
 * listed, and their number is returned. The others are listed in `unequal`. `codes` is 0 without a dictionary.
 */
export function matchKeys(
  storage: StorageType,
  values: usize,
  offsets: usize,
  codes: usize,
  validity: usize,
  keys: usize,
  keyOffsets: usize,
  keyValidity: usize,
  ids: usize,
  unequal: usize,
  rows: usize,
  count: u32,
): u32 {
  let matches: u32 = 0;
  // Keys with one hash are nearly always equal, so a loop that only checks gets through most batches.
  if ((validity | keyValidity) === 0) {
    if (storage === StorageType.I32) matches = countEqual(StorageType.I32, values, 0, 0, keys, 0, ids, rows, count);
    else if (storage === StorageType.I64)
      matches = countEqual(StorageType.I64, values, 0, 0, keys, 0, ids, rows, count);
    else if (storage === StorageType.Bytes)
      matches = countEqual(StorageType.Bytes, values, offsets, codes, keys, keyOffsets, ids, rows, count);
  }
  for (let index = matches; index < count; index++) {
    const row = u32At(rows, index);
    const id = u32At(ids, row);
    const valid = isValid(validity, row);
    if (
      valid === isValid(keyValidity, id) &&
      (!valid || sameKey(storage, values, offsets, indexAt(codes, row), keys, keyOffsets, id))
    ) {
      setU32(rows, matches++, row);
    } else setU32(unequal, index - matches, row);
  }
  return matches;
}

/**
 * Appends a digit of base `radix` to each of `numbers`: the row's code, or the highest digit for null. Numbers at
 * address 0 have no digits yet.
 */
export function combineCodes(
  target: usize,
  numbers: usize,
  codes: usize,
  validity: usize,
  radix: u32,
  count: u32,
): void {
  const factor = i32x4.splat(radix);
  const last = i32x4.splat(radix - 1);
  const own = laneBits<u32>();
  for (let at: usize = 0; at < count << 2; at += 16) {
    let digits = v128.load(codes + at);
    if (validity !== 0) digits = v128.bitselect(digits, last, laneMask(bitsInBytes(validity, at >> 2), own));
    if (numbers !== 0) digits = i32x4.add(i32x4.mul(v128.load(numbers + at), factor), digits);
    v128.store(target + at, digits);
  }
}

/** Looks codes up in `known`, where -1 is a new code. Lists the first row of each such code, and counts them. */
export function lookUpCodes(ids: usize, unseen: usize, known: usize, codes: usize, count: u32): u32 {
  let misses: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const id = u32At(known, u32At(codes, row));
    setU32(ids, row, id);
    if (id === ABSENT) {
      setU32(known, u32At(codes, row), 0);
      setU32(unseen, misses++, row);
    }
  }
  return misses;
}

// @inline
function wideHashLoop(storage: StorageType, target: usize, values: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    store<u64>(target + (row << 3), absorb(absorb(absorbRow(NULL_WORD, storage, values, offsets, row), 0), 0) >> 1);
}

/** Hashes each value to an i64 that is not negative, and whose every bit depends on all of the value's. */
export function hashWidely(storage: StorageType, target: usize, values: usize, offsets: usize, count: u32): void {
  if (storage === StorageType.I32) wideHashLoop(StorageType.I32, target, values, offsets, count);
  else if (storage === StorageType.I64) wideHashLoop(StorageType.I64, target, values, offsets, count);
  else wideHashLoop(storage, target, values, offsets, count);
}

function windowCodes<T>(codes: usize, values: usize, least: i64, size: u64, validity: usize, count: u32): bool {
  let row: u32 = 0;
  let outside: u32 = 0;
  if (validity === 0) {
    const base = i64x2.splat(least);
    let upper = i32x4.splat(0);
    let greatest = upper;
    for (; count - row >= 4; row += 4) {
      const at = values + row * sizeof<T>();
      const first = i64x2.sub(sizeof<T>() === 4 ? v128.load32x2_s(at) : v128.load(at), base);
      const second = i64x2.sub(sizeof<T>() === 4 ? v128.load32x2_s(at, 8) : v128.load(at, 16), base);
      const distances = v128.shuffle<u32>(first, second, 0, 2, 4, 6);
      upper = v128.or(upper, v128.shuffle<u32>(first, second, 1, 3, 5, 7));
      greatest = i32x4.max_u(greatest, distances);
      v128.store(codes + (row << 2), distances);
    }
    outside = u32(v128.any_true(v128.or(upper, i32x4.ge_u(greatest, i32x4.splat(i32(size))))));
  }
  for (; row < count; row++) {
    const code = u64(i64(load<T>(values + row * sizeof<T>())) - least);
    outside |= u32(code >= size) & u32(isValid(validity, row));
    setU32(codes, row, u32(code));
  }
  return outside === 0;
}

function runLoop<T>(ids: usize, firstRows: usize, firstId: u32, values: usize, count: u32): u32 {
  let runs: u32 = 1;
  let last = load<T>(values);
  setU32(firstRows, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const value = load<T>(values + row * sizeof<T>());
    if (value < last) return 0;
    setU32(firstRows, runs, row);
    runs += u32(value > last);
    setU32(ids, row, firstId + runs - 1);
    last = value;
  }
  return runs;
}

/**
 * Numbers the runs of equal I32 or I64 values from `firstId` on, lists the first row of each, and counts them. Returns 0
 * as soon as the values descend.
 */
export function numberRuns(
  storage: StorageType,
  ids: usize,
  firstRows: usize,
  firstId: u32,
  values: usize,
  count: u32,
): u32 {
  if (storage === StorageType.I32) return runLoop<i32>(ids, firstRows, firstId, values, count);
  return runLoop<i64>(ids, firstRows, firstId, values, count);
}

/** Gives I32 or I64 values their distance from `least` as codes. Returns false if one of those is not below `size`. */
export function integerCodes(
  storage: StorageType,
  codes: usize,
  values: usize,
  least: f64,
  size: u32,
  validity: usize,
  count: u32,
): bool {
  if (storage === StorageType.I32) return windowCodes<i32>(codes, values, i64(least), size, validity, count);
  return windowCodes<i64>(codes, values, i64(least), size, validity, count);
}
