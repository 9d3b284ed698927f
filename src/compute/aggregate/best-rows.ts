import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import type { DataType } from '../../types/data-type.js';
import { BatchBuilder } from '../column/batch-builder.js';
import { type Batch, type Column, type Selection, stringBuffers } from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { take, takeBatch } from '../column/take.js';
import { type GroupIds, States } from './accumulator.js';

/** Replaced rows may fill this much of a pool, beyond the size of the live ones, before it is rebuilt. */
const POOL_SLACK = MIB / 16;

/**
 * The best row of each group so far, as `min` and `maxBy` keep it, with values of any types. Each new best row is
 * appended to a pool, and its position kept. A group that has none yet points at the pool's first row, of nulls.
 */
export class BestRows {
  readonly #types: readonly DataType[];
  readonly #positions: States;
  readonly #seen: States;
  readonly #pool: BatchBuilder;
  #liveBytes = 0;

  constructor(account: Account, types: readonly DataType[]) {
    this.#types = types;
    this.#positions = new States(account, 4);
    this.#seen = new States(account, 1);
    this.#pool = new BatchBuilder(account);
  }

  /**
   * Compares rows by a byte string, which the pool keeps as its first column. Rows where that is null are ignored, and
   * in a tie the earlier row stays.
   */
  updateByBytes(arena: Arena, groups: GroupIds, greatest: boolean, keys: Column, others: readonly Column[]): void {
    const [values, offsets, codes] = stringBuffers(keys);
    const pairs = (keys.dictionary?.length ?? Infinity) * groups.count;
    const met = pairs < groups.length ? arena.filled(pairs, 0) : 0;
    this.#update(arena, groups, [keys, ...others], (winners, positions, seen, { columns: [pool], length }) =>
      arena.kernels.chooseExtremeBytes(
        greatest,
        winners,
        positions,
        seen,
        pool!.values,
        pool!.offsets,
        length,
        groups.ids,
        values,
        offsets,
        codes,
        met,
        groups.count,
        keys.validity,
        groups.length,
      ),
    );
  }

  /** As `updateByBytes`, by an I64. */
  updateByInteger(arena: Arena, groups: GroupIds, greatest: boolean, keys: Column, others: readonly Column[]): void {
    this.#update(arena, groups, [keys, ...others], (winners, positions, seen, { columns: [pool], length }) =>
      arena.kernels.chooseExtremeRows(
        greatest,
        winners,
        positions,
        seen,
        pool!.values,
        length,
        groups.ids,
        keys.values,
        keys.validity,
        groups.length,
      ),
    );
  }

  /** One column of the best rows of `count` groups from `start` on. */
  export(arena: Arena, position: number, start: number, count: number): Column {
    return take(arena, this.#started(arena).columns[position]!, { rows: this.#positions.range(start, count), count });
  }

  free(): void {
    this.#positions.free();
    this.#seen.free();
    this.#pool.free();
    this.#liveBytes = 0;
  }

  /** `choose` lists the new best rows, points their groups at the pool's next positions, and counts them. */
  #update(
    arena: Arena,
    { length, count }: GroupIds,
    columns: readonly Column[],
    choose: (winners: Address, positions: Address, seen: Address, pool: Batch) => number,
  ): void {
    const rows = arena.allocate(4 * length);
    const winners: Selection = {
      rows,
      count: choose(rows, this.#positions.for(count), this.#seen.for(count), this.#started(arena)),
    };
    if (winners.count === 0) return;
    this.#pool.append(arena, takeBatch(arena, { length, columns }, winners));
    const displaced = this.#pool.length > count + 1;
    if (displaced && this.#pool.bytes > 2 * this.#liveBytes + POOL_SLACK) this.#compact(arena, count);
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
