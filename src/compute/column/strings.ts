import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type Column, makeColumn, stringBuffers } from './column.js';
import { checkColumnBytes, flatten, shifted } from './take.js';

/**
 * Decoding costs most per call, so neighbouring strings are decoded together and then sliced apart. V8 keeps the whole
 * of a string alive for as long as a slice of it, and this is the most that a slice can hold on to.
 */
const WINDOW_BYTES = 1024;

/** The text of each row, as JavaScript strings. Those of null rows mean nothing. */
export function decodeStrings(arena: Arena, column: Column): string[] {
  const { dictionary, length } = column;
  if (!dictionary || dictionary.length > length) return decodeFlat(arena, flatten(arena, column));
  const entries = decodeFlat(arena, dictionary);
  const codes = arena.heap.view(Uint32Array, column.values, length);
  const strings = new Array<string>(length);
  for (let row = 0; row < length; row++) strings[row] = entries[codes[row]!]!;
  return strings;
}

function decodeFlat({ heap }: Arena, column: Column): string[] {
  const { length } = column;
  const offsets = heap.view(Uint32Array, column.offsets, length + 1);
  return decodeSpans(heap.bytes(column.values, offsets[length]!), offsets, length);
}

/** The texts that lie between neighbouring offsets in some UTF-8. */
export function decodeSpans(bytes: Buffer, offsets: Uint32Array, length: number): string[] {
  const strings = new Array<string>(length);
  // Offsets count bytes, so they serve for slicing only where every byte becomes one character. A window is likely to be
  // like the one before it in that.
  let isAscii = true;
  for (let row = 0; row < length; ) {
    const base = offsets[row]!;
    let end = row + 1;
    while (end < length && offsets[end + 1]! - base <= WINDOW_BYTES) end++;
    const window: string | undefined = isAscii ? bytes.toString('utf8', base, offsets[end]) : undefined;
    if (window?.length === offsets[end]! - base) {
      for (; row < end; row++) strings[row] = window.slice(offsets[row]! - base, offsets[row + 1]! - base);
      continue;
    }
    let characters = 0;
    for (; row < end; row++) {
      strings[row] = bytes.toString('utf8', offsets[row], offsets[row + 1]);
      characters += strings[row]!.length;
    }
    isAscii = characters === offsets[end]! - base;
  }
  return strings;
}

/** Room for the offsets of `length` rows. The first is 0, and a kernel writes the others. */
export function allocateOffsets(arena: Arena, length: number): Address {
  const offsets = arena.allocate(4 * (length + 1));
  arena.heap.setU32(offsets, 0);
  return offsets;
}

/** Runs a kernel that makes byte strings twice: without a target, for their size, and then with room for them. */
export function measureAndWriteStrings(
  arena: Arena,
  length: number,
  validity: Address,
  kernel: (target: Address, offsets: Address) => number,
): Column {
  const offsets = allocateOffsets(arena, length);
  const values = arena.allocate(checkColumnBytes(kernel(0, offsets)));
  kernel(values, offsets);
  return makeColumn(StorageType.Bytes, length, validity, values, offsets);
}

/** A text column of strings that are known to be ASCII. */
export function encodeAscii(arena: Arena, strings: readonly string[], validity: Address): Column {
  const { length } = strings;
  const offsets = allocateOffsets(arena, length);
  const ends = arena.heap.view(Uint32Array, offsets, length + 1);
  for (let row = 0; row < length; row++) ends[row + 1] = ends[row]! + strings[row]!.length;
  const values = arena.copyOf(Buffer.from(strings.join(''), 'latin1'));
  return makeColumn(StorageType.Bytes, length, validity, values, offsets);
}

/** A column of the byte strings of `width` bytes each that lie end to end at `values`. */
export function fixedStrings(arena: Arena, values: Address, width: number, length: number, validity: Address): Column {
  checkColumnBytes(width * length);
  const offsets = arena.allocate(4 * (length + 1));
  arena.kernels.fixedOffsets(offsets, width, length);
  return makeColumn(StorageType.Bytes, length, validity, values, offsets);
}

/** The same values without a dictionary, from offset 0 on, and with no bytes for null rows. */
export function compactStrings(arena: Arena, column: Column): Column {
  const { heap, kernels } = arena;
  const { length, validity, dictionary } = column;
  if (!dictionary && validity === 0) {
    const first = heap.u32(column.offsets);
    if (first === 0) return column;
    const offsets = shifted(arena, column.offsets, -first, length + 1);
    return makeColumn(StorageType.Bytes, length, 0, column.values + first, offsets);
  }
  const [source, starts, codes] = stringBuffers(column);
  const offsets = arena.allocate(4 * (length + 1));
  const values = arena.allocate(checkColumnBytes(kernels.validOffsets(offsets, starts, codes, validity, length)));
  kernels.copyValidBytes(values, offsets, source, starts, codes, length);
  return makeColumn(StorageType.Bytes, length, validity, values, offsets);
}
