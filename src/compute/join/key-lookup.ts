import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import type { Column } from '../column/column.js';
import type { Context } from '../context.js';
import { type Chains, findChains } from './chains.js';
import type { KeyColumns } from './keys.js';

/** What looking an entry up takes: its hash, its head and the kernel's scratch. */
const BYTES_PER_ENTRY = 16;

/** Looks the keys of probe batches up. The entries of a dictionary are looked up once for all the batches that use it. */
export class KeyLookup extends Composite {
  readonly #context: Context;
  readonly #memory: Arena;
  /** The last dictionary and table, how many rows have come with them, and the head for each entry once that is known. */
  #last: { dictionary: Column; chains: Chains; rows: number; heads: Address } | undefined;

  constructor(context: Context) {
    super();
    this.#context = context;
    this.#memory = this.own(new Arena(context.account));
  }

  /** As `findChains`. */
  find(arena: Arena, chains: Chains, keys: KeyColumns, length: number): Address {
    const key = keys.columns.length === 1 ? keys.columns[0]! : undefined;
    const known = key?.dictionary ? this.#headsOf(chains, key.dictionary, length) : 0;
    if (known === 0) return findChains(arena, chains, keys, length);
    const heads = arena.allocate(4 * length);
    arena.kernels.take(4, heads, known, key!.values, length);
    arena.kernels.clearNullRows(heads, keys.validity, length);
    return heads;
  }

  /** It is 0 until as many rows have come as there are entries, so that a large dictionary cannot cost much more. */
  #headsOf(chains: Chains, dictionary: Column, rows: number): Address {
    if (this.#last?.dictionary !== dictionary || this.#last.chains !== chains)
      this.#last = { dictionary, chains, rows: 0, heads: 0 };
    const last = this.#last;
    const { length } = dictionary;
    last.rows += rows;
    const fits = BYTES_PER_ENTRY * length <= this.#context.limits.bytes;
    if (last.heads !== 0 || last.rows < length || !fits) return last.heads;
    this.#memory.reset();
    last.heads = findChains(this.#memory, chains, { columns: [dictionary], validity: 0 }, length);
    return last.heads;
  }
}
