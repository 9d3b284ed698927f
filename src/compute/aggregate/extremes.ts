import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { BINARY, type DataType, isNested } from '../../types/data-type.js';
import { bitmapBytes, type Column, makeColumn, widthOf } from '../column/column.js';
import { toStorage } from '../column/take.js';
import { compareWithZero } from '../elementwise/compare.js';
import { comparable } from '../keys/sort-keys.js';
import { Accumulator, type GroupIds, States } from './accumulator.js';
import { BestRows } from './best-rows.js';

/** The least or greatest fixed-width value of each group. */
export class Extreme extends Accumulator {
  readonly #storage: StorageType;
  readonly #stateStorage: StorageType;
  readonly #greatest: boolean;
  readonly #states: States;
  readonly #seen = this.own(new States(this.account, 1));

  constructor(account: Account, storage: StorageType, greatest: boolean) {
    super(account);
    this.#storage = storage;
    this.#stateStorage = Math.max(storage, StorageType.I32);
    this.#greatest = greatest;
    this.#states = this.own(new States(account, widthOf(this.#stateStorage)));
  }

  update(arena: Arena, { ids, length, count }: GroupIds, input: Column): void {
    const { storage, values, validity } = toStorage(arena, input, this.#stateStorage);
    const [states, seen] = [this.#states.for(count), this.#seen.for(count)];
    arena.kernels.keepExtremes(storage, this.#greatest, states, seen, ids, values, validity, length);
  }

  export(arena: Arena, start: number, count: number): Column {
    const validity = arena.allocate(bitmapBytes(count));
    arena.kernels.bytesToBits(validity, this.#seen.range(start, count), count);
    const states = makeColumn(this.#stateStorage, count, validity, this.#states.range(start, count));
    return this.#storage === StorageType.Bit ? compareWithZero(arena, 'neq', states, count) : states;
  }
}

/** The least or greatest byte string or nested value of each group. */
export class BytesExtreme extends Accumulator {
  readonly #type: DataType;
  /** Nested values are compared as byte strings, and so are kept beside those. */
  readonly #nested: boolean;
  readonly #best: BestRows;

  constructor(account: Account, type: DataType, greatest: boolean) {
    super(account);
    this.#type = type;
    this.#nested = isNested(type);
    this.#best = this.own(new BestRows(account, this.#nested ? [BINARY, type] : [type], greatest));
  }

  update(arena: Arena, groups: GroupIds, input: Column): void {
    const keys = comparable(arena, input, this.#type);
    this.#best.update(arena, groups, this.#nested ? [keys, input] : [keys]);
  }

  export(arena: Arena, start: number, count: number): Column {
    return this.#best.export(arena, this.#nested ? 1 : 0, start, count);
  }
}
