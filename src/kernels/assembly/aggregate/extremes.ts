import { StorageType } from '../../codes';
import { isValid } from '../shared/inline/bits';
import { indexAt, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { groupAt } from '../shared/inline/groups';
import { canonicalBits, lessAt } from '../shared/inline/order';

/** As `extremeLoop`, for numbers without nulls. It has no branch, since a small group's extreme changes at random. */
// @inline
function selectLoop<T>(greatest: bool, states: usize, seen: usize, groups: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const group = u32At(groups, row);
    const state = states + group * sizeof<T>();
    const value = values + row * sizeof<T>();
    const low = load<T>(greatest ? state : value);
    const high = load<T>(greatest ? value : state);
    // NaN follows all else.
    const wins = u32(!(low >= high)) & u32(!isFloat<T>() || low === low);
    const mask = 0 - (wins | (u32(load<u8>(seen + group)) ^ 1));
    store<T>(state, load<T>(state ^ ((state ^ value) & mask)));
    store<u8>(seen + group, 1);
  }
}

function extremeLoop<T>(
  greatest: bool,
  states: usize,
  seen: usize,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const group = groupAt(groups, row);
    const state = states + group * sizeof<T>();
    const value = values + row * sizeof<T>();
    if ((greatest ? lessAt<T>(state, value) : lessAt<T>(value, state)) || load<u8>(seen + group) === 0) {
      store<T>(state, load<T>(value));
      store<u8>(seen + group, 1);
    }
  }
}

/** With fewer groups than this, each soon has an extreme that seldom changes. */
const SETTLED_GROUPS: u32 = 4096;

function numberLoop<T>(
  greatest: bool,
  states: usize,
  seen: usize,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): void {
  // Groups are numbered as they appear, so any row's group hints at how many there are.
  if (validity !== 0 || groups === 0 || u32At(groups, count - 1) < SETTLED_GROUPS)
    extremeLoop<T>(greatest, states, seen, groups, values, validity, count);
  else if (greatest) selectLoop<T>(true, states, seen, groups, values, count);
  else selectLoop<T>(false, states, seen, groups, values, count);
}

/** Keeps each group's greatest value, or else its least. `seen` has a byte for each group that has one. */
export function keepExtremes(
  storage: StorageType,
  greatest: bool,
  states: usize,
  seen: usize,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): void {
  if (storage === StorageType.I32) numberLoop<i32>(greatest, states, seen, groups, values, validity, count);
  else if (storage === StorageType.I64) numberLoop<i64>(greatest, states, seen, groups, values, validity, count);
  else if (storage === StorageType.F64) numberLoop<f64>(greatest, states, seen, groups, values, validity, count);
  else extremeLoop<v128>(greatest, states, seen, groups, values, validity, count);
}

/**
 * As `keepExtremes` for byte strings, whose state is a position in a pool of `poolSize` strings. Lists in `winners` the
 * rows that must now be appended to that pool, and returns their number. `codes` is 0 without a dictionary. Unless
 * `met` is 0, it has a zeroed byte for each group and dictionary entry, so that no such pair is compared twice.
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
      value = canonicalBits(reinterpret<f64>(value));
      value ^= (value >> 63) >>> 1;
    }
    store<i64>(target + (at << 1), load<i64>(ordinals + at) ^ flip);
    store<i64>(target + (at << 1), value, 8);
  }
}
