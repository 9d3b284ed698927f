// Other people's Arrow data is taken by shape, and nothing in it is trusted. Once it has been sliced, its `offset`
// applies to bitmaps alone: values, views and value offsets already start at its first row.
import type { Data } from 'apache-arrow';
import { countBits } from '../../compute/bitmap.js';
import { bitmapBytes } from '../../compute/column.js';
import { SpillwayError } from '../../errors.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';

/** Some consecutive rows of a foreign column. */
export interface Run {
  readonly data: Data;
  readonly start: number;
  readonly count: number;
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
export function copyValues(arena: Arena, { data, start, count }: Run, width: number): Address {
  return arena.copyOf(bytesIn(data.values, start * width, count * width));
}

/** Copies in the run's part of one of its bitmaps, from bit 0 on. */
export function copyBitmap(arena: Arena, { data, start, count }: Run, bitmap: ArrayBufferView): Address {
  const first = data.offset + start;
  const skipped = first % 8;
  const bytes = arena.copyOf(bytesIn(bitmap, (first - skipped) / 8, bitmapBytes(skipped + count)));
  if (skipped === 0) return bytes;
  const bits = arena.allocate(bitmapBytes(count));
  arena.kernels.copyBits(bits, 0, bytes, skipped, count);
  return bits;
}

/** The run's validity, which is 0 unless it has a null. */
export function copyValidity(arena: Arena, run: Run): Address {
  if (!(run.data.nullCount > 0)) return 0;
  const validity = copyBitmap(arena, run, run.data.nullBitmap);
  return countBits(arena, validity, run.count) < run.count ? validity : 0;
}

export function isNull({ nullCount, nullBitmap, offset }: Data, row: number): boolean {
  return nullCount > 0 && ((nullBitmap[(offset + row) >>> 3]! >> ((offset + row) & 7)) & 1) === 0;
}
