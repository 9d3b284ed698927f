// Kernels for the aggregates whose state is a list of values for each group.
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';

function placeAll<T>(target: usize, ends: usize, groups: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const end = ends + (u32At(groups, row) << 2);
    const place = load<u32>(end);
    store<u32>(end, place + 1);
    store<T>(target + place * sizeof<T>(), load<T>(values + row * sizeof<T>()));
  }
}

/**
 * Copies values of 4 or 8 bytes group by group, keeping their order within each. `offsets` has `groupCount + 1` zeros,
 * and is left with the offsets of the groups.
 */
export function orderByGroup(
  width: u32,
  target: usize,
  offsets: usize,
  groupCount: u32,
  groups: usize,
  values: usize,
  count: u32,
): void {
  const ends = offsets + 4;
  for (let row: u32 = 0; row < count; row++) setU32(ends, u32At(groups, row), u32At(ends, u32At(groups, row)) + 1);
  for (let group: u32 = 0, total: u32 = 0; group < groupCount; group++) {
    const size = u32At(ends, group);
    setU32(ends, group, total);
    total += size;
  }
  if (width === 4) placeAll<u32>(target, ends, groups, values, count);
  else placeAll<u64>(target, ends, groups, values, count);
}

/** Writes the group of each item of some lists, given that of each list. */
export function groupsOfItems(target: usize, groups: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const group = i32x4.splat(u32At(groups, row));
    const end = target + (lengthAt(offsets, row) << 2);
    for (; target < end; target += 16) v128.store(target, group);
    target = end;
  }
}

/**
 * Notes the position of each item of `count` lists in `cells`, which has `count` u32 for each column of a pivot.
 * `columns` has each item's column, or -1.
 */
export function locateCells(cells: usize, columns: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    for (let item = u32At(offsets, row); item < u32At(offsets, row + 1); item++) {
      const column = u32At(columns, item);
      if (i32(column) >= 0) setU32(cells, column * count + row, item + 1);
    }
  }
}
