// Other people's Arrow data is taken by shape, and nothing in it is trusted. Once it has been sliced, its `offset`
// applies to bitmaps alone: values, views and value offsets already start at its first row, and so do the children of
// structs and of fixed-size lists.
import type { Data } from 'apache-arrow';
import { both, countBits } from '../../compute/column/bitmap.js';
import { bitmapBytes } from '../../compute/column/column.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';

/** Some consecutive rows of a foreign column. */
export interface ForeignRows {
  readonly data: Data;
  readonly start: number;
  readonly count: number;
  /** A bit for each of the rows that lies under no null. The others may hold anything, and are taken as null. */
  readonly live?: Address | undefined;
}

export function invalidValue(message: string): SpillwayError {
  return new SpillwayError('INVALID_VALUE', message);
}

/** A range of the bytes of a buffer, whatever its element type. */
export function bytesIn(buffer: ArrayBufferView | undefined, start: number, length: number): Uint8Array {
  if (!(start >= 0 && length >= 0 && start + length <= (buffer?.byteLength ?? 0))) {
    throw invalidValue('The Arrow data is malformed: a length or an offset points outside its buffer.');
  }
  return buffer ? new Uint8Array(buffer.buffer, buffer.byteOffset + start, length) : new Uint8Array(0);
}

/** Copies in the run's values of `width` bytes each. */
export function copyValues(arena: Arena, { data, start, count }: ForeignRows, width: number): Address {
  return arena.copyOf(bytesIn(data.values, start * width, count * width));
}

/** Copies in the run's part of one of its bitmaps, from bit 0 on. */
export function copyBitmap(arena: Arena, { data, start, count }: ForeignRows, bitmap: ArrayBufferView): Address {
  const first = data.offset + start;
  const skipped = first % 8;
  const bytes = arena.copyOf(bytesIn(bitmap, (first - skipped) / 8, bitmapBytes(skipped + count)));
  if (skipped === 0) return bytes;
  const bits = arena.allocate(bitmapBytes(count));
  arena.kernels.copyBits(bits, 0, bytes, skipped, count);
  return bits;
}

/** The run's validity, which is 0 unless it has a null. */
export function copyValidity(arena: Arena, run: ForeignRows): Address {
  const own = run.data.nullCount > 0 ? copyBitmap(arena, run, run.data.nullBitmap) : 0;
  const validity = both(arena, own, run.live ?? 0, run.count);
  return countBits(arena, validity, run.count) < run.count ? validity : 0;
}

/** Copies in the offsets of a run of strings or lists, from 0 on. */
export function copyOffsets(arena: Arena, { data, start, count }: ForeignRows): Address {
  const width: number = data.valueOffsets.BYTES_PER_ELEMENT;
  const theirs = arena.copyOf(bytesIn(data.valueOffsets, width * start, width * (count + 1)));
  const offsets = arena.allocate(4 * (count + 1));
  if (arena.kernels.rebaseOffsets(width, offsets, theirs, count)) return offsets;
  throw invalidValue('The Arrow data is malformed: its offsets do not ascend.');
}

/** Arrow makes columns of nothing but nulls without buffers for their values. */
export function hasValues({ data, count }: ForeignRows): boolean {
  return count > 0 && data.nullCount !== data.length;
}

export function isNull({ nullCount, nullBitmap, offset }: Data, row: number): boolean {
  return nullCount > 0 && ((nullBitmap[(offset + row) >>> 3]! >> ((offset + row) & 7)) & 1) === 0;
}
