// Writes deletion vectors, which Spillway itself only reads.
import { crc32 } from 'node:zlib';

const MAGIC = 1681511377;
const COOKIE = { withRuns: 12347, withoutRuns: 12346 };
const LONGEST_ARRAY = 4096;
const LEAST_WITH_OFFSETS = 4;

const u16s = (values: readonly number[]): Buffer => Buffer.from(Uint16Array.from(values).buffer);
const u32s = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);

function asBits(values: readonly number[]): Buffer {
  const bits = Buffer.alloc(2 ** 13);
  for (const value of values) bits[value >> 3]! |= 1 << (value & 7);
  return bits;
}

function asRuns(values: readonly number[]): Buffer {
  const starts = values.filter((value, place) => values[place - 1] !== value - 1);
  const ends = values.filter((value, place) => values[place + 1] !== value + 1);
  return u16s([starts.length, ...starts.flatMap((start, run) => [start, ends[run]! - start])]);
}

/** The magic and the portable Roaring bitmap of ascending rows. With `withRuns`, a container is runs where that is smaller. */
export function deletionVector(rows: readonly number[], withRuns = true): Buffer {
  const byKey = new Map<number, number[]>();
  for (const row of rows) {
    if (!byKey.has(row >>> 16)) byKey.set(row >>> 16, []);
    byKey.get(row >>> 16)!.push(row & 0xffff);
  }
  if (byKey.size === 0) return u32s(MAGIC, 0, 0);
  const containers = [...byKey.values()].map((values) => {
    const [plain, runs] = [values.length > LONGEST_ARRAY ? asBits(values) : u16s(values), asRuns(values)];
    const isRuns = withRuns && runs.length < plain.length;
    return { isRuns, bytes: isRuns ? runs : plain };
  });
  const count = containers.length;
  const runPlaces = containers.flatMap(({ isRuns }, place) => (isRuns ? [place] : []));
  const cookie =
    runPlaces.length > 0
      ? Buffer.concat([u16s([COOKIE.withRuns, count - 1]), asBits(runPlaces).subarray(0, Math.ceil(count / 8))])
      : u32s(COOKIE.withoutRuns, count);
  const keys = u16s([...byKey].flatMap(([key, { length }]) => [key, length - 1]));
  let end = cookie.length + keys.length + 4 * count;
  const offsets = containers.map(({ bytes }) => {
    end += bytes.length;
    return end - bytes.length;
  });
  const hasOffsets = runPlaces.length === 0 || count >= LEAST_WITH_OFFSETS;
  return Buffer.concat([
    u32s(MAGIC, 1, 0, 0),
    cookie,
    keys,
    u32s(...(hasOffsets ? offsets : [])),
    ...containers.map(({ bytes }) => bytes),
  ]);
}

/** A vector between its length and its checksum, as files hold it. */
export function framed(vector: Buffer): Buffer {
  return Buffer.concat([u32s(vector.length).reverse(), vector, u32s(crc32(vector)).reverse()]);
}
