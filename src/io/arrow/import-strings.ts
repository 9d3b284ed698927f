import * as arrow from 'apache-arrow';
import { type Column, makeColumn, withValidity } from '../../compute/column/column.js';
import { allocateOffsets, compactStrings, fixedStrings } from '../../compute/column/strings.js';
import { checkColumnBytes } from '../../compute/column/take.js';
import { isText } from '../../compute/column/utf8.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { DataType } from '../../types/data-type.js';
import { bytesIn, copyOffsets, copyValues, type ForeignRows, hasValues, invalidValue, isNull } from './buffers.js';

// A view is four i32:  | length | up to 12 bytes of the string |  or  | length | prefix | buffer | offset |
const VIEW_BYTES = 16;
const INLINE_BYTES = 12;

/** The bytes of a row, or null for a null one. */
export type StringReader = (row: number) => Uint8Array | null;

function isView({ typeId }: arrow.DataType): boolean {
  return typeId === arrow.Type.Utf8View || typeId === arrow.Type.BinaryView;
}

/** The bytes that a run's strings lie in, unless they are views. */
function contiguousBytes({ data, start, count }: ForeignRows): Uint8Array {
  if (arrow.DataType.isFixedSizeBinary(data.type)) {
    return bytesIn(data.values, start * data.type.byteWidth, count * data.type.byteWidth);
  }
  const first = Number(data.valueOffsets?.[start]);
  return bytesIn(data.values, first, Number(data.valueOffsets?.[start + count]) - first);
}

/** Reads single strings of any layout but a dictionary. */
export function stringReader(data: arrow.Data): StringReader {
  if (!isView(data.type)) return (row) => (isNull(data, row) ? null : contiguousBytes({ data, start: row, count: 1 }));
  const { buffer, byteOffset, byteLength } = bytesIn(data.values, 0, VIEW_BYTES * data.length);
  const views = new DataView(buffer, byteOffset, byteLength);
  return (row) => {
    if (isNull(data, row)) return null;
    const at = VIEW_BYTES * row;
    const length = views.getInt32(at, true);
    if (length <= INLINE_BYTES) return bytesIn(views, at + 4, length);
    return bytesIn(data.variadicBuffers[views.getInt32(at + 8, true)], views.getInt32(at + 12, true), length);
  };
}

/** The bytes that `count` strings from `start` on take in the heap, with their offsets. */
export function measureEach(read: StringReader, start: number, count: number): number {
  let bytes = 4 * count;
  for (let row = start; row < start + count; row++) bytes += read(row)?.length ?? 0;
  return bytes;
}

/** As `measureEach`, for a run without a dictionary. */
export function measureStrings(run: ForeignRows): number {
  const { data, start, count } = run;
  if (!hasValues(run)) return 4 * count;
  return isView(data.type) ? measureEach(stringReader(data), start, count) : 4 * count + contiguousBytes(run).length;
}

/** Copies in strings that are scattered over memory outside the heap, where no kernel can reach. */
export function gatherStrings(arena: Arena, read: StringReader, start: number, count: number): Column {
  const { heap, kernels } = arena;
  const strings = Array.from({ length: count }, (_, index) => read(start + index));
  const size = checkColumnBytes(strings.reduce((sum, string) => sum + (string?.length ?? 0), 0));
  const values = arena.allocate(size);
  const offsets = allocateOffsets(arena, count);
  const bytes = heap.bytes(values, size);
  const ends = heap.view(Uint32Array, offsets, count + 1);
  for (const [row, string] of strings.entries()) {
    if (string) bytes.set(string, ends[row]);
    ends[row + 1] = ends[row]! + (string?.length ?? 0);
  }
  if (!strings.includes(null)) return makeColumn(StorageType.Bytes, count, 0, values, offsets);
  const validity = arena.copyOf(Uint8Array.from(strings, (string) => Number(string !== null)));
  kernels.bytesToBits(validity, validity, count);
  return makeColumn(StorageType.Bytes, count, validity, values, offsets);
}

/** Copies in byte strings of any layout but a dictionary. */
export function copyStrings(arena: Arena, run: ForeignRows, validity: Address): Column {
  const { data, start, count } = run;
  if (isView(data.type)) return withValidity(gatherStrings(arena, stringReader(data), start, count), validity);
  if (arrow.DataType.isFixedSizeBinary(data.type)) {
    const { byteWidth } = data.type;
    return fixedStrings(arena, copyValues(arena, run, byteWidth), byteWidth, count, validity);
  }
  const bytes = contiguousBytes(run);
  checkColumnBytes(bytes.length);
  return makeColumn(StorageType.Bytes, count, validity, arena.copyOf(bytes), copyOffsets(arena, run));
}

/** Passes byte strings on, if they are values of the type. */
export function checkStrings(arena: Arena, column: Column, type: DataType): Column {
  if (type.kind !== 'string' || isText(arena.heap, column)) return column;
  // Arrow lets a null row hold any bytes.
  const compact = compactStrings(arena, column);
  if (isText(arena.heap, compact)) return compact;
  throw invalidValue('Some text is not valid UTF-8. To keep such bytes, give the column a binary type.');
}
