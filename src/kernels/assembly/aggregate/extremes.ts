import { StorageType } from '../../codes';
import { isValid, validRows } from '../shared/inline/bits';
import { indexAt, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { groupAt } from '../shared/inline/groups';
import { canonicalBits, lessAt } from '../shared/inline/order';
import { below } from '../shared/inline/wide';

// The state of an extreme is the greatest of some unsigned keys, which are in the order of the values or in its reverse.
// So a state of zeros has met no value yet, and no row needs a branch.

/** Turns a float's bits into a signed integer that is in the same order, or the reverse. */
// @inline
function orderedBits(bits: i64): i64 {
  return bits ^ ((bits >> 63) >>> 1);
}

/** What turns a signed integer of 64 bits into a key, or the reverse. Its upper half does for 32 bits. */
// @inline
function flipFor(greatest: bool): u64 {
  return greatest ? i64.MIN_VALUE : i64.MAX_VALUE;
}

// @inline
function keyAt<T, Key>(values: usize, row: u32, flip: Key): Key {
  if (isFloat<T>()) {
    const value = load<f64>(values + (row << 3));
    return <Key>(orderedBits(value === value ? reinterpret<i64>(value) : 0x7ff8000000000000) ^ flip);
  } else return <Key>(load<Key>(values + row * sizeof<T>()) ^ flip);
}

// @inline
function raiseState<Key>(states: usize, group: u32, key: Key): void {
  const state = states + group * sizeof<Key>();
  store<Key>(state, max<Key>(load<Key>(state), key));
}

function extremeLoop<T, Key>(
  flip: Key,
  states: usize,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): void {
  if (validity !== 0) {
    for (let first: u32 = 0; first < count; first += 64) {
      for (let rows = validRows(validity, first, count); rows !== 0; rows &= rows - 1) {
        const row = first + u32(ctz(rows));
        raiseState<Key>(states, groupAt(groups, row), keyAt<T, Key>(values, row, flip));
      }
    }
  } else if (groups !== 0) {
    for (let row: u32 = 0; row < count; row++)
      raiseState<Key>(states, u32At(groups, row), keyAt<T, Key>(values, row, flip));
  } else {
    let best = load<Key>(states);
    for (let row: u32 = 0; row < count; row++) best = max<Key>(best, keyAt<T, Key>(values, row, flip));
    store<Key>(states, best);
  }
}

function wideExtremeLoop(flip: u64, states: usize, groups: usize, values: usize, validity: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const state = states + (groupAt(groups, row) << 4);
    const low = load<u64>(values + (row << 4)) ^ (0 - (flip & 1));
    const high = load<u64>(values + (row << 4), 8) ^ flip;
    if (!below(load<u64>(state), load<u64>(state, 8), low, high) || !isValid(validity, row)) continue;
    store<u64>(state, low);
    store<u64>(state, high, 8);
  }
}

/** Keeps each group's greatest value, or else its least. NaN follows all else. */
export function keepExtremes(
  storage: StorageType,
  greatest: bool,
  states: usize,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): void {
  const flip = flipFor(greatest);
  if (storage === StorageType.I32) extremeLoop<i32, u32>(u32(flip >> 32), states, groups, values, validity, count);
  else if (storage === StorageType.I64) extremeLoop<i64, u64>(flip, states, groups, values, validity, count);
  else if (storage === StorageType.F64) extremeLoop<f64, u64>(flip, states, groups, values, validity, count);
  else wideExtremeLoop(flip, states, groups, values, validity, count);
}

/** Writes the values that the states of `keepExtremes` stand for. */
export function readExtremes(storage: StorageType, greatest: bool, target: usize, states: usize, count: u32): void {
  const flip = flipFor(greatest);
  for (let row: u32 = 0; row < count; row++) {
    if (storage === StorageType.I32) setU32(target, row, u32At(states, row) ^ u32(flip >> 32));
    else if (storage === StorageType.I128) {
      store<u64>(target + (row << 4), load<u64>(states + (row << 4)) ^ (0 - (flip & 1)));
      store<u64>(target + (row << 4), load<u64>(states + (row << 4), 8) ^ flip, 8);
    } else {
      const value = i64(load<u64>(states + (row << 3)) ^ flip);
      store<i64>(target + (row << 3), storage === StorageType.F64 ? orderedBits(value) : value);
    }
  }
}

/**
 * As `keepExtremes` for byte strings, whose state is a position in a pool of `poolSize` strings, and a byte in `seen`
 * for each group that has one. Lists in `winners` the rows that must now be appended to that pool, and returns their
 * number. `codes` is 0 without a dictionary. Unless `met` is 0, it has a zeroed byte for each group and dictionary
 * entry, so that no such pair is compared twice.
 */
export function chooseExtremeBytes(
  greatest: bool,
  winners: usize,
  positions: usize,
  seen: usize,
  pool: usize,
  poolOffsets: usize,
  poolSize: u32,
  groups: usize,
  data: usize,
  offsets: usize,
  codes: usize,
  met: usize,
  groupCount: u32,
  validity: usize,
  count: u32,
): u32 {
  let added: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const group = groupAt(groups, row);
    const entry = indexAt(codes, row);
    if (met !== 0) {
      if (load<u8>(met + entry * groupCount + group) !== 0) continue;
      store<u8>(met + entry * groupCount + group, 1);
    }
    let position = u32At(positions, group);
    const known = load<u8>(seen + group) !== 0;
    const pending = known && position >= poolSize;
    if (known) {
      const rival = pending ? indexAt(codes, u32At(winners, position - poolSize)) : position;
      const rivalOffsets = pending ? offsets : poolOffsets;
      const rivalStart = (pending ? data : pool) + u32At(rivalOffsets, rival);
      const start = data + u32At(offsets, entry);
      const order = orderBytes(start, lengthAt(offsets, entry), rivalStart, lengthAt(rivalOffsets, rival));
      if (greatest ? order <= 0 : order >= 0) continue;
    }
    if (!pending) position = poolSize + added++;
    setU32(winners, position - poolSize, row);
    setU32(positions, group, position);
    store<u8>(seen + group, 1);
  }
  return added;
}

/** The first of some byte strings that is the greatest, or else the least. It is a null row only if all are. */
export function findExtremeString(
  greatest: bool,
  data: usize,
  offsets: usize,
  codes: usize,
  validity: usize,
  count: u32,
): u32 {
  let best: u32 = 0;
  while (best < count - 1 && !isValid(validity, best)) best++;
  let start = data + u32At(offsets, indexAt(codes, best));
  let length = lengthAt(offsets, indexAt(codes, best));
  const sign = greatest ? 1 : -1;
  for (let row = best + 1; row < count; row++) {
    const entry = indexAt(codes, row);
    const order = orderBytes(data + u32At(offsets, entry), lengthAt(offsets, entry), start, length);
    if (order * sign <= 0 || !isValid(validity, row)) continue;
    best = row;
    start = data + u32At(offsets, entry);
    length = lengthAt(offsets, entry);
  }
  return best;
}

function chooseLoop<T>(
  greatest: bool,
  winners: usize,
  positions: usize,
  seen: usize,
  states: usize,
  poolSize: u32,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): u32 {
  let added: u32 = 0;
  for (let index: u32 = 0; index < count; index++) {
    // Values tend to ascend, so from this end a group's first row wins and the others only compare.
    const row = greatest ? count - 1 - index : index;
    if (!isValid(validity, row)) continue;
    const group = groupAt(groups, row);
    const state = states + group * sizeof<T>();
    const value = values + row * sizeof<T>();
    if (load<u8>(seen + group) !== 0 && !(greatest ? lessAt<T>(state, value) : lessAt<T>(value, state))) continue;
    let position = u32At(positions, group);
    if (position < poolSize) position = poolSize + added++;
    setU32(winners, position - poolSize, row);
    setU32(positions, group, position);
    store<T>(state, load<T>(value));
    store<u8>(seen + group, 1);
  }
  return added;
}

/** As `chooseExtremeBytes`, for I64 or I128, of which each group's best is kept in `states` and not in the pool. */
export function chooseExtremeRows(
  storage: StorageType,
  greatest: bool,
  winners: usize,
  positions: usize,
  seen: usize,
  states: usize,
  poolSize: u32,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): u32 {
  if (storage === StorageType.I64)
    return chooseLoop<i64>(greatest, winners, positions, seen, states, poolSize, groups, values, validity, count);
  return chooseLoop<v128>(greatest, winners, positions, seen, states, poolSize, groups, values, validity, count);
}

/**
 * Writes an I128 for each row that is ordered by the row's I64 or F64, and then by its ordinal. With `greatest`, the
 * ordinals count down, so that the earliest row wins a tie either way.
 */
export function pairWithOrdinals(
  storage: StorageType,
  target: usize,
  greatest: bool,
  values: usize,
  ordinals: usize,
  count: u32,
): void {
  const flip = -i64(greatest);
  for (let at: usize = 0; at < count << 3; at += 8) {
    let value = load<i64>(values + at);
    if (storage === StorageType.F64) {
      value = orderedBits(canonicalBits(reinterpret<f64>(value)));
    }
    store<i64>(target + (at << 1), load<i64>(ordinals + at) ^ flip);
    store<i64>(target + (at << 1), value, 8);
  }
}
