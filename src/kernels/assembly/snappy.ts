// Snappy is a run of elements, each a tag byte and then a literal or the distance of a copy. Short ones alternate in no
// pattern, so one loop without branches serves them all, from tables. Its pace is set by finding the next tag; to make
// that a single load, each input byte's length as an element is worked out beforehand, sixteen at a time.
import { copyPadded } from './inline/bytes';

// The scratch memory:  | a step for each tag | the element length of each byte of a block of input |
// A step, as u32:      | output length | mask of the distance's bytes | the distance's bits from the tag | unused |
const STEP_BYTES: usize = 256 << 4;
const BLOCK: usize = 2048;
/** The most that a short element writes, from at least two bytes of input. */
const SHORT: u32 = 16;

function writeSteps(steps: usize): void {
  for (let tag: u32 = 0; tag < 256; tag++, steps += 16) {
    const kind = tag & 3;
    const length = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    // A long element fails the test that its distance is at least its length, and a short literal passes it.
    store<u32>(steps, length > SHORT || kind === 3 ? u32.MAX_VALUE : length);
    store<u32>(steps, kind === 0 ? 0 : kind === 1 ? 0xff : 0xffff, 4);
    store<u32>(steps, kind === 0 ? SHORT : kind === 1 ? (tag >> 5) << 8 : 0, 8);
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

/** Copies from `distance` bytes back, where the source may run into what is being written. */
// @inline
function copyBack(target: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    for (let at: usize = 0; at < length; at += 16) v128.store(target + at, v128.load(target + at - distance));
  } else if (distance >= 8) {
    for (let at: usize = 0; at < length; at += 8) store<u64>(target + at, load<u64>(target + at - distance));
  } else {
    for (let at: usize = 0; at < length; at++) store<u8>(target + at, load<u8>(target + at - distance));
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
    const length = load<u32>(step);
    if (distance < length) break;
    if (distance > out - target) break;
    v128.store(out, v128.load(select<usize>(out - distance, source + 1, tag & 3)));
    out += length;
    source += load<u8>(lengths + source);
  }
  written = out;
  return source;
}

/** Decodes a block, with 8 KiB of `scratch`. Returns false unless it is well formed and fills the target exactly. */
export function snappyDecode(target: usize, targetLength: usize, source: usize, sourceLength: usize, scratch: usize): bool {
  const sourceEnd = source + sourceLength;
  const targetEnd = target + targetLength;
  let claimed: u64 = 0;
  for (let shift: u64 = 0; ; shift += 7) {
    if (source === sourceEnd || shift > 28) return false;
    const byte = load<u8>(source++);
    claimed |= u64(byte & 127) << shift;
    if (byte < 128) break;
  }
  if (claimed !== u64(targetLength)) return false;

  writeSteps(scratch);
  let out = target;
  let blockStart = source;
  let blockEnd = source;
  while (source < sourceEnd) {
    if (source >= blockEnd) {
      blockStart = source;
      blockEnd = source + min(BLOCK, sourceEnd - source);
      measureBlock(scratch + STEP_BYTES, source, blockEnd - source);
    }
    const limit = source + min(blockEnd - source, ((targetEnd - out) / SHORT) << 1);
    source = shortElements(target, out, source, limit, scratch, scratch + STEP_BYTES - blockStart);
    out = written;
    if (source >= sourceEnd) break;

    const tag = u32(load<u8>(source));
    const next = load<u32>(source, 1);
    const kind = tag & 3;
    let length = usize(tag >> 2) + 1;
    if (kind === 0) {
      source++;
      if (length > 60) {
        const extra = length - 60;
        length = usize(next & (u32.MAX_VALUE >> u32(32 - (extra << 3)))) + 1;
        source += extra;
        if (source > sourceEnd || length === 0) return false;
      }
      if (length > sourceEnd - source || length > targetEnd - out) return false;
      copyPadded(out, source, length);
      source += length;
    } else {
      if (kind === 1) length = ((tag >> 2) & 7) + 4;
      const distance = kind === 1 ? ((tag >> 5) << 8) | (next & 255) : kind === 2 ? next & 0xffff : next;
      if (distance - 1 >= out - target || length > targetEnd - out) return false;
      copyBack(out, distance, length);
      source += kind === 3 ? 5 : kind + 1;
    }
    out += length;
  }
  return source === sourceEnd && out === targetEnd;
}
