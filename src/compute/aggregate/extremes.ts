import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { BINARY, type DataType, isNested } from '../../types/data-type.js';
import { both, invert } from '../column/bitmap.js';
import { type Column, makeColumn, stringBuffers, widthOf, withValidity } from '../column/column.js';
import { slice, toStorage } from '../column/take.js';
import { comparable } from '../keys/sort-keys.js';
import { Accumulator, type GroupIds, States } from './accumulator.js';
import { BestRows } from './best-rows.js';
import { Presence } from './presence.js';

/** The least or greatest fixed-width value of each group. */
export class Extreme extends Accumulator {
  readonly #storage: StorageType;
  readonly #greatest: boolean;
  readonly #states: States;
  readonly #presence = this.own(new Presence(this.account));

  constructor(account: Account, storage: StorageType, greatest: boolean) {
    super(account);
    this.#storage = storage;
    this.#greatest = greatest;
    this.#states = this.own(new States(account, widthOf(storage)));
  }

  update(arena: Arena, groups: GroupIds, input: Column): void {
    const { ids, length, count } = groups;
    const { storage, values, validity } = toStorage(arena, input, this.#storage);
    this.#presence.update(arena, groups, input);
    arena.kernels.keepExtremes(storage, this.#greatest, this.#states.for(count), ids, values, validity, length);
  }

  export(arena: Arena, start: number, count: number): Column {
    const storage = this.#storage;
    const values = arena.allocate(count * widthOf(storage));
    arena.kernels.readExtremes(storage, this.#greatest, values, this.#states.range(start, count), count);
    return makeColumn(storage, count, this.#presence.export(arena, start, count).values, values);
  }
}

/** Whether any of a group's booleans is true, or with `every` all. One row can decide that, and only such rows are read. */
export class BooleanExtreme extends Accumulator {
  readonly #every: boolean;
  readonly #presence = this.own(new Presence(this.account));
  readonly #decided = this.own(new Presence(this.account));

  constructor(account: Account, every: boolean) {
    super(account);
    this.#every = every;
  }

  update(arena: Arena, groups: GroupIds, input: Column): void {
    const { values, validity, length } = input;
    const deciding = both(arena, this.#every ? invert(arena, values, length) : values, validity, length);
    this.#presence.update(arena, groups, input);
    this.#decided.update(arena, groups, withValidity(input, deciding));
  }

  export(arena: Arena, start: number, count: number): Column {
    const decided = this.#decided.export(arena, start, count).values;
    const validity = this.#presence.export(arena, start, count).values;
    return makeColumn(StorageType.Bit, count, validity, this.#every ? invert(arena, decided, count) : decided);
  }
}

/** The least or greatest byte string or nested value of each group. */
export class BytesExtreme extends Accumulator {
  readonly #type: DataType;
  /** Nested values are compared as byte strings, and so are kept beside those. */
  readonly #nested: boolean;
  readonly #greatest: boolean;
  readonly #best: BestRows;

  constructor(account: Account, type: DataType, greatest: boolean) {
    super(account);
    this.#type = type;
    this.#greatest = greatest;
    this.#nested = isNested(type);
    this.#best = this.own(new BestRows(account, this.#nested ? [BINARY, type] : [type], greatest));
  }

  update(arena: Arena, groups: GroupIds, input: Column): void {
    const keys = comparable(arena, input, this.#type);
    const columns = this.#nested ? [keys, input] : [keys];
    const { ids, length } = groups;
    // The pool compares each entry of a small dictionary only once.
    if (ids !== 0 || (keys.dictionary?.length ?? Infinity) < length) this.#best.update(arena, groups, columns);
    else {
      const row = arena.kernels.findExtremeString(this.#greatest, ...stringBuffers(keys), keys.validity, length);
      this.#best.update(
        arena,
        { ...groups, length: 1 },
        columns.map((column) => slice(arena, column, row, 1)),
      );
    }
  }

  export(arena: Arena, start: number, count: number): Column {
    return this.#best.export(arena, this.#nested ? 1 : 0, start, count);
  }
}
