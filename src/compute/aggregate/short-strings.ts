import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { countBits } from '../column/bitmap.js';
import { type Column, offsetSpan } from '../column/column.js';
import { take } from '../column/take.js';
import type { KeyTable } from '../keys/key-table.js';

const SLOT = 16;
/** The longest string that a slot holds. */
const LONGEST = 12;
/** A longer probe costs a mispredicted branch, and a larger table costs misses of the cache. */
const MAX_LOAD = 0.5;
/** A new key is entered in both tables, so this one is used only while at most this part of the rows have one. */
const MOST_NEW = 1 / 4;
/** Beyond this many keys, two tables take more memory than they are worth. */
const MOST_KEYS = 2 ** 19;

/**
 * Finds the ids that a key table of one column of byte strings has given to the short ones. That table reads a slot, an
 * offset and the bytes for each row, and each may miss the cache. This one has the bytes in the slot.
 */
export class ShortStrings {
  readonly #table: KeyTable;
  readonly #slots: Region;
  #slotCount = 0;
  #isSteady = false;

  constructor(account: Account, table: KeyTable) {
    this.#table = table;
    this.#slots = new Region(account);
  }

  /** As the key table's `intern`, for a column without a dictionary. */
  intern(arena: Arena, strings: Column): Address {
    const table = this.#table;
    const { length, validity } = strings;
    const before = table.size;
    const suits =
      this.#isSteady &&
      offsetSpan(arena.heap, strings) <= LONGEST * length &&
      countBits(arena, validity, length) === length;
    const ids = suits ? this.#find(arena, strings) : table.intern(arena, [strings], length);
    this.#isSteady = table.size - before <= MOST_NEW * length && table.size <= MOST_KEYS;
    return ids;
  }

  free(): void {
    this.#slots.free();
    this.#slotCount = 0;
    this.#isSteady = false;
  }

  #find(arena: Arena, strings: Column): Address {
    const { kernels } = arena;
    const { values, offsets, length } = strings;
    const [ids, rows] = [arena.allocate(4 * length), arena.allocate(4 * length)];
    const count = kernels.findShortStrings(
      ids,
      rows,
      this.#roomForKeys(arena),
      this.#slotCount - 1,
      values,
      offsets,
      length,
    );
    if (count === 0) return ids;
    const missing = take(arena, strings, { rows, count });
    const found = this.#table.intern(arena, [missing], count);
    kernels.scatter(ids, found, rows, count);
    kernels.addShortStrings(
      this.#roomForKeys(arena),
      this.#slotCount - 1,
      found,
      missing.values,
      missing.offsets,
      count,
    );
    return ids;
  }

  /** The slots, with room for all the keys. Larger ones start empty, and fill again as keys are missed. */
  #roomForKeys({ kernels }: Arena): Address {
    const { size } = this.#table;
    if (size >= MAX_LOAD * this.#slotCount) {
      this.#slotCount = 2 ** Math.ceil(Math.log2((size + 1) / MAX_LOAD));
      kernels.fill(this.#slots.renew(SLOT * this.#slotCount), 0, SLOT * this.#slotCount);
    }
    return this.#slots.address;
  }
}
