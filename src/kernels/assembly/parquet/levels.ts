// A nested leaf has an entry for each value, null and empty list. Its definition level says how much of the leaf's path
// exists, and its repetition level which list it continues: 0 starts a row. Levels are u32.
import { u32At } from '../shared/inline/bytes';

/** The number of levels before the one that equals `level` after `times` others have, or `count` if none does. */
export function levelsBefore(levels: usize, count: u32, level: u32, times: u32): u32 {
  let entry: u32 = 0;
  for (; count - entry >= 4; entry += 4) {
    const found = u32(popcnt(i32x4.bitmask(i32x4.eq(v128.load(levels + (entry << 2)), i32x4.splat(level)))));
    if (found > times) break;
    times -= found;
  }
  for (; entry < count; entry++) if (u32At(levels, entry) === level && times-- === 0) break;
  return entry;
}

/** How many of the levels are `least` or more. */
export function countFromLevel(levels: usize, count: u32, least: u32): u32 {
  let total: u32 = 0;
  for (let entry: u32 = 0; entry < count; entry++) total += u32(u32At(levels, entry) >= least);
  return total;
}

/** How many of the levels equal `level`. */
export function countLevel(levels: usize, count: u32, level: u32): u32 {
  let totals = i32x4.splat(0);
  let entry: u32 = 0;
  for (; count - entry >= 4; entry += 4)
    totals = i32x4.sub(totals, i32x4.eq(v128.load(levels + (entry << 2)), i32x4.splat(level)));
  totals = i32x4.add(totals, v128.shuffle<u32>(totals, totals, 2, 3, 0, 1));
  let total = u32(i32x4.extract_lane(totals, 0) + i32x4.extract_lane(totals, 1));
  for (; entry < count; entry++) total += u32(u32At(levels, entry) === level);
  return total;
}

/**
 * Finds the rows of one node on the leaf's path, and returns their number. The node has a row for each entry that is
 * defined up to `exists` and repeats at `depth` or less. Writes a byte for each, which is 1 if it is defined up to
 * `present`.
 */
export function findRows(
  flags: usize,
  definitions: usize,
  repetitions: usize,
  count: u32,
  exists: u32,
  depth: u32,
  present: u32,
): u32 {
  let rows: u32 = 0;
  for (let entry: u32 = 0; entry < count; entry++) {
    const definition = u32At(definitions, entry);
    store<u8>(flags + rows, u32(definition >= present));
    rows += u32(definition >= exists) & u32(u32At(repetitions, entry) <= depth);
  }
  return rows;
}

/** As `findRows` for a list, also writing its offsets. Returns -1 if an entry continues a list that has no items. */
export function findLists(
  flags: usize,
  offsets: usize,
  definitions: usize,
  repetitions: usize,
  count: u32,
  exists: u32,
  depth: u32,
  present: u32,
): i32 {
  let rows: u32 = 0;
  let items: u32 = 0;
  let open: u32 = 0;
  let malformed: u32 = 0;
  for (let entry: u32 = 0; entry < count; entry++) {
    const definition = u32At(definitions, entry);
    const repetition = u32At(repetitions, entry);
    const inside = u32(definition > present);
    store<u8>(flags + rows, u32(definition >= present));
    store<u32>(offsets + (rows << 2), items);
    malformed |= u32(repetition > depth) & ~(open & inside);
    rows += u32(definition >= exists) & u32(repetition <= depth);
    items += inside & u32(repetition <= depth + 1);
    open = inside;
  }
  store<u32>(offsets + (rows << 2), items);
  return malformed ? -1 : rows;
}
