import { type Column, makeColumn, widthOf } from '../../../compute/column/column.js';
import { slice } from '../../../compute/column/take.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { MIB } from '../../../memory/sizes.js';
import { dataBytes } from './values.js';

/** The block of a dictionary:  | hash table: `slots` u32 | for byte strings, `room + 1` u32 offsets | entries | */
interface Shape {
  readonly storage: StorageType;
  /** A power of two. */
  readonly slots: number;
  /** How many entries fit, and for byte strings how many bytes of them. */
  readonly room: number;
  readonly byteRoom: number;
}

/** The distinct stored values of a chunk so far. It is plain data, so the next page can be encoded on any thread. */
export interface ChunkDictionary {
  readonly shape: Shape;
  readonly block: Address;
  readonly size: number;
}

/** A small dictionary then fits the heap's smallest block. */
const FIRST_SHAPE = { slots: 128, room: 16, byteRoom: 256 };
/** A reader holds the whole dictionary for as long as it reads the chunk. */
const MOST_ENTRY_BYTES = MIB;
/** Until a table outgrows the cache, it grows in large steps and stays sparse: a collision is a mispredicted branch. */
const SMALL = { slots: 2 ** 14, slotsPerEntry: 8, growth: 4 };

function blockBytes({ storage, slots, room, byteRoom }: Shape): number {
  return 4 * slots + (storage === StorageType.Bytes ? 4 * (room + 1) + byteRoom : widthOf(storage) * room);
}

/** The entries, in the order of their codes. */
export function entriesOf({ shape: { storage, slots, room }, block, size }: ChunkDictionary): Column {
  const pastTable = block + 4 * slots;
  if (storage !== StorageType.Bytes) return makeColumn(storage, size, 0, pastTable);
  return makeColumn(storage, size, 0, pastTable + 4 * (room + 1), pastTable);
}

function allocate(arena: Arena, shape: Shape): ChunkDictionary {
  const block = arena.allocate(blockBytes(shape));
  arena.kernels.fill(block, 0, 4 * shape.slots + 4); // The first offset too.
  return { shape, block, size: 0 };
}

/** Codes values from `first` on until the dictionary is full. Returns it with its new size, and where it stopped. */
function fill(arena: Arena, dictionary: ChunkDictionary, stored: Column, codes: Address, first: number) {
  const { heap, kernels } = arena;
  const { shape, block } = dictionary;
  const { storage, slots, room, byteRoom } = shape;
  const entries = entriesOf(dictionary);
  const [target, count, size] = [codes + 4 * first, stored.length - first, arena.allocate(4)];
  heap.setU32(size, dictionary.size);
  const width = widthOf(storage);
  const table = [size, block, slots - 1, entries.values] as const;
  const { values, offsets } = stored;
  const coded =
    storage === StorageType.Bytes
      ? kernels.internStrings(target, values, offsets + 4 * first, count, ...table, entries.offsets, room, byteRoom)
      : kernels.internWords(width, target, values + width * first, count, ...table, room);
  return { dictionary: { shape, block, size: heap.u32(size) }, next: first + coded };
}

/** Room for the codes of some values. For byte strings it starts out with their hashes. */
function startCodes(arena: Arena, { storage, length, values, offsets }: Column): Address {
  if (storage !== StorageType.Bytes) return arena.allocate(4 * length);
  const hashes = arena.filled(4 * length, 0);
  arena.kernels.hashColumn(storage, hashes, values, offsets, 0, length);
  return hashes;
}

/** A shape of at most `most` bytes with room for one more entry, and for `bytes` of byte strings. */
function largerShape({ shape, size }: ChunkDictionary, bytes: number, most: number): Shape | undefined {
  const grown = (growth: number, slotsPerEntry: number, slack: number): Shape => {
    const room = size < shape.room ? shape.room : growth * shape.room;
    const slots = Math.max(2 * room, Math.min(slotsPerEntry * room, SMALL.slots));
    return { storage: shape.storage, slots, room, byteRoom: Math.max(shape.byteRoom, Math.ceil(slack * bytes)) };
  };
  const roomy = grown(shape.slots < SMALL.slots ? SMALL.growth : 2, SMALL.slotsPerEntry, 2);
  return [roomy, grown(2, 2, 1.25)].find((candidate) => blockBytes(candidate) <= most);
}

/**
 * The u32 code of each stored value, with the dictionary that now has them all: the same block, or a new one of the
 * arena's. Gives up if that would take over `most` bytes. The entries of `before` stay as they were in either case.
 */
export function intern(
  arena: Arena,
  before: ChunkDictionary | undefined,
  stored: Column,
  most: number,
): { dictionary: ChunkDictionary; codes: Address } | undefined {
  const { heap } = arena;
  const codes = startCodes(arena, stored);
  let dictionary = before ?? allocate(arena, { storage: stored.storage, ...FIRST_SHAPE });
  for (let next = 0; ; ) {
    ({ dictionary, next } = fill(arena, dictionary, stored, codes, next));
    const entries = entriesOf(dictionary);
    const isDone = next === stored.length;
    const bytes = dataBytes(heap, entries) + (isDone ? 0 : dataBytes(heap, slice(arena, stored, next, 1)));
    if (bytes > MOST_ENTRY_BYTES) return undefined;
    if (isDone) return { dictionary, codes };
    const shape = largerShape(dictionary, bytes, most);
    if (!shape) return undefined;
    ({ dictionary } = fill(arena, allocate(arena, shape), entries, startCodes(arena, entries), 0));
  }
}
