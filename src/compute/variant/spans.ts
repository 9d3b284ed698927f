// Work on variants points at their bytes, and copies them only for its result.
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { bitmapBytes, type Column, makeColumn, type Selection, stringBuffers } from '../column/column.js';
import { checkColumnBytes } from '../column/take.js';
import { checkFault } from './faults.js';

/** For each row, the u32 address and the u32 length of some bytes. Both are 0 for a row that has none. */
export type Spans = Address;

export const SPAN_BYTES = 8;

/** Variants in their two parts. A null row has no value. */
export interface Variants {
  readonly length: number;
  readonly metadata: Spans;
  readonly values: Spans;
}

export function spansOf(arena: Arena, column: Column, validity = column.validity): Spans {
  const { length } = column;
  const spans = arena.allocate(SPAN_BYTES * length);
  arena.kernels.validSpans(spans, ...stringBuffers(column), validity, length);
  return spans;
}

export function takeSpans(arena: Arena, spans: Spans, { rows, count }: Selection): Spans {
  const target = arena.allocate(SPAN_BYTES * count);
  arena.kernels.take(SPAN_BYTES, target, spans, rows, count);
  return target;
}

/** The rows that have a span. */
export function validityOf(arena: Arena, spans: Spans, length: number): Address {
  const bits = arena.allocate(bitmapBytes(length));
  return arena.kernels.markSpans(bits, spans, length) < length ? bits : 0;
}

export function copySpans(arena: Arena, spans: Spans, length: number, validity: Address = 0): Column {
  const offsets = arena.allocate(4 * (length + 1));
  const values = arena.allocate(checkColumnBytes(arena.kernels.spanOffsets(offsets, spans, length)));
  arena.kernels.copySpans(values, spans, length);
  return makeColumn(StorageType.Bytes, length, validity, values, offsets);
}

/** Runs a kernel twice: without a target, for the size of its output or a fault, and then with room for that. */
export function measureAndWrite(arena: Arena, kernel: (target: Address) => number): Address {
  const size = kernel(0);
  if (size < 0) checkFault(-size);
  const target = arena.allocate(checkColumnBytes(size));
  kernel(target);
  return target;
}

export function variantsOf(arena: Arena, column: Column): Variants {
  const { length } = column;
  const [metadata, values] = [arena.allocate(SPAN_BYTES * length), spansOf(arena, column)];
  checkFault(arena.kernels.splitVariants(metadata, values, length));
  return { length, metadata, values };
}

export function columnOf(arena: Arena, { length, metadata, values }: Variants): Column {
  const offsets = arena.allocate(4 * (length + 1));
  const bytes = measureAndWrite(arena, (target) =>
    arena.kernels.joinVariants(target, offsets, metadata, values, length),
  );
  return makeColumn(StorageType.Bytes, length, validityOf(arena, values, length), bytes, offsets);
}
