import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import type { Ascending, LongList, StoredList } from '../../plan/literals/long-list.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { DataType } from '../../types/data-type.js';
import { filledBits, selectRange } from '../column/bitmap.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, storageOf, UUID_BYTES } from '../column/column.js';
import { columnOfScalars, scalarAt } from '../column/scalars.js';
import { flatten, slice, toStorage } from '../column/take.js';
import { hashKeys } from '../keys/key-table.js';

/** Values are converted this many at a time, or fewer if their texts have this many characters. */
const PIECE = { values: 4096, characters: 256 * 1024 };
/** With fewer, looking for a value that is not there would pass many slots. */
const SLOTS_PER_VALUE = 2;

/** Holds the values of a long list in the heap, with a hash index for rows and their order for statistics. */
export class ListStore extends Composite {
  readonly #list: LongList;
  readonly #values: ColumnBuilder;
  readonly #kept: Arena;
  readonly #scratch: Arena;

  constructor(account: Account, list: LongList) {
    super();
    this.#list = list;
    this.#values = this.own(new ColumnBuilder(account, storageOf(list.type)));
    this.#kept = this.own(new Arena(account));
    this.#scratch = this.own(new Arena(account));
  }

  /** Copies the values in and indexes them, yielding whenever other work may run. */
  *fill(): Generator<void, StoredList> {
    const { type, length, bytes } = this.#list;
    const scratch = this.#scratch;
    const slotCount = SLOTS_PER_VALUE * length;
    const slots = this.#kept.filled(4 * slotCount, 0);
    this.#values.reserve(length, type.kind === 'uuid' ? UUID_BYTES * length : bytes);
    for (const piece of piecesOf(this.#list.scalars())) {
      const first = this.#values.length;
      this.#values.append(scratch, columnOfScalars(scratch, type, piece));
      const { column } = this.#values;
      const hashes = hashKeys(scratch, [slice(scratch, column, first, piece.length)], [type], piece.length, 0);
      const { storage, values, offsets } = column;
      scratch.kernels.indexList(storage, slots, slotCount, values, offsets, hashes, first, piece.length);
      scratch.reset();
      yield;
    }
    scratch.free();
    const { values, offsets } = this.#values.column;
    return { values, offsets, slots, slotCount };
  }

  /** Finds the order of the values, once they are in, yielding likewise. */
  *sort(): Generator<void, Ascending<Scalar>> {
    const { column } = this.#values;
    const { storage, values, offsets, length } = column;
    const { heap, kernels } = this.#kept;
    const order = selectRange(this.#kept, 0, length).rows;
    const merged = this.#scratch.allocate(4 * length);
    for (let width = 1; width < length; width *= 2) {
      kernels.mergeListRows(storage, merged, order, width, values, offsets, length);
      kernels.copy(order, merged, 4 * length);
      yield;
    }
    this.#scratch.free();
    return { length, at: (index) => scalarAt(heap, column, this.#list.type, heap.u32(order + 4 * index)) };
  }
}

function* piecesOf(scalars: Iterable<NonNullable<Scalar>>): Generator<Scalar[], void> {
  let piece: Scalar[] = [];
  let characters = 0;
  for (const scalar of scalars) {
    piece.push(scalar);
    characters += String(scalar).length;
    if (piece.length < PIECE.values && characters < PIECE.characters) continue;
    yield piece;
    [piece, characters] = [[], 0];
  }
  if (piece.length > 0) yield piece;
}

/** A bit for each of a column's values that is in a stored list. */
export function findInList(arena: Arena, list: StoredList, column: Column, type: DataType): Address {
  const keys = toStorage(arena, flatten(arena, column), storageOf(type));
  const { storage, values, offsets, length } = keys;
  const bits = filledBits(arena, length, false);
  const hashes = hashKeys(arena, [keys], [type], length, 0);
  const index = [list.slots, list.slotCount, list.values, list.offsets] as const;
  arena.kernels.findInList(storage, ...index, bits, values, offsets, hashes, length);
  return bits;
}
