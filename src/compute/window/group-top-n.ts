import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import type { TopRows } from '../../plan/bound/window.js';
import { States } from '../aggregate/accumulator.js';
import { Grouper } from '../aggregate/grouper.js';
import { bitmapBytes, type Column, int32Column, storageOf, widthOf } from '../column/column.js';
import type { Context } from '../context.js';
import type { EvalContext } from '../expression/eval-context.js';
import { encodeSortKeys, isCompact, keyPartOf } from '../keys/sort-keys.js';

/** What comes before a heap's entries. */
const HEADER = 8;
/** How much of a text or nested key is remembered. Keys that are alike for longer are told apart by the sort. */
const PREFIX_BYTES = 40;
/** Likewise for an integer. Only those past 2^56 have more. */
const INTEGER_BYTES = 8;

/** The group and the sort key of each of some rows. */
export type GroupsAndKeys = readonly [groups: Column, keys: Column];

/**
 * The first few sort keys of each group so far, which tell the rows that cannot be among its first.
 * `free` forgets all groups, after which it can still be used.
 */
export class GroupTopN extends Composite {
  readonly #plan: TopRows;
  readonly #grouper: Grouper;
  readonly #account: Account;
  readonly #heaps: States;
  readonly #width: number;

  constructor({ account, constantHash }: Context, plan: TopRows) {
    super();
    this.#plan = plan;
    this.#account = account.fork();
    const types = plan.partitionBy.map(({ type }) => type);
    this.#grouper = this.own(new Grouper(this.#account, types, constantHash));
    const bytes = plan.orderBy.reduce((sum, { expression: { type, nullable } }) => {
      const storage = storageOf(type);
      if (isCompact(storage)) return sum + Math.min(1 + widthOf(storage), INTEGER_BYTES);
      return sum + Number(nullable) + (storage >= StorageType.Bytes ? PREFIX_BYTES : widthOf(storage) || 1);
    }, 0);
    this.#width = 8 * Math.ceil(bytes / 8);
    this.#heaps = this.own(new States(account, HEADER + plan.count * this.#width));
  }

  /** The memory that it takes once the rows that it has located are inserted. */
  get bytes(): number {
    return this.#account.regionBytes + this.#groupCount * (HEADER + this.#plan.count * this.#width);
  }

  get #groupCount(): number {
    return Math.max(1, this.#grouper.table.size);
  }

  locate(arena: Arena, evaluation: EvalContext, length: number): GroupsAndKeys {
    const { partitionBy, orderBy } = this.#plan;
    const keys = partitionBy.map((key) => evaluation.evaluate(key));
    const groups = keys.length > 0 ? this.#grouper.group(arena, keys, length) : arena.filled(4 * length, 0);
    const values = orderBy.map(({ expression }) => evaluation.evaluate(expression));
    return [int32Column(groups, length), encodeSortKeys(arena, orderBy.map(keyPartOf), values, length)];
  }

  /** Inserts the keys of some rows, and marks those that were among the first of their groups when they came. */
  insert(arena: Arena, [groups, { values, offsets, length }]: GroupsAndKeys): Address {
    const bits = arena.allocate(bitmapBytes(length));
    const heaps = this.#layout(this.#groupCount);
    arena.kernels.offerKeys(bits, ...heaps, this.#plan.distinct, groups.values, values, offsets, length);
    return bits;
  }

  /** Of rows that have been inserted, marks those that are still among the first. */
  markTop(arena: Arena, [groups, { values, offsets, length }]: GroupsAndKeys): Address {
    const bits = arena.allocate(bitmapBytes(length));
    arena.kernels.markLeadingKeys(bits, ...this.#layout(0), groups.values, values, offsets, length);
    return bits;
  }

  /** The heaps, once there are at least `groups`. */
  #layout(groups: number): [heaps: Address, most: number, width: number] {
    return [this.#heaps.for(groups), this.#plan.count, this.#width];
  }
}
