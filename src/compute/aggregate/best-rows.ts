import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import type { DataType } from '../../types/data-type.js';
import { BatchBuilder } from '../column/batch-builder.js';
import {
  type Batch,
  type Column,
  makeColumn,
  type Selection,
  storageOf,
  stringBuffers,
  widthOf,
} from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { take, takeBatch, takeForAppend } from '../column/take.js';
import { type GroupIds, States, validityOf } from './accumulator.js';

/** Replaced rows may fill this much of a pool, beyond the size of the live ones, before it is rebuilt. */
const POOL_SLACK = MIB / 16;

/**
 * The best row of each group so far, as `min` and `maxBy` keep it, with values of any types. Each new best row is
 * appended to a pool, and its position kept. A group that has none yet points at the pool's first row, of nulls. Integers
 * that rows are compared by are kept by group instead.
 */
export class BestRows {
  readonly #types: readonly DataType[];
  readonly #greatest: boolean;
  readonly #positions: States;
  readonly #seen: States;
  readonly #pool: BatchBuilder;
  readonly #integers: { readonly storage: StorageType; readonly states: States } | undefined;
  #liveBytes = 0;

  constructor(account: Account, types: readonly DataType[], greatest: boolean) {
    const storage = storageOf(types[0]!);
    if (storage !== StorageType.Bytes) this.#integers = { storage, states: new States(account, widthOf(storage)) };
    this.#types = this.#integers ? types.slice(1) : types;
    this.#greatest = greatest;
    this.#positions = new States(account, 4);
    this.#seen = new States(account, 1);
    this.#pool = new BatchBuilder(account);
  }

  /**
   * Compares rows by their first column, which holds byte strings, I64 or I128. Rows where that is null are ignored, and in a
   * tie of byte strings the earlier row stays.
   */
  update(arena: Arena, groups: GroupIds, columns: readonly Column[]): void {
    const { length, count } = groups;
    const rows = arena.allocate(4 * length);
    const winners: Selection = { rows, count: this.#choose(arena, rows, groups, columns[0]!) };
    if (winners.count === 0) return;
    const pooled = (this.#integers ? columns.slice(1) : columns).map((column) => takeForAppend(arena, column, winners));
    this.#pool.append(arena, { length: winners.count, columns: pooled });
    const displaced = this.#pool.length > count + 1;
    if (displaced && this.#pool.bytes > 2 * this.#liveBytes + POOL_SLACK) this.#compact(arena, count);
  }

  /** One column of the best rows of `count` groups from `start` on. */
  export(arena: Arena, position: number, start: number, count: number): Column {
    const integers = this.#integers;
    if (integers && position === 0)
      return makeColumn(
        integers.storage,
        count,
        validityOf(arena, this.#seen, start, count),
        integers.states.range(start, count),
      );
    const pooled = this.#started(arena).columns[integers ? position - 1 : position]!;
    return take(arena, pooled, { rows: this.#positions.range(start, count), count });
  }

  free(): void {
    this.#positions.free();
    this.#seen.free();
    this.#integers?.states.free();
    this.#pool.free();
    this.#liveBytes = 0;
  }

  /** Lists the new best rows in `winners`, points their groups at the pool's next positions, and counts them. */
  #choose(arena: Arena, winners: Address, { ids, length, count }: GroupIds, keys: Column): number {
    const { kernels } = arena;
    const state = [this.#greatest, winners, this.#positions.for(count), this.#seen.for(count)] as const;
    const pool = this.#started(arena).columns[0]!;
    if (this.#integers) {
      const states = this.#integers.states.for(count);
      return kernels.chooseExtremeRows(
        keys.storage,
        ...state,
        states,
        pool.length,
        ids,
        keys.values,
        keys.validity,
        length,
      );
    }
    const pairs = (keys.dictionary?.length ?? Infinity) * count;
    const met = pairs < length ? arena.filled(pairs, 0) : 0;
    const input = [ids, ...stringBuffers(keys), met, count, keys.validity, length] as const;
    return kernels.chooseExtremeBytes(...state, pool.values, pool.offsets, pool.length, ...input);
  }

  #started(arena: Arena): Batch {
    if (this.#pool.length === 0)
      this.#pool.append(arena, { length: 1, columns: this.#types.map((type) => nullColumn(arena, type, 1)) });
    return this.#pool.batch;
  }

  #compact(arena: Arena, count: number): void {
    const positions = this.#positions.for(count);
    const live = takeBatch(arena, this.#pool.batch, { rows: positions, count });
    this.#pool.free();
    this.#started(arena);
    this.#pool.append(arena, live);
    arena.kernels.sequence(positions, 1, count);
    this.#liveBytes = this.#pool.bytes;
  }
}
