import { Lane } from '../kernels/codes.js';
import type { Account } from '../memory/account.js';
import type { Arena } from '../memory/arena.js';
import type { Address } from '../memory/heap.js';
import { Region } from '../memory/region.js';
import { type DataType, isNested } from '../plan/types.js';
import { selectRange } from './bitmap.js';
import { ColumnBuilder } from './builder.js';
import { type Column, laneOf } from './column.js';
import { comparable } from './sort-keys.js';
import { flatten, take } from './take.js';

const SLOT = 8;
const LEAST_SLOTS = 64;
/** Linear probing slows sharply beyond this. */
const MAX_LOAD = 0.7;

/**
 * Gives each distinct key of one or more columns a dense id. Null is a key like any other. A whole batch is probed at
 * once: rows find a slot with their hash, keys are compared a column at a time, and the rare rows that differ go on.
 */
export class KeyTable {
  size = 0;
  readonly #account: Account;
  readonly #types: readonly DataType[];
  readonly #keys: ColumnBuilder[];
  /** Nested keys are compared as byte strings, so their values are kept too. */
  readonly #nested: (ColumnBuilder | undefined)[];
  readonly #constantHash: boolean;
  #slots: Region;
  #slotCount = 0;

  /** With `constantHash`, all keys collide. That is for tests. */
  constructor(account: Account, types: readonly DataType[], constantHash = false) {
    this.#account = account;
    this.#types = types;
    this.#keys = types.map((type) => new ColumnBuilder(account, isNested(type) ? Lane.Bytes : laneOf(type)));
    this.#nested = types.map((type) => (isNested(type) ? new ColumnBuilder(account, laneOf(type)) : undefined));
    this.#slots = new Region(account);
    this.#constantHash = constantHash;
  }

  /** The keys, by id. The next `intern` may move them. */
  get columns(): Column[] {
    return this.#keys.map((keys, index) => (this.#nested[index] ?? keys).column);
  }

  /** The u32 id of each row's key, adding the keys that are new. */
  intern(arena: Arena, columns: readonly Column[], length: number): Address {
    this.#makeRoom(this.size + length);
    return this.#probe(arena, columns, length, arena.allocate(4 * length));
  }

  /** The i32 id of each row's key, or -1. */
  find(arena: Arena, columns: readonly Column[], length: number): Address {
    this.#makeRoom(this.size);
    return this.#probe(arena, columns, length, 0);
  }

  free(): void {
    this.#slots.free();
    for (const keys of [...this.#keys, ...this.#nested]) keys?.free();
    this.#slotCount = 0;
    this.size = 0;
  }

  #probe(arena: Arena, input: readonly Column[], length: number, added: Address): Address {
    const { kernels } = arena;
    const columns = input.map((column, index) => comparable(arena, flatten(arena, column), this.#types[index]!));
    const hashes = arena.filled(4 * length, 0);
    for (const { lane, values, offsets, validity } of this.#constantHash ? [] : columns) {
      kernels.hashColumn(lane, hashes, values, offsets, validity, length);
    }
    const cursors = arena.allocate(4 * length);
    kernels.copy(cursors, hashes, 4 * length);
    const ids = arena.allocate(4 * length);
    let { rows, count } = selectRange(arena, 0, length);
    let unequal = arena.allocate(4 * length);
    while (count > 0) {
      const mask = this.#slotCount - 1;
      let matches = kernels.probeSlots(this.#slots.address, mask, this.size, hashes, cursors, ids, added, rows, count);
      if (added !== 0 && matches < count) {
        const fresh = { rows: added, count: count - matches };
        for (const [index, column] of columns.entries()) this.#keys[index]!.append(arena, take(arena, column, fresh));
        for (const [index, column] of input.entries()) this.#nested[index]?.append(arena, take(arena, column, fresh));
        this.size += fresh.count;
      }
      count = 0;
      for (const [index, { lane, values, offsets, validity }] of columns.entries()) {
        const stored = this.#keys[index]!.column;
        const keys = [stored.values, stored.offsets, stored.validity] as const;
        const equal = kernels.matchKeys(
          lane,
          values,
          offsets,
          validity,
          ...keys,
          ids,
          unequal + 4 * count,
          rows,
          matches,
        );
        count += matches - equal;
        matches = equal;
      }
      [rows, unequal] = [unequal, rows];
    }
    return ids;
  }

  #makeRoom(keys: number): void {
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
}
