import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { bitmapBytes, type Column } from '../column/column.js';

/** The group of each of `length` rows, as u32 ids below `count`. Without keys, `ids` is 0 and means group 0. */
export interface GroupIds {
  readonly ids: Address;
  readonly length: number;
  readonly count: number;
}

/**
 * One running value for each group. State leaves and comes back as a plain column, so the same steps serve threads,
 * which hand their states over to be merged, and anything else that can carry a batch.
 */
export abstract class Accumulator extends Composite {
  protected readonly account: Account;

  constructor(account: Account) {
    super();
    this.account = account;
  }

  abstract update(arena: Arena, groups: GroupIds, input: Column): void;

  /** The states of `count` groups from `start` on. */
  abstract export(arena: Arena, start: number, count: number): Column;

  /** Exported states in a narrower storage type, if there is one that holds them and that `merge` takes. */
  narrow(_: Arena, states: Column): Column {
    return states;
  }

  /** By default, states are merged as if they were input. */
  merge(arena: Arena, groups: GroupIds, states: Column): void {
    this.update(arena, groups, states);
  }
}

/** A bit for each of some groups whose byte in `seen` is set. */
export function validityOf(arena: Arena, seen: States, start: number, count: number): Address {
  const validity = arena.allocate(bitmapBytes(count));
  arena.kernels.bytesToBits(validity, seen.range(start, count), count);
  return validity;
}

/** `width` bytes for each group, zero at first. */
export class States {
  readonly #account: Account;
  readonly #region: Region;
  readonly #width: number;
  #count = 0;

  constructor(account: Account, width: number) {
    this.#account = account;
    this.#region = new Region(account);
    this.#width = width;
  }

  /** The address of the first state, once there are `count`. */
  for(count: number): Address {
    if (count > this.#count) {
      const used = this.#count * this.#width;
      const address = this.#region.grow(count * this.#width, used);
      this.#account.heap.kernels.fill(address + used, 0, count * this.#width - used);
      this.#count = count;
    }
    return this.#region.address;
  }

  /** The address of the state at `start`, with `count` from there on. */
  range(start: number, count: number): Address {
    return this.for(start + count) + start * this.#width;
  }

  free(): void {
    this.#region.free();
    this.#count = 0;
  }
}
