// HyperLogLog. A value's hash picks one of 2^16 registers, which keeps the greatest rank that it has met: one more than
// the trailing zeros of the rest of the hash.
//
//   an entry, as u32:  | rank: 8 bits | register: 16 bits |
//   a group's state:   | the number of its entries: u32 | the address of its registers, a byte each, or 0: u32 |
//
// A sketch is exported as a list of u32: all its registers, or else fewer entries than those would take, one to a register.
import { copy } from '../column/memory';
import { isValid } from '../shared/inline/bits';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { groupAt } from '../shared/inline/groups';

const REGISTERS: u32 = 0x10000;
const DENSE_WORDS: u32 = REGISTERS / 4;
/** This many entries, each with its group, take as much memory as the registers. */
const MOST_ENTRIES: u32 = REGISTERS / 8;
/** The bits of a hash that are left for the rank. */
const RANK_BITS: u32 = 47;

// @inline
function raise(registers: usize, entry: u32): void {
  store<u8>(registers + (entry >> 8), max<u32>(load<u8>(registers + (entry >> 8)), entry & 0xff));
}

/**
 * Adds hashes to their groups' registers, from `row` on. For a group without registers, an entry and the group are
 * appended to `entries` and `owners`, whose length is the u32 at `length`. It stops at a row whose group has too many
 * entries, and returns that row, or else `count`.
 */
export function addToSketches(
  states: usize,
  entries: usize,
  owners: usize,
  length: usize,
  groups: usize,
  hashes: usize,
  validity: usize,
  row: u32,
  count: u32,
): u32 {
  let added = load<u32>(length);
  for (; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const hash = load<u64>(hashes + (row << 3));
    const entry = (u32(hash >> RANK_BITS) << 8) | (u32(ctz(hash | (u64(1) << RANK_BITS))) + 1);
    const group = groupAt(groups, row);
    const state = states + (group << 3);
    const registers = load<u32>(state, 4);
    if (registers !== 0) raise(registers, entry);
    else {
      if (load<u32>(state) >= MOST_ENTRIES) break;
      store<u32>(state, load<u32>(state) + 1);
      setU32(entries, added, entry);
      setU32(owners, added++, group);
    }
  }
  store<u32>(length, added);
  return row;
}

/** As `addToSketches`, for exported sketches. */
export function mergeSketches(
  states: usize,
  entries: usize,
  owners: usize,
  length: usize,
  groups: usize,
  words: usize,
  offsets: usize,
  row: u32,
  count: u32,
): u32 {
  let added = load<u32>(length);
  for (; row < count; row++) {
    const source = words + (u32At(offsets, row) << 2);
    const size = lengthAt(offsets, row);
    const group = groupAt(groups, row);
    const state = states + (group << 3);
    const registers = load<u32>(state, 4);
    if (registers === 0) {
      if (load<u32>(state) + size > MOST_ENTRIES) break;
      store<u32>(state, load<u32>(state) + size);
      for (let index: u32 = 0; index < size; index++) {
        setU32(entries, added, u32At(source, index));
        setU32(owners, added++, group);
      }
    } else if (size === DENSE_WORDS) {
      for (let at: usize = 0; at < REGISTERS; at += 16)
        v128.store(registers + at, i8x16.max_u(v128.load(registers + at), v128.load(source + at)));
    } else for (let index: u32 = 0; index < size; index++) raise(registers, u32At(source, index));
  }
  store<u32>(length, added);
  return row;
}

/** The most u32 that `exportSketches` writes. */
export function measureSketches(states: usize, count: u32): u32 {
  let words: u32 = 0;
  for (const end = states + (count << 3); states < end; states += 8)
    words += load<u32>(states, 4) === 0 ? load<u32>(states) : DENSE_WORDS;
  return words;
}

/** Exports sketches, given the list of each one's entries. `scratch` has a zero for each register, before and after. */
export function exportSketches(
  words: usize,
  targetOffsets: usize,
  scratch: usize,
  states: usize,
  entries: usize,
  offsets: usize,
  count: u32,
): void {
  let size: u32 = 0;
  setU32(targetOffsets, 0, 0);
  for (let group: u32 = 0; group < count; group++) {
    const registers = load<u32>(states + (group << 3), 4);
    const start = entries + (u32At(offsets, group) << 2);
    const end = entries + (u32At(offsets, group + 1) << 2);
    for (let at = start; at < end; at += 4) raise(registers === 0 ? scratch : registers, load<u32>(at));
    if (registers === 0) {
      for (let at = start; at < end; at += 4) {
        const register = load<u32>(at) >> 8;
        const rank = u32(load<u8>(scratch + register));
        store<u8>(scratch + register, 0);
        if (rank !== 0) setU32(words, size++, (register << 8) | rank);
      }
    } else {
      copy(words + (size << 2), registers, REGISTERS);
      size += DENSE_WORDS;
    }
    setU32(targetOffsets, group + 1, size);
  }
}

/** The count that is expected to fill so many registers, -m·ln(1 - used / m), by the series of the logarithm. */
function linearCount(used: u32): f64 {
  let sum: f64 = 0;
  for (let power = f64(used), index: f64 = 1; power > 1e-3; power *= f64(used) / f64(REGISTERS), index++)
    sum += power / index;
  return sum;
}

/** The estimate of Otmar Ertl, which needs no table of biases: each empty register weighs σ(empty / m) / (empty / m). */
function denseCount(registers: usize): f64 {
  let empty: u32 = 0;
  let sum: f64 = 0;
  for (let at: usize = 0; at < REGISTERS; at++) {
    const rank = u64(load<u8>(registers + at));
    empty += u32(rank === 0);
    sum += reinterpret<f64>((1023 - rank) << 52);
  }
  // Entries would give this count, and the estimate must not depend on the form of the sketch.
  if (REGISTERS - empty <= MOST_ENTRIES) return linearCount(REGISTERS - empty);
  const size = f64(REGISTERS);
  let power = f64(empty) / size;
  for (let weight = size; power > 1e-20; weight *= 2) {
    power *= power;
    sum += power * weight;
  }
  return (size * size) / (2 * Math.LN2 * sum);
}

/** Writes the estimate of each exported sketch as an i64. */
export function estimateSketches(target: usize, words: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const size = lengthAt(offsets, row);
    const estimate = size === DENSE_WORDS ? denseCount(words + (u32At(offsets, row) << 2)) : linearCount(size);
    store<i64>(target + (row << 3), i64(nearest(estimate)));
  }
}
