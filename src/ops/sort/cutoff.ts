import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { both, either, invert } from '../../compute/column/bitmap.js';
import { type Batch, type Column, storageOf, withValidity } from '../../compute/column/column.js';
import { asConstant, CONSTANT_ROWS } from '../../compute/column/operand.js';
import { bitAt } from '../../compute/column/scalars.js';
import { take } from '../../compute/column/take.js';
import { compare } from '../../compute/elementwise/compare.js';
import type { KeyPart } from '../../compute/keys/sort-keys.js';
import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { isNested } from '../../types/data-type.js';

/**
 * The last wanted row so far of a sort with a limit. Rows beyond it can be dropped as they arrive. Its tests give a bit
 * for each row that may be wanted, or 0 if all may.
 */
export class Cutoff extends Composite {
  /** Whether the values of the first key can be compared as they are, which spares most rows their encoding. */
  readonly comparesValues: boolean;
  readonly #first: KeyPart;
  readonly #key: BatchBuilder;
  readonly #value: BatchBuilder;

  constructor(account: Account, first: KeyPart) {
    super();
    this.comparesValues = !isNested(first.type) && storageOf(first.type) !== StorageType.Bit;
    this.#first = first;
    this.#key = this.own(new BatchBuilder(account));
    this.#value = this.own(new BatchBuilder(account));
  }

  /** Moves it to a row, given the encoded keys, and the values of the first key if it compares those. */
  set(arena: Arena, keys: Column, values: Column | undefined, row: number): void {
    const rows = arena.words(Array<number>(CONSTANT_ROWS).fill(row));
    const repeated = (column: Column): Batch => {
      const length = column.storage === StorageType.Bytes ? 1 : CONSTANT_ROWS;
      return { length, columns: [take(arena, column, { rows, count: length })] };
    };
    this.#key.clear();
    this.#key.append(arena, repeated(keys));
    this.#value.clear();
    if (values) this.#value.append(arena, repeated(values));
  }

  /** Tests rows by the values of their first key. */
  testValues(arena: Arena, values: Column): Address {
    const [last] = this.#value.batch.columns;
    if (!last) return 0;
    const { descending, nullsFirst } = this.#first;
    const { length, validity } = values;
    if (last.validity !== 0 && !bitAt(arena.heap, last.validity, 0))
      return nullsFirst ? invert(arena, validity, length) : 0;
    const bits = compare(arena, descending ? 'gte' : 'lte', values, asConstant(withValidity(last, 0)), length).values;
    return nullsFirst
      ? either(arena, bits, invert(arena, validity, length), length)
      : both(arena, bits, validity, length);
  }

  /** Tests rows by their encoded keys. */
  testKeys(arena: Arena, keys: Column): Address {
    const [last] = this.#key.batch.columns;
    return last ? compare(arena, 'lt', keys, asConstant(last), keys.length).values : 0;
  }
}
