// Snappy is a run of elements, each a tag byte and then a literal or the distance of a copy. Short ones alternate in no
// pattern, so one loop without branches serves them all. For that, every byte of a block of input is first parsed as if
// an element began there, sixteen at a time. The loop's pace is set by finding the next element, so it takes two a step.
import { copyBack, copyPadded } from '../shared/inline/bytes';

// A decoder's memory:  | its state | tables, with an entry for each byte of a block |
// The state, as u32:   | bytes consumed by the last call | bytes it produced | bytes left of a literal |
const CONSUMED = 0;
const PRODUCED = 4;
const LITERAL = 8;
const TABLES: usize = 64;
const BLOCK: usize = 1024;
const TABLE: usize = BLOCK + 64;
// The tables. Where an element is not short, its size and its length are 0.
/** The bytes of input that an element takes, and that it and the next take together. */
const SIZES: usize = 0;
const PAIR_SIZES: usize = TABLE;
/** The bytes of output that it gives. */
const LENGTHS: usize = 2 * TABLE;
/** As u16. That of a literal is 0. */
const DISTANCES: usize = 3 * TABLE;

/** The input that stays after the last block, so that each element of a pair that starts in a block is whole. */
const INPUT_MARGIN: usize = 48;
const LONGEST_COPY: usize = 64;
/** The most that one byte of input gives: the longest copy takes three. */
const EXPANSION: usize = 22;
/** With more copies of over 16 bytes in a block, it is quicker to move `LONGEST_COPY` bytes for every element. */
const MANY_LONG_COPIES = 16;

/** V8 would build a vector constant afresh on each turn of a loop, so these are loaded. */
const COUNTING = memory.data<u8>([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 63]);

/**
 * Readies a decoder's 8 KiB of memory, and reads the varint that a block starts with from up to five bytes. Returns how
 * many it takes, or 0 unless it says that the block gives `size` bytes.
 */
export function startSnappy(state: usize, source: usize, length: u32, size: u32): u32 {
  store<u32>(state, 0, LITERAL);
  let claimed: u64 = 0;
  for (let at: u32 = 0; at < length; at++) {
    claimed |= u64(load<u8>(source + at) & 127) << u64(7 * at);
    if (load<i8>(source + at) >= 0) return claimed === u64(size) ? at + 1 : 0;
  }
  return 0;
}

// @inline
function storeEntries(tables: usize, at: usize, sizes: v128, pairs: v128, lengths: v128, low: v128, high: v128): void {
  v128.store(tables + at, sizes, SIZES);
  v128.store(tables + at, pairs, PAIR_SIZES);
  v128.store(tables + at, lengths, LENGTHS);
  const first = v128.shuffle<u8>(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const second = v128.shuffle<u8>(low, high, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  v128.store(tables + 2 * at, first, DISTANCES);
  v128.store(tables + 2 * at, second, DISTANCES + 16);
}

/**
 * An element is short if it takes at most 16 bytes, gives at most `longest`, and copies neither its own output nor, as
 * far as the upper byte of its distance tells, what lies before the `earlier` bytes of output.
 */
function parseBlock(tables: usize, source: usize, size: usize, longest: usize, earlier: usize): void {
  const zero = i8x16.splat(0);
  const one = v128.load8_splat(COUNTING, 1);
  const three = v128.load8_splat(COUNTING, 3);
  const seven = v128.load8_splat(COUNTING, 7);
  const sixteen = v128.load8_splat(COUNTING, 16);
  const sixBits = v128.load8_splat(COUNTING, 17);
  const lanes = v128.load(COUNTING);
  const limits = i8x16.splat(i8(longest));
  const reach = i8x16.splat(i8(min<usize>(earlier >> 8, 256) - 1));
  let at = (size + 15) & ~15;
  storeEntries(tables, at, zero, zero, zero, zero, zero);
  for (let laterSizes = zero; at > 0; ) {
    at -= 16;
    const tags = v128.load(source + at);
    const kinds = v128.and(tags, three);
    const upper = v128.and(i16x8.shr_u(tags, 2), sixBits);
    const isLiteral = i8x16.eq(kinds, zero);
    const isNear = i8x16.eq(kinds, one);
    const lengths = i8x16.add(v128.bitselect(i8x16.add(v128.and(upper, seven), three), upper, isNear), one);
    const low = v128.load(source + at, 1);
    const high = v128.bitselect(v128.and(i16x8.shr_u(tags, 5), seven), v128.load(source + at, 2), isNear);
    const overlaps = v128.and(i8x16.eq(high, zero), i8x16.sub_sat_u(lengths, low));
    const isSafe = v128.or(i8x16.eq(v128.or(overlaps, i8x16.sub_sat_u(high, reach)), zero), isLiteral);
    const anySizes = i8x16.add(i8x16.add(kinds, one), v128.and(lengths, isLiteral));
    const isLong = v128.or(i8x16.gt_s(lengths, limits), i8x16.gt_s(anySizes, sixteen));
    const isShort = v128.andnot(isSafe, v128.or(i8x16.eq(kinds, three), isLong));
    const sizes = v128.and(anySizes, isShort);
    const next = i8x16.add(sizes, lanes);
    const nextSizes = v128.or(v128.swizzle(sizes, next), v128.swizzle(laterSizes, i8x16.sub(next, sixteen)));
    storeEntries(
      tables,
      at,
      sizes,
      i8x16.add(sizes, nextSizes),
      v128.and(lengths, isShort),
      v128.andnot(low, isLiteral),
      v128.andnot(high, isLiteral),
    );
    laterSizes = sizes;
  }
}

// @inline
function moveElement(out: usize, from: usize, wide: bool): void {
  v128.store(out, v128.load(from));
  if (!wide) return;
  v128.store(out, v128.load(from, 16), 16);
  v128.store(out, v128.load(from, 32), 32);
  v128.store(out, v128.load(from, 48), 48);
}

// @inline
function lengthOf(tag: u32): u32 {
  return select<u32>(((tag >> 2) & 7) + 4, (tag >> 2) + 1, (tag & 3) === 1);
}

/** Where `shortElements` stopped writing. */
let written: usize = 0;

/**
 * Decodes pairs of short elements that start before `limit`, and returns where the next element starts. Places are
 * addresses in the first of the `tables`, and `toLiteral` leads from one to the byte after that element's tag.
 */
// @inline
function shortElements(out: usize, at: usize, limit: usize, tables: usize, toLiteral: usize, wide: bool): usize {
  const toDistance = DISTANCES - tables;
  while (at < limit) {
    const size = usize(load<u8>(at, SIZES));
    let distance = usize(load<u16>(2 * at + toDistance));
    if (size === 0) {
      // Sorted and clustered columns are mostly runs of one number, which are copies from one value back.
      const tag = u32(load<u8>(at + toLiteral - 1));
      if ((distance !== 8 && distance !== 4) || (tag & 3) === 3) break;
      const value = distance === 8 ? v128.load64_splat(out - 8) : v128.load32_splat(out - 4);
      v128.store(out, value);
      v128.store(out, value, 16);
      v128.store(out, value, 32);
      v128.store(out, value, 48);
      out += lengthOf(tag);
      at += 1 + (tag & 3);
      continue;
    }
    const next = at + load<u8>(at, PAIR_SIZES);
    moveElement(out, select<usize>(out - distance, at + toLiteral, distance), wide);
    out += load<u8>(at, LENGTHS);
    at += size;
    distance = usize(load<u16>(2 * at + toDistance));
    moveElement(out, select<usize>(out - distance, at + toLiteral, distance), wide);
    out += load<u8>(at, LENGTHS);
    at = next;
  }
  written = out;
  return at;
}

/**
 * Decodes elements for as long as there are input and room, from `out` on; the bytes from `target` to there are earlier
 * output. Returns false at a copy that reaches back beyond those.
 */
export function snappyDecode(state: usize, target: usize, out: usize, room: usize, source: usize, length: usize): bool {
  const start = source;
  const sourceEnd = source + length;
  const outStart = out;
  const outEnd = out + room;
  let literal = load<usize>(state, LITERAL);
  let blockStart = source;
  let blockEnd = source;
  let longCopies = 0;
  let wide = false;
  while (source < sourceEnd) {
    if (literal > 0) {
      const size = min(literal, min(sourceEnd - source, outEnd - out));
      copyPadded(out, source, size);
      source += size;
      out += size;
      literal -= size;
      if (literal > 0) break;
    }
    if (sourceEnd - source > INPUT_MARGIN && out - target >= 256) {
      const tables = state + TABLES;
      if (source >= blockEnd) {
        blockStart = source;
        blockEnd = source + min(BLOCK, sourceEnd - source - INPUT_MARGIN);
        wide = longCopies > MANY_LONG_COPIES;
        // Long copies are not counted while they pass for short ones, so the choice is put to the test now and then.
        longCopies = wide ? longCopies - 1 : 0;
        parseBlock(tables, source, blockEnd - source, wide ? LONGEST_COPY : 16, out - target);
      }
      const toTable = tables - blockStart;
      const at = source + toTable;
      const limit = at + min(blockEnd - source, (max(outEnd - out, 2 * LONGEST_COPY) - 2 * LONGEST_COPY) / EXPANSION);
      source = wide
        ? shortElements(out, at, limit, tables, 1 - toTable, true) - toTable
        : shortElements(out, at, limit, tables, 1 - toTable, false) - toTable;
      out = written;
    }

    const tag = u32(load<u8>(source));
    const next = load<u32>(source, 1);
    const kind = tag & 3;
    const size = lengthOf(tag);
    const extra = kind === 0 ? max(size, 60) - 60 : kind === 3 ? 4 : kind;
    if (extra >= sourceEnd - source) break;
    const operand = u32(u64(next) & ((u64(1) << u64(extra << 3)) - 1));
    if (kind === 0) literal = extra === 0 ? size : max(operand, operand + 1);
    else {
      const distance = kind === 1 ? ((tag >> 5) << 8) | operand : operand;
      if (distance - 1 >= out - target) return false;
      if (size > outEnd - out) break;
      copyBack(out, distance, size);
      longCopies += i32(size > 16 && distance >= size);
      out += size;
    }
    source += 1 + extra;
  }
  store<usize>(state, source - start, CONSUMED);
  store<usize>(state, out - outStart, PRODUCED);
  store<usize>(state, literal, LITERAL);
  return true;
}
