import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { DataType } from '../../types/data-type.js';
import { countBits } from '../column/bitmap.js';
import { type Column, storageOf } from '../column/column.js';
import { flatten, take, toStorage } from '../column/take.js';
import { KeyTable } from '../keys/key-table.js';
import { ShortStrings } from './short-strings.js';

/** A table of all combinations of codes is worth clearing while it has at most this many entries per row of a batch. */
const COMBINATIONS = { perRow: 8, least: 256 };
/** Windows of the integers outlast dictionaries, so theirs may also have this many entries per group, up to `most`. */
const WINDOW_COMBINATIONS = { perGroup: 4, most: 2 ** 20 };
/** A batch with fewer runs than this would leave its keys in the table many times over, and is quick to look up. */
const LEAST_RUNS = 64;
/** A window is this much wider than the batch that it was made for, so that the next is likely to fit it. */
const MARGIN = 1 / 16;
/** Keys that had too many combinations are not looked at again for this many batches. */
const IDLE_BATCHES = 16;

/** How one key's values become small codes: by its dictionary, or by their place in a window of the integers. */
type Coding = { readonly size: number } & ({ readonly dictionary: Column } | { readonly least: number });

/** A column's validity, or 0 if it marks no row as null. */
function nullsOf(arena: Arena, { validity, length }: Column): Address {
  return countBits(arena, validity, length) === length ? 0 : validity;
}

function codingOf(arena: Arena, key: Column): Coding | undefined {
  if (key.dictionary) return { size: key.dictionary.length, dictionary: key.dictionary };
  if (key.storage !== StorageType.I32 && key.storage !== StorageType.I64) return undefined;
  const bounds = arena.allocate(16);
  const words = arena.heap.view(BigInt64Array, bounds, 2);
  words.set([2n ** 63n - 1n, -(2n ** 63n)]);
  arena.kernels.widenBounds(bounds, toStorage(arena, key, StorageType.I64).values, key.validity, key.length);
  const [least, greatest] = [Number(words[0]), Number(words[1])];
  const margin = Math.floor(MARGIN * (greatest - least));
  if (!Number.isSafeInteger(least - margin) || !Number.isSafeInteger(greatest + margin)) return undefined;
  return { size: greatest - least + 1 + 2 * margin, least: least - margin };
}

/**
 * Maps rows to dense group ids. Where the keys have dictionaries, or are integers that lie close together, each
 * combination of them is hashed once, and looked up directly for as long as the dictionaries and ranges last.
 */
export class Grouper {
  readonly table: KeyTable;
  /** Whether the last batch was grouped by its runs, and so made no use of the earlier keys. */
  isAscending = false;
  readonly #known: Region;
  readonly #shortStrings: ShortStrings | undefined;
  #codings: readonly Coding[] | undefined;
  #idle = 0;
  /** The greatest key so far while they have all ascended, and otherwise undefined. */
  #lastKey: bigint | undefined;

  /** With `mayRepeat`, one key may get several ids. A single integer key then needs no hashing while it ascends. */
  constructor(account: Account, types: readonly DataType[], constantHash: boolean, mayRepeat = false) {
    this.table = new KeyTable(account, types, constantHash);
    this.#known = new Region(account);
    const only = types.length === 1 ? storageOf(types[0]!) : undefined;
    if (only === StorageType.Bytes) this.#shortStrings = new ShortStrings(account, this.table);
    if (mayRepeat && (only === StorageType.I32 || only === StorageType.I64)) this.#lastKey = -(2n ** 63n);
  }

  /** The u32 id of each row's group. `hashes` are those of the keys, if they are known. */
  group(arena: Arena, keys: readonly Column[], length: number, hashes: Address = 0): Address {
    if (hashes !== 0) return this.table.intern(arena, keys, length, hashes);
    const runs = this.#lastKey === undefined ? 0 : this.#groupRuns(arena, keys[0]!);
    this.isAscending = runs !== 0;
    if (this.isAscending) return runs;
    const codes =
      this.#combine(arena, keys, length) ||
      (this.#recode(arena, keys, length) ? this.#combine(arena, keys, length) : 0);
    if (codes === 0)
      return this.#shortStrings?.intern(arena, flatten(arena, keys[0]!)) ?? this.table.intern(arena, keys, length);
    const { kernels } = arena;
    const known = this.#known.address;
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
    this.#shortStrings?.free();
    this.#codings = undefined;
  }

  /** A new id for each run of equal keys, or 0 if they do not ascend or have few runs. */
  #groupRuns(arena: Arena, key: Column): Address {
    const { storage, values, length } = key;
    const [ids, rows] = [arena.allocate(4 * length), arena.allocate(4 * (length + 1))];
    const integers = arena.heap.view<BigInt64Array | Int32Array>(
      storage === StorageType.I32 ? Int32Array : BigInt64Array,
      values,
      length,
    );
    const goesOn = nullsOf(arena, key) === 0 && integers[0]! >= this.#lastKey!;
    const count = goesOn ? arena.kernels.numberRuns(storage, ids, rows, this.table.size, values, length) : 0;
    this.#lastKey = count === 0 ? undefined : BigInt(integers[length - 1]!);
    if (count < LEAST_RUNS) return 0;
    this.table.append(arena, [take(arena, key, { rows, count })], count);
    return ids;
  }

  /** One number for each row's combination of codes, or 0 if the codings do not cover this batch. */
  #combine(arena: Arena, keys: readonly Column[], length: number): Address {
    if (!this.#codings) return 0;
    const { kernels } = arena;
    let combined: Address = 0;
    for (const [index, coding] of this.#codings.entries()) {
      const { storage, values, dictionary } = keys[index]!;
      const validity = nullsOf(arena, keys[index]!);
      const codes = 'least' in coding ? arena.allocate(4 * length) : values;
      const covered =
        'least' in coding
          ? storage <= StorageType.I64 &&
            kernels.integerCodes(storage, codes, values, coding.least, coding.size, validity, length)
          : dictionary === coding.dictionary;
      if (!covered) return 0;
      if (combined === 0 && validity === 0) combined = codes;
      else {
        const target = arena.allocate(4 * length);
        kernels.combineCodes(target, combined, codes, validity, coding.size + 1, length);
        combined = target;
      }
    }
    return combined;
  }

  /** Finds codings for this batch, and forgets what was known under the old ones. */
  #recode(arena: Arena, keys: readonly Column[], length: number): boolean {
    this.#codings = undefined;
    if (this.#idle-- > 0 || keys.some(({ storage, dictionary }) => storage > StorageType.I64 && !dictionary))
      return false;
    const codings = keys.map((key) => codingOf(arena, key));
    const combinations = codings.reduce((product, coding) => product * ((coding?.size ?? Infinity) + 1), 1);
    const lasting = keys.some(({ dictionary }) => dictionary)
      ? 0
      : Math.min(WINDOW_COMBINATIONS.most, WINDOW_COMBINATIONS.perGroup * this.table.size);
    if (combinations > Math.max(COMBINATIONS.least, COMBINATIONS.perRow * length, lasting)) {
      this.#idle = IDLE_BATCHES;
      return false;
    }
    arena.kernels.fill(this.#known.renew(4 * combinations), 0xff, 4 * combinations);
    this.#codings = codings as Coding[];
    return true;
  }
}
