import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { DataType } from '../../plan/types.js';
import type { Column } from '../column.js';
import { KeyTable } from '../key-table.js';
import { take } from '../take.js';

/** Up to this many combinations of codes, a table of them all is cheap to clear and stays in the cache. */
const MAX_COMBINATIONS = 2 ** 16;

/**
 * Maps rows to dense group ids. When every key has a dictionary, each combination of codes is hashed once, and looked up
 * directly for as long as the dictionaries last.
 */
export class Grouper {
  readonly table: KeyTable;
  readonly #known: Region;
  #dictionaries: (Column | undefined)[] = [];

  constructor(account: Account, types: readonly DataType[], constantHash: boolean) {
    this.table = new KeyTable(account, types, constantHash);
    this.#known = new Region(account);
  }

  group(arena: Arena, keys: readonly Column[], length: number): Address {
    const combinations = keys.reduce((product, { dictionary }) => product * ((dictionary?.length ?? Infinity) + 1), 1);
    if (combinations > MAX_COMBINATIONS) return this.table.intern(arena, keys, length);
    const { kernels } = arena;
    if (keys.some(({ dictionary }, index) => dictionary !== this.#dictionaries[index])) {
      kernels.fill(this.#known.renew(4 * combinations), 0xff, 4 * combinations);
      this.#dictionaries = keys.map(({ dictionary }) => dictionary);
    }
    const known = this.#known.address;
    const codes = arena.filled(4 * length, 0);
    for (const key of keys) kernels.combineCodes(codes, key.values, key.validity, key.dictionary!.length + 1, length);
    const ids = arena.allocate(4 * length);
    const rows = arena.allocate(4 * length);
    const count = kernels.lookUpCodes(ids, rows, known, codes, length);
    if (count === 0) return ids;
    const unseen = keys.map((key) => take(arena, key, { rows, count }));
    const unseenCodes = arena.allocate(4 * count);
    kernels.take(4, unseenCodes, codes, rows, count);
    kernels.scatter(known, this.table.intern(arena, unseen, count), unseenCodes, count);
    kernels.take(4, ids, known, codes, length);
    return ids;
  }

  free(): void {
    this.table.free();
    this.#known.free();
    this.#dictionaries = [];
  }
}
