// Snappy is a run of elements, each a tag byte and then a literal or the distance of a copy. Short ones alternate in no
// pattern, so one loop without branches serves them all, from tables. Its pace is set by finding the next tag; to make
// that a single load, each input byte's length as an element is worked out beforehand, sixteen at a time.
import { copyBack, copyPadded } from '../shared/inline/bytes';

// A decoder's memory:  | its state | a step for each tag | the element length of each byte of a block of input |
// The state, as u32:   | bytes consumed by the last call | bytes it produced | bytes left of a literal | unused |
// A step, as u32: | output length | mask of the distance's bytes | the distance's bits from the tag | a copy's length |
const CONSUMED = 0;
const PRODUCED = 4;
const LITERAL = 8;
const STEPS: usize = 16;
const LENGTHS: usize = STEPS + (256 << 4);
const BLOCK: usize = 2048;
/** The most that a short element writes. */
const SHORT: u32 = 16;
/** The most that one byte of input gives: a copy of 64 bytes takes three. */
const EXPANSION: usize = 22;

/** Readies a decoder's 8 KiB of memory. */
export function startSnappy(state: usize): void {
  store<u32>(state, 0, LITERAL);
  let steps = state + STEPS;
  for (let tag: u32 = 0; tag < 256; tag++, steps += 16) {
    const kind = tag & 3;
    const length = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    // A long element fails the test that its distance is at least its length, and a short literal passes it.
    store<u32>(steps, length > SHORT || kind === 3 ? u32.MAX_VALUE : length);
    store<u32>(steps, kind === 1 ? 0xff : kind === 2 ? 0xffff : 0, 4);
    store<u32>(steps, kind === 0 ? SHORT : kind === 1 ? (tag >> 5) << 8 : 0, 8);
    store<u32>(steps, length, 12);
  }
}

// @inline
function measureBlock(lengths: usize, source: usize, size: usize): void {
  for (let at: usize = 0; at < size; at += 16) {
    const tags = v128.load(source + at);
    const kinds = v128.and(tags, i8x16.splat(3));
    const literals = v128.and(i8x16.add(i8x16.shr_u(tags, 2), i8x16.splat(1)), i8x16.eq(kinds, i8x16.splat(0)));
    v128.store(lengths + at, i8x16.add(i8x16.add(kinds, i8x16.splat(1)), literals));
  }
}

/** Where `shortElements` stopped writing. */
let written: usize = 0;

/** Decodes short elements that start before `limit`, and returns where the next element starts. */
function shortElements(target: usize, out: usize, source: usize, limit: usize, steps: usize, lengths: usize): usize {
  while (source < limit) {
    const tag = u32(load<u8>(source));
    const step = steps + (tag << 4);
    const distance = (load<u32>(source, 1) & load<u32>(step, 4)) | load<u32>(step, 8);
    let length = load<u32>(step);
    if (distance > out - target) break;
    if (distance >= length) v128.store(out, v128.load(select<usize>(out - distance, source + 1, tag & 3)));
    else {
      // Sorted and clustered columns are mostly runs of one number, which are copies from one value back.
      if (distance !== 8 && distance !== 4) break;
      length = load<u32>(step, 12);
      const value = distance === 8 ? v128.load64_splat(out - 8) : v128.load32_splat(out - 4);
      v128.store(out, value);
      v128.store(out, value, 16);
      v128.store(out, value, 32);
      v128.store(out, value, 48);
    }
    out += length;
    source += load<u8>(lengths + source);
  }
  written = out;
  return source;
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
  while (source < sourceEnd) {
    if (literal > 0) {
      const size = min(literal, min(sourceEnd - source, outEnd - out));
      copyPadded(out, source, size);
      source += size;
      out += size;
      literal -= size;
      if (literal > 0) break;
    }
    if (sourceEnd - source > SHORT) {
      if (source >= blockEnd) {
        blockStart = source;
        blockEnd = source + min(BLOCK, sourceEnd - source - SHORT);
        measureBlock(state + LENGTHS, source, blockEnd - source);
      }
      const limit = source + min(blockEnd - source, (max(outEnd - out, 64) - 64) / EXPANSION);
      source = shortElements(target, out, source, limit, state + STEPS, state + LENGTHS - blockStart);
      out = written;
    }

    const tag = u32(load<u8>(source));
    const next = load<u32>(source, 1);
    const kind = tag & 3;
    const size = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    const extra = kind === 0 ? max(size, 60) - 60 : kind === 3 ? 4 : kind;
    if (extra >= sourceEnd - source) break;
    const operand = u32(u64(next) & ((u64(1) << u64(extra << 3)) - 1));
    if (kind === 0) literal = extra === 0 ? size : max(operand, operand + 1);
    else {
      const distance = kind === 1 ? ((tag >> 5) << 8) | operand : operand;
      if (distance - 1 >= out - target) return false;
      if (size > outEnd - out) break;
      copyBack(out, distance, size);
      out += size;
    }
    source += 1 + extra;
  }
  store<usize>(state, source - start, CONSUMED);
  store<usize>(state, out - outStart, PRODUCED);
  store<usize>(state, literal, LITERAL);
  return true;
}
