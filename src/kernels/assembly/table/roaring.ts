// The portable form of a 64-bit Roaring bitmap, in which Delta Lake and Iceberg store deleted rows. All is little-endian.
//
//   | u64 buckets | for each: u32 high bits, cookie, [run flags], (u16 key, u16 count - 1)..., [offsets], containers |
//
// A container holds the low 16 bits of the values with one key: as runs, as an array, or as 65,536 bits.
import { getBit, setBit } from '../shared/inline/bits';

const COOKIE_WITH_RUNS: u32 = 12347;
const COOKIE_WITHOUT_RUNS: u32 = 12346;
/** With the first cookie, fewer containers than this have no offsets. */
const LEAST_WITH_OFFSETS: u32 = 4;
const LONGEST_ARRAY: u32 = 4096;
const CONTAINER_BITS: u32 = 65536;

/** These return where a container ends, or 0 if it is damaged or has a value from `room` on. */
function markArray(bits: usize, room: u32, at: usize, end: usize, count: u32): usize {
  if (end - at < 2 * count) return 0;
  for (let index: u32 = 0; index < count; index++) {
    const value = u32(load<u16>(at + 2 * index));
    if (value >= room) return 0;
    setBit(bits, value);
  }
  return at + 2 * count;
}

function markRuns(bits: usize, room: u32, at: usize, end: usize): usize {
  if (end - at < 2) return 0;
  const runs = u32(load<u16>(at));
  at += 2;
  if (end - at < 4 * runs) return 0;
  for (let run: u32 = 0, next: u32 = 0; run < runs; run++, at += 4) {
    let value = u32(load<u16>(at));
    if (value < next) return 0;
    next = value + u32(load<u16>(at, 2)) + 1;
    if (next > room) return 0;
    for (; value < next && (value & 7) !== 0; value++) setBit(bits, value);
    for (; value + 8 <= next; value += 8) store<u8>(bits + (value >> 3), 0xff);
    for (; value < next; value++) setBit(bits, value);
  }
  return at;
}

/** Values from `room` on are left out, which the caller's count of the bits shows. */
function markBits(bits: usize, room: u32, at: usize, end: usize): usize {
  if (end - at < CONTAINER_BITS >> 3) return 0;
  memory.copy(bits, at, (room + 7) >> 3);
  return at + (CONTAINER_BITS >> 3);
}

function markBucket(bits: usize, rows: u32, at: usize, end: usize): usize {
  if (end - at < 8) return 0;
  const cookie = load<u32>(at);
  const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS;
  if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) return 0;
  const containers = hasRuns ? (cookie >> 16) + 1 : load<u32>(at, 4);
  if (containers > CONTAINER_BITS) return 0;
  const flagBytes = hasRuns ? (containers + 7) >> 3 : 4;
  const headerBytes: u32 = 4 + flagBytes + (hasRuns && containers < LEAST_WITH_OFFSETS ? 4 : 8) * containers;
  if (end - at < headerBytes) return 0;
  const keys = at + 4 + flagBytes;
  let next = at + headerBytes;
  for (let index: u32 = 0; index < containers && next !== 0; index++) {
    const first = u32(load<u16>(keys + 4 * index)) << 16;
    const count = u32(load<u16>(keys + 4 * index, 2)) + 1;
    if (first >= rows) return 0;
    const target = bits + (first >> 3);
    const room = min(rows - first, CONTAINER_BITS);
    if (hasRuns && getBit(at + 4, index)) next = markRuns(target, room, next, end);
    else if (count <= LONGEST_ARRAY) next = markArray(target, room, next, end, count);
    else next = markBits(target, room, next, end);
  }
  return next;
}

/** Sets the bits of a Roaring bitmap's values among `rows` clear ones. It fails if the bitmap is damaged or has a later row. */
export function markRoaring(bits: usize, rows: u32, source: usize, length: u32): bool {
  if (length < 8) return false;
  const end = source + length;
  let at = source + 8;
  for (let buckets = load<u64>(source); buckets > 0; buckets--) {
    if (end - at < 4) return false;
    // Only the first bucket can hold rows of a file.
    at = markBucket(bits, load<u32>(at) === 0 ? rows : 0, at + 4, end);
    if (at === 0) return false;
  }
  return true;
}

/** Sets the bit at each of `count` i64 positions that is among `rows`. */
export function markPositions(bits: usize, rows: u32, positions: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    const position = load<u64>(positions + (index << 3));
    if (position < u64(rows)) setBit(bits, u32(position));
  }
}
