import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { type DataType, isNested } from '../../types/data-type.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, makeColumn, type Selection, storageOf } from '../column/column.js';
import { takeByCodes, takeForAppend } from '../column/take.js';
import { comparable } from './sort-keys.js';

const SLOT = 4;
const LEAST_SLOTS = 64;
/** Beyond this, many keys would lie outside their own bucket. */
const MAX_LOAD = 0.65;
/** A batch may fill the table this far if all its keys are new. Most batches add few, and a smaller table is quicker. */
const PEAK_LOAD = 0.85;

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

/** The columns as they are compared. */
function plain(arena: Arena, columns: readonly Column[], types: readonly DataType[]): Column[] {
  return columns.map((column, index) => comparable(arena, column, types[index]!));
}

/** A column with an I64 in place of each byte string. The entries of a dictionary are read once, if they are few. */
function digested(arena: Arena, column: Column): Column {
  const { storage, length, validity, dictionary } = column;
  if (storage !== StorageType.Bytes) return column;
  if (dictionary && 2 * dictionary.length <= length) return takeByCodes(arena, digested(arena, dictionary), column);
  const digests = arena.allocate(8 * length);
  const strings = dictionary ?? column;
  arena.kernels.digestStrings(digests, strings.values, strings.offsets, dictionary ? column.values : 0, length);
  return makeColumn(StorageType.I64, length, validity, digests);
}

function hashPlain(arena: Arena, columns: readonly Column[], length: number, seed: number): Address {
  const hashes = arena.filled(4 * length, seed);
  for (const column of columns) {
    const { storage, values, validity } = digested(arena, column);
    arena.kernels.hashColumn(storage, hashes, values, 0, validity, length);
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
  const { storage, values } = digested(arena, comparable(arena, column, type));
  const hashes = arena.allocate(8 * length);
  arena.kernels.hashWidely(storage, hashes, values, length);
  return makeColumn(StorageType.I64, length, validity, hashes);
}

/**
 * Probes with a whole batch at once: rows find a slot with their hash, keys are compared a column at a time, and the
 * rare rows that differ go on. `add` stores the keys of rows that have taken a free slot.
 */
function probe(
  arena: Arena,
  start: KeyIndex,
  columns: readonly Column[],
  hashes: Address,
  length: number,
  add?: (rows: Selection) => KeyIndex,
): Address {
  const { kernels } = arena;
  const ids = arena.allocate(4 * length);
  const found = arena.allocate(4 * length);
  const unequal = arena.allocate(4 * length);
  const added = add ? arena.allocate(4 * length) : 0;
  for (let index = start, rows = 0, count = length; count > 0; rows = unequal) {
    const { slots, slotCount, size } = index;
    let matches = kernels.probeSlots(slots, slotCount - 1, size, hashes, ids, found, added, rows, count);
    if (add && matches < count) index = add({ rows: added, count: count - matches, dense: rows === 0 });
    count = 0;
    for (let position = 0; position < columns.length && matches > 0; position++) {
      const column = columns[position]!;
      const strings = column.dictionary ?? column;
      const stored = index.keys[position]!;
      const equal = kernels.matchKeys(
        column.storage,
        strings.values,
        strings.offsets,
        column.dictionary ? column.values : 0,
        column.validity,
        stored.values,
        stored.offsets,
        stored.validity,
        index.size,
        ids,
        unequal + 4 * count,
        found,
        matches,
      );
      count += matches - equal;
      matches = equal;
    }
  }
  return ids;
}

/** The i32 id of each row's key, or -1. */
export function findKeys(arena: Arena, index: KeyIndex, input: readonly Column[], length: number): Address {
  if (index.size === 0) return arena.filled(4 * length, 0xff);
  const columns = plain(arena, input, index.types);
  return probe(arena, index, columns, hashPlain(arena, index.constantHash ? [] : columns, length, 0), length);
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
  readonly #slots: Region;
  readonly #hashes: Region;
  #slotCount = 0;

  constructor(account: Account, types: readonly DataType[], constantHash = false) {
    super();
    this.#account = account;
    this.#types = types;
    this.#keys = types.map((type) => new ColumnBuilder(account, isNested(type) ? StorageType.Bytes : storageOf(type)));
    this.#nested = types.map((type) => (isNested(type) ? new ColumnBuilder(account, storageOf(type)) : undefined));
    this.#slots = new Region(account);
    this.#hashes = new Region(account);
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

  /** The u32 hash of each key, by id. The next `intern` may move them. */
  get hashes(): Address {
    return this.#hashes.address;
  }

  /** The u32 hash of each row's key, which is the same in every table of these types. */
  hash(arena: Arena, columns: readonly Column[], length: number): Address {
    return hashKeys(arena, this.#constantHash ? [] : columns, this.#types, length, 0);
  }

  /** The u32 id of each row's key, adding the keys that are new. The rows' hashes may be `known` already. */
  intern(arena: Arena, columns: readonly Column[], length: number, known: Address = 0): Address {
    this.reserve(Math.max(this.size, ((this.size + length) * MAX_LOAD) / PEAK_LOAD));
    const keys = plain(arena, columns, this.#types);
    const hashes = known || hashPlain(arena, this.#constantHash ? [] : keys, length, 0);
    return probe(arena, this.index, keys, hashes, length, (fresh) => {
      const isAll = fresh.dense && fresh.count === length;
      const pick = (column: Column): Column => (isAll ? column : takeForAppend(arena, column, fresh));
      for (let index = 0; index < keys.length; index++) {
        this.#keys[index]!.append(arena, pick(keys[index]!));
        this.#nested[index]?.append(arena, pick(columns[index]!));
      }
      arena.kernels.take(4, this.#extend(fresh.count), hashes, fresh.rows, fresh.count);
      return this.index;
    });
  }

  /** Gives the next ids to keys that are not nested, which `intern` may then fail to find. */
  append(arena: Arena, columns: readonly Column[], length: number): void {
    for (const [index, column] of columns.entries()) this.#keys[index]!.append(arena, column);
    arena.kernels.copy(this.#extend(length), this.hash(arena, columns, length), 4 * length);
  }

  /** Makes slots for this many keys in all. */
  reserve(keys: number): void {
    if (keys < this.#slotCount * MAX_LOAD) return;
    const { kernels } = this.#account.heap;
    const slotCount = Math.max(LEAST_SLOTS, 2 ** Math.ceil(Math.log2((keys + 1) / MAX_LOAD)));
    kernels.fill(this.#slots.renew(slotCount * SLOT), 0, slotCount * SLOT);
    kernels.fillSlots(this.#slots.address, slotCount - 1, this.hashes, this.size);
    this.#slotCount = slotCount;
  }

  free(): void {
    this.#slots.free();
    this.#hashes.free();
    for (const keys of [...this.#keys, ...this.#nested]) keys?.free();
    this.#slotCount = 0;
    this.size = 0;
  }

  /** Counts some new keys, and gives the place for their hashes. */
  #extend(count: number): Address {
    const used = 4 * this.size;
    this.size += count;
    return this.#hashes.grow(4 * this.size, used) + used;
  }
}
