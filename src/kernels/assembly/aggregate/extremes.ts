import { StorageType } from '../../codes';
import { isValid } from '../shared/inline/bits';
import { indexAt, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { groupAt } from '../shared/inline/groups';
import { lessAt } from '../shared/inline/order';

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
  if (storage === StorageType.I32) extremeLoop<i32>(greatest, states, seen, groups, values, validity, count);
  else if (storage === StorageType.I64) extremeLoop<i64>(greatest, states, seen, groups, values, validity, count);
  else if (storage === StorageType.F64) extremeLoop<f64>(greatest, states, seen, groups, values, validity, count);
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

/** As `chooseExtremeBytes`, for a pool of i64. */
export function chooseExtremeRows(
  greatest: bool,
  winners: usize,
  positions: usize,
  seen: usize,
  pool: usize,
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
    let position = u32At(positions, group);
    const pending = position >= poolSize;
    if (load<u8>(seen + group) !== 0) {
      const rival = load<i64>(pending ? values + (u32At(winners, position - poolSize) << 3) : pool + (position << 3));
      const value = load<i64>(values + (row << 3));
      if (greatest ? value <= rival : value >= rival) continue;
    }
    if (!pending) position = poolSize + added++;
    setU32(winners, position - poolSize, row);
    setU32(positions, group, position);
    store<u8>(seen + group, 1);
  }
  return added;
}
