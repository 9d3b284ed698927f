import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { countBits } from '../column/bitmap.js';
import { type Column, offsetSpan } from '../column/column.js';
import { take } from '../column/take.js';
import type { KeyTable } from '../keys/key-table.js';

const BUCKET = { bytes: 64, entries: 4 };
/** What the kernels need for the rows that they work on at once. */
const SCRATCH = 20 * 64;
/** The longest string that a bucket holds. */
const LONGEST = 12;
/** An entry outside its own bucket costs a mispredicted branch, and a larger table costs misses of the cache. */
const MAX_LOAD = 0.5;
/** A new key is entered in both tables, so this one is used only while at most this part of the rows have one. */
const MOST_NEW = 1 / 4;
/** Beyond this many keys, two tables take more memory than they are worth. */
const MOST_KEYS = 2 ** 19;

/**
 * Finds the ids that a key table of one column of byte strings has given to the short ones. That table reads a slot, an
 * offset and the bytes for each row, and each may miss the cache. This one has the bytes in the bucket.
 */
export class ShortStrings {
  readonly #table: KeyTable;
  readonly #buckets: Region;
  #bucketCount = 0;
  #isSteady = false;

  constructor(account: Account, table: KeyTable) {
    this.#table = table;
    this.#buckets = new Region(account);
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
    this.#buckets.free();
    this.#bucketCount = 0;
    this.#isSteady = false;
  }

  #find(arena: Arena, strings: Column): Address {
    const { kernels } = arena;
    const { values, offsets, length } = strings;
    const [ids, rows] = [arena.allocate(4 * length), arena.allocate(4 * length)];
    const scratch = arena.allocate(SCRATCH);
    const count = kernels.findShortStrings(ids, rows, scratch, ...this.#roomForKeys(arena), values, offsets, length);
    if (count === 0) return ids;
    const missing = take(arena, strings, { rows, count });
    const found = this.#table.intern(arena, [missing], count);
    kernels.scatter(ids, found, rows, count);
    kernels.addShortStrings(scratch, ...this.#roomForKeys(arena), found, missing.values, missing.offsets, count);
    return ids;
  }

  /** The buckets, with room for all the keys. Larger ones start empty, and fill again as keys are missed. */
  #roomForKeys({ kernels }: Arena): [buckets: Address, mask: number] {
    const needed = (this.#table.size + 1) / MAX_LOAD / BUCKET.entries;
    if (needed > this.#bucketCount) {
      this.#bucketCount = 2 ** Math.max(0, Math.ceil(Math.log2(needed)));
      const bytes = BUCKET.bytes * this.#bucketCount;
      kernels.fill(this.#buckets.renew(bytes), 0, bytes);
    }
    return [this.#buckets.address, this.#bucketCount - 1];
  }
}
