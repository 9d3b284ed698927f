import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { countBits } from '../column/bitmap.js';
import { type Column, makeColumn } from '../column/column.js';
import { Accumulator, type GroupIds, States, validityOf } from './accumulator.js';

/** Whether each group has a value that is not null, as a bit. It seldom needs to look at the rows. */
export class Presence extends Accumulator {
  readonly #seen = this.own(new States(this.account, 1));
  #groupCount = 0;
  /** The first group that has no value. */
  #firstEmpty = 0;

  update(arena: Arena, groups: GroupIds, { validity }: Column): void {
    this.#mark(arena, groups, validity);
  }

  override merge(arena: Arena, groups: GroupIds, { values }: Column): void {
    this.#mark(arena, groups, values);
  }

  export(arena: Arena, start: number, count: number): Column {
    return makeColumn(StorageType.Bit, count, 0, validityOf(arena, this.#seen, start, count));
  }

  override free(): void {
    super.free();
    this.#groupCount = 0;
    this.#firstEmpty = 0;
  }

  #mark(arena: Arena, { ids, length, count }: GroupIds, validity: Address): void {
    const first = this.#firstEmpty;
    if (first === count || length === 0) return;
    const seen = this.#seen.for(count);
    // Every new group has a row in this batch.
    if (first === this.#groupCount && countBits(arena, validity, length) === length) {
      arena.kernels.fill(seen + first, 1, count - first);
      this.#firstEmpty = count;
    } else this.#firstEmpty = arena.kernels.markGroups(seen, first, count, ids, validity, length);
    this.#groupCount = count;
  }
}
