import { type Column, makeColumn, widthOf } from '../../../compute/column.js';
import { Lane } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { dataBytes } from './values.js';

/**
 * The distinct stored values of a chunk so far. It is plain data, so the next page may be encoded on another thread.
 * Its one block has:  | hash table: 2 × room u32 | for byte strings, offsets: room + 1 u32 | entries: byteRoom bytes |
 */
export interface Dictionary {
  readonly lane: Lane;
  readonly block: Address;
  readonly size: number;
  readonly room: number;
  readonly byteRoom: number;
}

/** A small dictionary then fits the heap's smallest block. */
const FIRST_ROOM = 32;
const FIRST_BYTE_ROOM = 480;

/** The entries, in the order of their codes. */
export function entriesOf({ lane, block, size, room }: Dictionary): Column {
  const pastTable = block + 8 * room;
  if (lane !== Lane.Bytes) return makeColumn(lane, size, 0, pastTable);
  return makeColumn(lane, size, 0, pastTable + 4 * (room + 1), pastTable);
}

function allocate(arena: Arena, lane: Lane, room: number, byteRoom: number): Dictionary {
  const entryBytes = lane === Lane.Bytes ? 4 * (room + 1) + byteRoom : widthOf(lane) * room;
  const block = arena.allocate(8 * room + entryBytes);
  arena.kernels.fill(block, 0, 8 * room + 4); // The first offset too.
  return { lane, block, size: 0, room, byteRoom };
}

/** Codes values from `first` on until the dictionary is full. Returns it with its new size, and where it stopped. */
function fill(arena: Arena, dictionary: Dictionary, stored: Column, codes: Address, first: number) {
  const { heap, kernels } = arena;
  const { lane, block, room, byteRoom } = dictionary;
  const entries = entriesOf(dictionary);
  const [target, count, size] = [codes + 4 * first, stored.length - first, arena.allocate(4)];
  heap.setU32(size, dictionary.size);
  const width = widthOf(lane);
  const table = [size, block, entries.values] as const;
  const coded =
    lane === Lane.Bytes
      ? kernels.internStrings(
          target,
          stored.values,
          stored.offsets + 4 * first,
          count,
          ...table,
          entries.offsets,
          room,
          byteRoom,
        )
      : kernels.internWords(width, target, stored.values + width * first, count, ...table, room);
  return { dictionary: { ...dictionary, size: heap.u32(size) }, next: first + coded };
}

/** Room for the codes of some values. For byte strings it starts out with their hashes. */
function startCodes(arena: Arena, { lane, length, values, offsets }: Column): Address {
  if (lane !== Lane.Bytes) return arena.allocate(4 * length);
  const hashes = arena.filled(4 * length, 0);
  arena.kernels.hashColumn(lane, hashes, values, offsets, 0, length);
  return hashes;
}

/** A copy with room for one more entry, of `length` bytes if they are byte strings. */
function enlarge(arena: Arena, dictionary: Dictionary, length: number): Dictionary {
  const { lane, size, room, byteRoom } = dictionary;
  const entries = entriesOf(dictionary);
  const bytes = dataBytes(arena.heap, entries) + length;
  const larger = allocate(arena, lane, size < room ? room : 2 * room, Math.max(byteRoom, 2 * bytes));
  return fill(arena, larger, entries, startCodes(arena, entries), 0).dictionary;
}

/**
 * The u32 code of each stored value, with the dictionary that now has them all: the same block, or a new one of the
 * arena's. Gives up once its entries pass `most` bytes. The entries of `before` stay as they were in either case.
 */
export function intern(
  arena: Arena,
  before: Dictionary | undefined,
  stored: Column,
  most: number,
): { dictionary: Dictionary; codes: Address } | undefined {
  const { heap } = arena;
  const codes = startCodes(arena, stored);
  let dictionary = before ?? allocate(arena, stored.lane, FIRST_ROOM, FIRST_BYTE_ROOM);
  for (let next = 0; ; ) {
    ({ dictionary, next } = fill(arena, dictionary, stored, codes, next));
    const isDone = next === stored.length;
    const offset = stored.offsets + 4 * next;
    const length = isDone || stored.lane !== Lane.Bytes ? 0 : heap.u32(offset + 4) - heap.u32(offset);
    if (dataBytes(heap, entriesOf(dictionary)) + length > most) return undefined;
    if (isDone) return { dictionary, codes };
    dictionary = enlarge(arena, dictionary, length);
  }
}
