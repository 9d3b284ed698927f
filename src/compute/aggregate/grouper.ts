import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { DataType } from '../../types/data-type.js';
import { countBits, selectBits } from '../column/bitmap.js';
import { type Column, storageOf } from '../column/column.js';
import { flatten, take } from '../column/take.js';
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
/** New codings are learnt from a sample of the rows, if that is a small `share`, so that few are looked up twice. */
const SAMPLE = { perCombination: 16, share: 1 / 4 };

/** How one key's values become small codes: by its dictionary, or by their place in a window of the integers. */
type Coding = { readonly size: number } & ({ readonly dictionary: Column } | { readonly least: number });

/** A column's validity, or 0 if it marks no row as null. */
function nullsOf(arena: Arena, { validity, length }: Column): Address {
  return countBits(arena, validity, length) === length ? 0 : validity;
}

function integersOf({ heap }: Arena, { storage, values, length }: Column): BigInt64Array | Int32Array {
  return heap.view<BigInt64Array | Int32Array>(
    storage === StorageType.I32 ? Int32Array : BigInt64Array,
    values,
    length,
  );
}

function codingOf(arena: Arena, key: Column): Coding | undefined {
  if (key.dictionary) return { size: key.dictionary.length, dictionary: key.dictionary };
  if (key.storage !== StorageType.I32 && key.storage !== StorageType.I64) return undefined;
  const nulls = nullsOf(arena, key);
  const valid = nulls === 0 ? key : take(arena, key, selectBits(arena, nulls, key.length));
  if (valid.length === 0) return { size: 1, least: 0 };
  const rows = arena.allocate(8);
  arena.kernels.findBounds(key.storage, rows, valid.values, 0, valid.length);
  const [least, greatest] = [0, 4].map((at) => Number(integersOf(arena, valid)[arena.heap.u32(rows + at)])) as [
    number,
    number,
  ];
  const margin = Math.floor(MARGIN * (greatest - least));
  if (!Number.isSafeInteger(least - margin) || !Number.isSafeInteger(greatest + margin)) return undefined;
  return { size: greatest - least + 1 + 2 * margin, least: least - margin };
}

/** The code of each row, or 0 if the coding does not cover them. A window gives nulls the code after its last. */
function codesOf(arena: Arena, key: Column, coding: Coding): Address {
  const { storage, values, dictionary, length } = key;
  if (!('least' in coding)) return dictionary === coding.dictionary ? values : 0;
  const codes = arena.allocate(4 * length);
  return arena.kernels.integerCodes(storage, codes, values, coding.least, coding.size, nullsOf(arena, key), length)
    ? codes
    : 0;
}

/** One number for each row, whose digits are its codes. */
function combine(
  arena: Arena,
  keys: readonly Column[],
  codings: readonly Coding[],
  digits: readonly Address[],
): Address {
  let combined: Address = 0;
  for (const [index, key] of keys.entries()) {
    const validity = key.dictionary ? nullsOf(arena, key) : 0;
    if (combined === 0 && validity === 0) combined = digits[index]!;
    else {
      const target = arena.allocate(4 * key.length);
      arena.kernels.combineCodes(target, combined, digits[index]!, validity, codings[index]!.size + 1, key.length);
      combined = target;
    }
  }
  return combined;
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
  #codings: readonly Coding[] = [];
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

  /** The u32 id of each row's group. */
  group(arena: Arena, keys: readonly Column[], length: number): Address {
    const runs = this.#lastKey === undefined ? 0 : this.#groupRuns(arena, keys[0]!);
    this.isAscending = runs !== 0;
    if (this.isAscending) return runs;
    const codes = this.#encode(arena, keys, length);
    if (codes === 0)
      return this.#shortStrings?.intern(arena, flatten(arena, keys[0]!)) ?? this.table.intern(arena, keys, length);
    const ids = arena.allocate(4 * length);
    if (this.#learn(arena, keys, codes, ids, length))
      arena.kernels.completeIds(ids, this.#known.address, codes, length);
    return ids;
  }

  free(): void {
    this.table.free();
    this.#known.free();
    this.#shortStrings?.free();
    this.#codings = [];
  }

  /** A new id for each run of equal keys, or 0 if they do not ascend or have few runs. */
  #groupRuns(arena: Arena, key: Column): Address {
    const { storage, values, length } = key;
    const [ids, rows] = [arena.allocate(4 * length), arena.allocate(4 * (length + 1))];
    const integers = integersOf(arena, key);
    const goesOn = nullsOf(arena, key) === 0 && integers[0]! >= this.#lastKey!;
    const count = goesOn ? arena.kernels.numberRuns(storage, ids, rows, this.table.size, values, length) : 0;
    this.#lastKey = count === 0 ? undefined : BigInt(integers[length - 1]!);
    if (count < LEAST_RUNS) return 0;
    this.table.append(arena, [take(arena, key, { rows, count })], count);
    return ids;
  }

  /** Looks up the ids of the first rows' codes, and makes the new codes known. Returns whether there were any. */
  #learn(arena: Arena, keys: readonly Column[], codes: Address, ids: Address, length: number): boolean {
    const { kernels } = arena;
    const known = this.#known.address;
    const rows = arena.allocate(4 * length);
    const count = kernels.lookUpCodes(ids, rows, known, codes, length);
    if (count === 0) return false;
    const unseen = keys.map((key) => take(arena, key, { rows, count }));
    const unseenCodes = arena.allocate(4 * count);
    kernels.take(4, unseenCodes, codes, rows, count);
    kernels.scatter(known, this.table.intern(arena, unseen, count), unseenCodes, count);
    return true;
  }

  /** One number for each row's combination of codes, or 0 if there would be too many. A coding lasts while it can. */
  #encode(arena: Arena, keys: readonly Column[], length: number): Address {
    const before = this.#codings;
    this.#codings = [];
    if (this.#idle-- > 0 || keys.some(({ storage, dictionary }) => storage > StorageType.I64 && !dictionary)) return 0;
    const digits = keys.map((key, index) => (before[index] ? codesOf(arena, key, before[index]) : 0));
    if (!digits.includes(0)) {
      this.#codings = before;
      return combine(arena, keys, before, digits);
    }
    const codings = keys.map((key, index) => (digits[index] === 0 ? codingOf(arena, key) : before[index]));
    const combinations = codings.reduce((product, coding) => product * ((coding?.size ?? Infinity) + 1), 1);
    const lasting = keys.some(({ dictionary }) => dictionary)
      ? 0
      : Math.min(WINDOW_COMBINATIONS.most, WINDOW_COMBINATIONS.perGroup * this.table.size);
    if (combinations > Math.max(COMBINATIONS.least, COMBINATIONS.perRow * length, lasting)) {
      this.#idle = IDLE_BATCHES;
      return 0;
    }
    this.#codings = codings as Coding[];
    arena.kernels.fill(this.#known.renew(4 * combinations), 0xff, 4 * combinations);
    const fresh = keys.map((key, index) => digits[index] || codesOf(arena, key, codings[index]!));
    const codes = combine(arena, keys, this.#codings, fresh);
    const sample = SAMPLE.perCombination * combinations;
    if (sample <= SAMPLE.share * length) this.#learn(arena, keys, codes, arena.allocate(4 * sample), sample);
    return codes;
  }
}
