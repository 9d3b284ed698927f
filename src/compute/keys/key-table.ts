import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { type DataType, isNested } from '../../types/data-type.js';
import { selectRange } from '../column/bitmap.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, makeColumn, type Selection, storageOf, stringBuffers } from '../column/column.js';
import { flatten, take, takeByCodes } from '../column/take.js';
import { comparable } from './sort-keys.js';

const SLOT = 8;
const LEAST_SLOTS = 64;
/** Linear probing slows sharply beyond this. */
const MAX_LOAD = 0.7;

/** A table as it stands. It is plain data, so any thread can look keys up in it. */
export interface KeyIndex {
  readonly slots: Address;
  readonly slotCount: number;
  readonly size: number;
  readonly types: readonly DataType[];
  readonly keys: readonly Column[];
  /** Makes all keys collide, for tests. */
  readonly constantHash: boolean;
}

/** The columns as they are compared. A dictionary stays if hashing its entries is less work than hashing the rows. */
function plain(arena: Arena, columns: readonly Column[], types: readonly DataType[]): Column[] {
  return columns.map((column, index) => {
    const { dictionary, length } = column;
    return dictionary && 2 * dictionary.length <= length
      ? column
      : comparable(arena, flatten(arena, column), types[index]!);
  });
}

/** What stands for each row of a dictionary column in a hash. */
function digestsOf(arena: Arena, column: Column): Column {
  const { values, offsets, length } = column.dictionary!;
  const digests = arena.allocate(8 * length);
  arena.kernels.digestStrings(digests, values, offsets, length);
  return takeByCodes(arena, makeColumn(StorageType.I64, length, 0, digests), column);
}

function hashPlain(arena: Arena, columns: readonly Column[], length: number, seed: number): Address {
  const hashes = arena.filled(4 * length, seed);
  for (const column of columns) {
    const { storage, values, offsets, validity } = column.dictionary ? digestsOf(arena, column) : column;
    arena.kernels.hashColumn(storage, hashes, values, offsets, validity, length);
  }
  return hashes;
}

/** A u32 hash of each row's key. Hashes with different seeds, from 0 to 255, have nothing to do with each other. */
export function hashKeys(
  arena: Arena,
  keys: readonly Column[],
  types: readonly DataType[],
  length: number,
  seed: number,
): Address {
  return hashPlain(arena, plain(arena, keys, types), length, seed);
}

/** A hash of each value that is wide enough to count them by: an I64 that is not negative, or null for null. */
export function hashValues(arena: Arena, column: Column, type: DataType): Column {
  const { length, validity } = column;
  const own = plain(arena, [column], [type])[0]!;
  const { storage, values, offsets } = own.dictionary ? digestsOf(arena, own) : own;
  const hashes = arena.allocate(8 * length);
  arena.kernels.hashWidely(storage, hashes, values, offsets, length);
  return makeColumn(StorageType.I64, length, validity, hashes);
}

/**
 * Probes with a whole batch at once: rows find a slot with their hash, keys are compared a column at a time, and the
 * rare rows that differ go on. `add` stores the keys of rows that have taken a free slot.
 */
function probe(
  arena: Arena,
  start: KeyIndex,
  input: readonly Column[],
  length: number,
  add?: (keys: Column[], rows: Selection) => KeyIndex,
): Address {
  const { kernels } = arena;
  const columns = plain(arena, input, start.types);
  const hashes = hashPlain(arena, start.constantHash ? [] : columns, length, 0);
  const [cursors, ids] = [arena.allocate(4 * length), arena.allocate(4 * length)];
  kernels.copy(cursors, hashes, 4 * length);
  const added = add ? arena.allocate(4 * length) : 0;
  let { rows, count } = selectRange(arena, 0, length);
  let unequal = arena.allocate(4 * length);
  for (let index = start; count > 0; [rows, unequal] = [unequal, rows]) {
    const { slots, slotCount, size } = index;
    let matches = kernels.probeSlots(slots, slotCount - 1, size, hashes, cursors, ids, added, rows, count);
    if (add && matches < count) index = add(columns, { rows: added, count: count - matches });
    count = 0;
    for (const [position, column] of columns.entries()) {
      const stored = index.keys[position]!;
      const keys = [stored.values, stored.offsets, stored.validity] as const;
      const rest = unequal + 4 * count;
      const equal = kernels.matchKeys(
        column.storage,
        ...stringBuffers(column),
        column.validity,
        ...keys,
        ids,
        rest,
        rows,
        matches,
      );
      count += matches - equal;
      matches = equal;
    }
  }
  return ids;
}

/** The i32 id of each row's key, or -1. */
export function findKeys(arena: Arena, index: KeyIndex, columns: readonly Column[], length: number): Address {
  return index.size === 0 ? arena.filled(4 * length, 0xff) : probe(arena, index, columns, length);
}

/** Gives each distinct key of one or more columns a dense id. Null is a key like any other. */
export class KeyTable extends Freeable {
  size = 0;
  readonly #account: Account;
  readonly #types: readonly DataType[];
  readonly #keys: ColumnBuilder[];
  /** Nested keys are compared as byte strings, so their values are kept too. */
  readonly #nested: (ColumnBuilder | undefined)[];
  readonly #constantHash: boolean;
  #slots: Region;
  #slotCount = 0;

  constructor(account: Account, types: readonly DataType[], constantHash = false) {
    super();
    this.#account = account;
    this.#types = types;
    this.#keys = types.map((type) => new ColumnBuilder(account, isNested(type) ? StorageType.Bytes : storageOf(type)));
    this.#nested = types.map((type) => (isNested(type) ? new ColumnBuilder(account, storageOf(type)) : undefined));
    this.#slots = new Region(account);
    this.#constantHash = constantHash;
  }

  /** The keys, by id. The next `intern` may move them. */
  get columns(): Column[] {
    return this.#keys.map((keys, index) => (this.#nested[index] ?? keys).column);
  }

  /** Good until the next `intern`. */
  get index(): KeyIndex {
    const keys = this.#keys.map(({ column }) => column);
    return {
      slots: this.#slots.address,
      slotCount: this.#slotCount,
      size: this.size,
      types: this.#types,
      keys,
      constantHash: this.#constantHash,
    };
  }

  /** The u32 id of each row's key, adding the keys that are new. */
  intern(arena: Arena, columns: readonly Column[], length: number): Address {
    this.reserve(this.size + length);
    return probe(arena, this.index, columns, length, (keys, fresh) => {
      const pick = (column: Column): Column => (fresh.count === length ? column : take(arena, column, fresh));
      for (const [index, column] of keys.entries()) {
        this.#keys[index]!.append(arena, pick(column));
        this.#nested[index]?.append(arena, pick(columns[index]!));
      }
      this.size += fresh.count;
      return this.index;
    });
  }

  /** Gives the next ids to keys that are not nested, without making them findable. */
  append(arena: Arena, columns: readonly Column[], length: number): void {
    for (const [index, column] of columns.entries()) this.#keys[index]!.append(arena, column);
    this.size += length;
  }

  /** Makes slots for this many keys in all. */
  reserve(keys: number): void {
    if (keys < this.#slotCount * MAX_LOAD) return;
    const { kernels } = this.#account.heap;
    const slotCount = Math.max(LEAST_SLOTS, 2 ** Math.ceil(Math.log2((keys + 1) / MAX_LOAD)));
    const slots = new Region(this.#account);
    kernels.fill(slots.renew(slotCount * SLOT), 0, slotCount * SLOT);
    kernels.rehashSlots(slots.address, slotCount - 1, this.#slots.address, this.#slotCount);
    this.#slots.free();
    this.#slots = slots;
    this.#slotCount = slotCount;
  }

  free(): void {
    this.#slots.free();
    for (const keys of [...this.#keys, ...this.#nested]) keys?.free();
    this.#slotCount = 0;
    this.size = 0;
  }
}
