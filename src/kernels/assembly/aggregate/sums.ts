// Each kernel adds a column into an array of states, one per group. `groups` gives each row's group as a u32; where it
// is 0, all rows belong to group 0.
import { StorageType } from '../../codes';
import { validRows } from '../shared/inline/bits';
import { u32At } from '../shared/inline/bytes';
import { groupAt } from '../shared/inline/groups';

// @inline
function countRow(states: usize, groups: usize, row: u32): void {
  const state = states + (u32At(groups, row) << 3);
  store<i64>(state, load<i64>(state) + 1);
}

/** Counts the rows of each group into an i64: all of them, or else those whose bit in `except` is clear. */
export function countRows(states: usize, groups: usize, except: usize, count: u32): void {
  if (except === 0) for (let row: u32 = 0; row < count; row++) countRow(states, groups, row);
  else {
    for (let first: u32 = 0; first < count; first += 64) {
      let clear = validRows(0, first, count) & ~load<u64>(except + (first >> 3));
      for (; clear !== 0; clear &= clear - 1) countRow(states, groups, first + u32(ctz(clear)));
    }
  }
}

/** Sets the byte in `seen` of each valid row's group. Returns the first group from `first` on whose byte is not set. */
export function markGroups(seen: usize, first: u32, groupCount: u32, groups: usize, validity: usize, count: u32): u32 {
  for (let start: u32 = 0; start < count; start += 64) {
    for (let rows = validRows(validity, start, count); rows !== 0; rows &= rows - 1)
      store<u8>(seen + groupAt(groups, start + u32(ctz(rows))), 1);
  }
  while (first < groupCount && load<u8>(seen + first) !== 0) first++;
  return first;
}

// @inline
function addAt<T, Value>(states: usize, group: u32, value: Value): void {
  store<T>(states + (group << 3), <T>(load<T>(states + (group << 3)) + <T>value));
}

/** Adds values without nulls to states of 8 bytes. */
function addToGroups<T, Value>(states: usize, groups: usize, values: usize, count: u32): void {
  const end = groups + (count << 2);
  for (; end - groups >= 16; groups += 16, values += 4 * sizeof<Value>()) {
    addAt<T, Value>(states, load<u32>(groups), load<Value>(values));
    addAt<T, Value>(states, load<u32>(groups, 4), load<Value>(values, sizeof<Value>()));
    addAt<T, Value>(states, load<u32>(groups, 8), load<Value>(values, 2 * sizeof<Value>()));
    addAt<T, Value>(states, load<u32>(groups, 12), load<Value>(values, 3 * sizeof<Value>()));
  }
  for (; groups < end; groups += 4, values += sizeof<Value>())
    addAt<T, Value>(states, load<u32>(groups), load<Value>(values));
}

/** The sum of some i32 or i64. */
function totalOf<T>(values: usize, count: u32): i64 {
  let sums = i64x2.splat(0);
  const end = values + count * sizeof<T>();
  for (; end - values >= 16; values += 16) {
    const pair = sizeof<T>() === 4 ? i64x2.add(v128.load32x2_s(values), v128.load32x2_s(values, 8)) : v128.load(values);
    sums = i64x2.add(sums, pair);
  }
  let sum = i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1);
  for (; values < end; values += sizeof<T>()) sum += i64(load<T>(values));
  return sum;
}

/** Adds up I32 or I64 without nulls, whose sums are known to fit an i64. */
export function sumIntegers(storage: StorageType, states: usize, groups: usize, values: usize, count: u32): void {
  const isNarrow = storage === StorageType.I32;
  if (groups === 0) addAt<i64, i64>(states, 0, isNarrow ? totalOf<i32>(values, count) : totalOf<i64>(values, count));
  else if (isNarrow) addToGroups<i64, i32>(states, groups, values, count);
  else addToGroups<i64, i64>(states, groups, values, count);
}

/** How many bits the greatest magnitude among one or more i64 takes, at most. */
export function magnitudeBits(values: usize, count: u32): u32 {
  // A value and its double differ first at its highest significant bit, whatever its sign.
  let changes = i64x2.splat(0);
  for (let at: usize = 0; at + 8 < count << 3; at += 16) {
    changes = v128.or(changes, v128.xor(v128.load(values + at), i64x2.shl(v128.load(values + at), 1)));
  }
  const last = load<i64>(values + ((count - 1) << 3));
  return 64 - u32(clz(i64x2.extract_lane(changes, 0) | i64x2.extract_lane(changes, 1) | (last ^ (last << 1))));
}

/** Copies i64 as i32, and returns whether they all fit. */
export function narrowSums(target: usize, values: usize, count: u32): bool {
  let lost = i32x4.splat(0);
  let row: u32 = 0;
  for (; count - row >= 4; row += 4) {
    const first = v128.load(values + (row << 3));
    const second = v128.load(values + (row << 3), 16);
    const lower = v128.shuffle<u32>(first, second, 0, 2, 4, 6);
    lost = v128.or(lost, v128.xor(i32x4.shr_s(lower, 31), v128.shuffle<u32>(first, second, 1, 3, 5, 7)));
    v128.store(target + (row << 2), lower);
  }
  for (; row < count; row++) {
    const value = load<i64>(values + (row << 3));
    if (value !== i64(i32(value))) return false;
    store<i32>(target + (row << 2), i32(value));
  }
  return !v128.any_true(lost);
}

/** Adds up floats without nulls. */
export function sumFloats(states: usize, groups: usize, values: usize, count: u32): void {
  if (groups !== 0) addToGroups<f64, f64>(states, groups, values, count);
  else {
    let even = f64x2.splat(0);
    let odd = even;
    const end = values + (count << 3);
    for (; end - values >= 32; values += 32) {
      even = f64x2.add(even, v128.load(values));
      odd = f64x2.add(odd, v128.load(values, 16));
    }
    const pair = f64x2.add(even, odd);
    let sum = f64x2.extract_lane(pair, 0) + f64x2.extract_lane(pair, 1);
    for (; values < end; values += 8) sum += load<f64>(values);
    store<f64>(states, load<f64>(states) + sum);
  }
}

// An exact sum is an i64 in `sums` and one in `carries`, and is worth carries * 2^64 + sum. As the first is signed, sums
// of either sign leave the second array alone, and out of the cache, until they overflow.

// @inline
function addWord(sums: usize, carries: usize, group: u32, value: i64): void {
  const at = group << 3;
  const before = load<i64>(sums + at);
  const after = before + value;
  store<i64>(sums + at, after);
  if (((before ^ after) & (value ^ after)) < 0) store<i64>(carries + at, load<i64>(carries + at) + ((value >> 63) | 1));
}

function exactLoop<T>(sums: usize, carries: usize, groups: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    addWord(sums, carries, groupAt(groups, row), i64(load<T>(values + row * sizeof<T>())));
}

/** Keeps `carries` within 2^61 of zero, by moving multiples of 2^62 to the group's i64 in `excess`. */
function sumWide(sums: usize, carries: usize, excess: usize, groups: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const group = groupAt(groups, row);
    const low = load<i64>(values + (row << 4));
    const high = load<i64>(values + (row << 4), 8);
    const carried = load<i64>(carries + (group << 3)) + (high & 0x3fffffffffffffff) - (low >> 63);
    const units = ((carried >> 61) + 1) >> 1;
    store<i64>(carries + (group << 3), carried - (units << 62));
    addWord(sums, carries, group, low);
    const moved = units + (high >> 62);
    if (moved !== 0 && excess !== 0) store<i64>(excess + (group << 3), load<i64>(excess + (group << 3)) + moved);
  }
}

/** Adds up integers without nulls. `excess` counts each group's multiples of 2^126, and is 0 where no sum can come near that. */
export function sumExact(
  storage: StorageType,
  sums: usize,
  carries: usize,
  excess: usize,
  groups: usize,
  values: usize,
  count: u32,
): void {
  if (storage === StorageType.I128) sumWide(sums, carries, excess, groups, values, count);
  else if (storage === StorageType.I32) exactLoop<i32>(sums, carries, groups, values, count);
  else exactLoop<i64>(sums, carries, groups, values, count);
}

/** Reads exact sums out as i128. */
export function readSums(target: usize, sums: usize, carries: usize, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const low = load<i64>(sums + at);
    store<i64>(target + (at << 1), low);
    store<i64>(target + (at << 1), load<i64>(carries + at) + (low >> 63), 8);
  }
}

// With few groups, neighbouring rows often share one, and each addition waits for the store of the last. So these
// kernels add up a batch in four interleaved sums for each group, in `scratch` (32 bytes a group, zeroed), and add
// those in.

// @inline
function addTo<T>(scratch: usize, group: u32, column: u32, value: T): void {
  const sum = scratch + (group << 5) + (column << 3);
  store<T>(sum, <T>(load<T>(sum) + value));
}

// @inline
function fourSums<T>(scratch: usize, group: u32): T {
  const sums = scratch + (group << 5);
  return <T>(load<T>(sums) + load<T>(sums, 8) + load<T>(sums, 16) + load<T>(sums, 24));
}

function interleave<T, Value>(scratch: usize, groups: usize, values: usize, count: u32): void {
  const end = groups + (count << 2);
  for (; end - groups >= 16; groups += 16, values += 4 * sizeof<Value>()) {
    addTo<T>(scratch, load<u32>(groups), 0, <T>load<Value>(values));
    addTo<T>(scratch, load<u32>(groups, 4), 1, <T>load<Value>(values, sizeof<Value>()));
    addTo<T>(scratch, load<u32>(groups, 8), 2, <T>load<Value>(values, 2 * sizeof<Value>()));
    addTo<T>(scratch, load<u32>(groups, 12), 3, <T>load<Value>(values, 3 * sizeof<Value>()));
  }
  for (; groups < end; groups += 4, values += sizeof<Value>())
    addTo<T>(scratch, load<u32>(groups), 0, <T>load<Value>(values));
}

/** As `countRows`, for all rows. */
export function countFew(states: usize, groupCount: u32, scratch: usize, groups: usize, count: u32): void {
  const end = groups + (count << 2);
  for (; end - groups >= 16; groups += 16) {
    addTo<i64>(scratch, load<u32>(groups), 0, 1);
    addTo<i64>(scratch, load<u32>(groups, 4), 1, 1);
    addTo<i64>(scratch, load<u32>(groups, 8), 2, 1);
    addTo<i64>(scratch, load<u32>(groups, 12), 3, 1);
  }
  for (; groups < end; groups += 4) addTo<i64>(scratch, load<u32>(groups), 0, 1);
  for (let group: u32 = 0; group < groupCount; group++) {
    store<i64>(states + (group << 3), load<i64>(states + (group << 3)) + fourSums<i64>(scratch, group));
  }
}

/** As `sumFloats`. */
export function sumFewFloats(
  states: usize,
  groupCount: u32,
  scratch: usize,
  groups: usize,
  values: usize,
  count: u32,
): void {
  interleave<f64, f64>(scratch, groups, values, count);
  for (let group: u32 = 0; group < groupCount; group++) {
    store<f64>(states + (group << 3), load<f64>(states + (group << 3)) + fourSums<f64>(scratch, group));
  }
}

/** As `sumIntegers`. */
export function sumFewIntegers(
  storage: StorageType,
  states: usize,
  groupCount: u32,
  scratch: usize,
  groups: usize,
  values: usize,
  count: u32,
): void {
  if (storage === StorageType.I32) interleave<i64, i32>(scratch, groups, values, count);
  else interleave<i64, i64>(scratch, groups, values, count);
  for (let group: u32 = 0; group < groupCount; group++) addAt<i64, i64>(states, group, fourSums<i64>(scratch, group));
}
