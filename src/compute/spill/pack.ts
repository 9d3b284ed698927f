// A batch in one block, so that it can be held, written and read as a whole:
//
//   | room for a spill file's link | rows | columns | each column's description | buffers, aligned to 16 |
//   description, as u32:  | storage type | length | validity | values | offsets | children |  then its children's
//
// Buffers are given by their place in the block, or 0. The child of byte strings is their dictionary.

import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import { LINK_SIZE } from '../../memory/spill-file.js';
import {
  type Batch,
  bitmapBytes,
  bytesOf,
  type Column,
  makeColumn,
  makeEncoded,
  offsetSpan,
  type Selection,
  widthOf,
} from '../column/column.js';
import { checkColumnBytes, codesOf, flatten, take, takeBits, trimList } from '../column/take.js';

const DESCRIPTION = 24;
/** With fewer rows than this for each entry, a dictionary saves its reader little. */
const ROWS_PER_ENTRY = 8;

const aligned = (bytes: number): number => Math.ceil(bytes / 16) * 16;

/** A column on its way into a block. With `rows`, its values have yet to be taken from `column` at those. */
interface Piece {
  readonly column: Column;
  readonly rows: Address;
  readonly length: number;
  readonly validity: Address;
  readonly offsets: Address;
  /** Where its byte strings start, and the size of its values. */
  readonly first: number;
  readonly bytes: number;
}

/** Adds a column with nothing but its own values, and after it its children likewise. */
function addWhole(arena: Arena, pieces: Piece[], source: Column): void {
  const { heap } = arena;
  const column = source.storage === StorageType.List ? trimList(arena, source) : flatten(arena, source);
  const { storage, length, validity, values, offsets } = column;
  const first = storage === StorageType.Bytes ? heap.u32(offsets) : 0;
  const bytes = storage === StorageType.Bytes ? heap.u32(offsets + 4 * length) - first : bytesOf(storage, length);
  pieces.push({ column, rows: 0, length, validity, offsets, first, bytes: values === 0 ? 0 : bytes });
  for (const child of column.children) addWhole(arena, pieces, child);
}

/** Adds some rows of a column. Numbers and byte strings are taken straight into the block, which saves a copy. */
function addSelected(arena: Arena, pieces: Piece[], source: Column, selection: Selection | undefined): void {
  const { storage, dictionary } = source;
  if (dictionary) {
    const taken = selection ? take(arena, source, selection) : source;
    addTaken(arena, pieces, dictionary, codesOf(taken), taken.validity);
  } else if (!selection) addWhole(arena, pieces, source);
  else if (storage === StorageType.Bit || storage > StorageType.Bytes)
    addWhole(arena, pieces, take(arena, source, selection));
  else addTaken(arena, pieces, source, selection, takeBits(arena, source.validity, selection));
}

function addTaken(arena: Arena, pieces: Piece[], column: Column, { rows, count }: Selection, validity: Address): void {
  const offsets = column.offsets && arena.allocate(4 * (count + 1));
  const bytes = offsets
    ? checkColumnBytes(arena.kernels.takeOffsets(offsets, 0, column.offsets, rows, count))
    : bytesOf(column.storage, count);
  pieces.push({ column, rows, length: count, validity, offsets, first: 0, bytes });
}

/** Adds a column's codes and its dictionary, if that is small. It returns the size of the rows' byte strings, or else 0. */
function addEncoded(arena: Arena, pieces: Piece[], column: Column): number {
  const { length, validity, values, dictionary } = column;
  if (!dictionary || ROWS_PER_ENTRY * dictionary.length > length) return 0;
  const flat = arena.kernels.sumLengths(dictionary.offsets, values, 0, length);
  if (flat <= offsetSpan(arena.heap, dictionary) + 4 * dictionary.length) return 0;
  const codes = makeColumn(StorageType.Bytes, length, validity, values, 0, undefined, [dictionary]);
  pieces.push({ column: codes, rows: 0, length, validity, offsets: 0, first: 0, bytes: 4 * length });
  addWhole(arena, pieces, dictionary);
  return flat;
}

function writeValues({ kernels }: Arena, target: Address, { column, rows, length, first, bytes }: Piece): void {
  if (rows === 0) kernels.copy(target, column.values + first, bytes);
  else if (column.offsets !== 0) kernels.takeBytes(target, column.values, column.offsets, rows, length);
  else kernels.take(widthOf(column.storage), target, column.values, rows, length);
}

export interface PackedBatch {
  readonly block: Address;
  /** The bytes used. */
  readonly size: number;
  /** What it would use without dictionaries, and the size of each column's byte strings then. */
  readonly flatSize: number;
  readonly dataBytes: readonly number[];
}

interface Packing {
  readonly selection?: Selection | undefined;
  /** It holds only where all rows are selected. */
  readonly keepsDictionaries?: boolean;
}

/** Copies a batch, or the selected rows of it, into a new block of `owner`. */
export function pack(
  arena: Arena,
  batch: Batch,
  owner: Account | Arena,
  { selection, keepsDictionaries }: Packing = {},
): PackedBatch {
  const { heap, kernels } = arena;
  const pieces: Piece[] = [];
  const dataBytes: number[] = [];
  let saved = 0;
  for (const column of batch.columns) {
    const own = pieces.length;
    const flat = keepsDictionaries && !selection ? addEncoded(arena, pieces, column) : 0;
    if (flat === 0) addSelected(arena, pieces, column, selection);
    else saved += flat - pieces[own + 1]!.bytes;
    dataBytes.push(flat || (column.storage === StorageType.Bytes ? pieces[own]!.bytes : 0));
  }
  const start = aligned(LINK_SIZE + 8 + DESCRIPTION * pieces.length);
  let size = start;
  for (const { length, validity, offsets, bytes } of pieces)
    size += (validity && aligned(bitmapBytes(length))) + aligned(bytes) + (offsets && aligned(4 * (length + 1)));
  const block = owner.allocate(size);
  heap.setU32(block + LINK_SIZE, selection?.count ?? batch.length);
  heap.setU32(block + LINK_SIZE + 4, batch.columns.length);
  // Kernels write past the end of a buffer, so the buffers are filled in order.
  let description = block + LINK_SIZE + 8;
  let at = start;
  for (const piece of pieces) {
    const { column, length, validity, offsets } = piece;
    heap.setU32(description, column.storage);
    heap.setU32(description + 4, length);
    heap.setU32(description + 8, validity && at);
    if (validity !== 0) kernels.copy(block + at, validity, bitmapBytes(length));
    at += validity && aligned(bitmapBytes(length));
    heap.setU32(description + 12, column.values && at);
    writeValues(arena, block + at, piece);
    at += aligned(piece.bytes);
    heap.setU32(description + 16, offsets && at);
    if (offsets !== 0) kernels.shift(block + at, offsets, -piece.first, length + 1);
    at += offsets && aligned(4 * (length + 1));
    heap.setU32(description + 20, column.children.length);
    description += DESCRIPTION;
  }
  return { block, size, flatSize: size + saved, dataBytes };
}

/** The batch in a block. Nothing is copied. */
export function unpack(heap: Heap, block: Address): Batch {
  let next = block + LINK_SIZE + 8;
  function readColumns(count: number): Column[] {
    const columns: Column[] = [];
    while (columns.length < count) {
      const at = next;
      next += DESCRIPTION;
      const buffer = (field: number): Address => heap.u32(at + field) && block + heap.u32(at + field);
      const children = readColumns(heap.u32(at + 20));
      const [storage, length] = [heap.u32(at), heap.u32(at + 4)];
      columns.push(
        storage === StorageType.Bytes && children.length > 0
          ? makeEncoded(length, buffer(8), buffer(12), children[0]!)
          : makeColumn(storage, length, buffer(8), buffer(12), buffer(16), undefined, children),
      );
    }
    return columns;
  }
  return { length: heap.u32(block + LINK_SIZE), columns: readColumns(heap.u32(block + LINK_SIZE + 4)) };
}
