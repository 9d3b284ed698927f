// Writes Parquet's hybrid of run lengths and bit packing. Values are packed in groups of eight, so a run can start only
// where a group would.
import { putVarint, u32At } from '../shared/inline/bytes';

/** As many as a header of one byte can count. */
const MOST_GROUPS: u32 = 63;
/** A run costs its header, its value and the header of what follows. One that would pack into less is packed. */
const LEAST_RUN_BITS: u32 = 32;
/** Up to this width, four values and the odd bits before them fit a word. */
const QUAD_WIDTH: u32 = 15;

/** How many values from `first` on are equal, or 0 if a group's worth are not. */
// @inline
function runLength(values: usize, first: u32, count: u32): u32 {
  const at = values + (first << 2);
  const value = v128.load32_splat(at);
  const differences = v128.or(v128.xor(v128.load(at), value), v128.xor(v128.load(at, 16), value));
  if (v128.any_true(differences)) return 0;
  let end = first + 8;
  while (end + 4 <= count && !v128.any_true(v128.xor(v128.load(values + (end << 2)), value))) end += 4;
  while (end < count && u32At(values, end) === load<u32>(at)) end++;
  return min(end, count) - first;
}

// @inline
function quadAt(at: usize, width: u64): u64 {
  const low = u64(load<u32>(at)) | (u64(load<u32>(at, 4)) << width);
  const high = u64(load<u32>(at, 8)) | (u64(load<u32>(at, 12)) << width);
  return low | (high << (width << 1));
}

/** Packs a group, of which the first `count` values are real and the rest zero. */
// @inline
function packGroup(out: usize, values: usize, width: u32, count: u32): void {
  if (width <= QUAD_WIDTH && count >= 8) {
    const first = quadAt(values, width);
    const bits = u64(width << 2);
    store<u64>(out, first);
    store<u64>(out + (width >> 1), (first >> (bits & ~7)) | (quadAt(values + 16, width) << (bits & 7)));
    return;
  }
  let pending: u64 = 0;
  let bits: u32 = 0;
  for (let index: u32 = 0; index < 8; index++) {
    if (index < count) pending |= u64(u32At(values, index)) << u64(bits);
    bits += width;
    store<u64>(out, pending);
    out += bits >> 3;
    pending >>= u64(bits & ~7);
    bits &= 7;
  }
}

/** Writes one run of `count` times `value`, and returns its size. */
export function writeRun(target: usize, value: u32, width: u32, count: u32): u32 {
  const out = putVarint(target, count << 1);
  store<u32>(out, value);
  return u32(out - target) + ((width + 7) >> 3);
}

/** Encodes u32 values of `width` bits, from 1 up. Returns the size: at most `width + 1` bytes for each group. */
export function writeHybrid(target: usize, values: usize, width: u32, count: u32): f64 {
  const leastRun = LEAST_RUN_BITS / width;
  let out = target;
  let header: usize = 0;
  let groups = MOST_GROUPS;
  for (let done: u32 = 0; done < count; ) {
    const run = runLength(values, done, count);
    if (run > leastRun && run >= 8) {
      out += writeRun(out, u32At(values, done), width, run);
      done += run;
      groups = MOST_GROUPS;
      continue;
    }
    if (groups === MOST_GROUPS) {
      header = out++;
      groups = 0;
    }
    store<u8>(header, (++groups << 1) | 1);
    packGroup(out, values + (done << 2), width, count - done);
    out += width;
    done += 8;
  }
  return f64(out - target);
}
