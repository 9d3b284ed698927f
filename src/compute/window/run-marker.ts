import { BitOp } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import type { DataType } from '../../types/data-type.js';
import { BatchBuilder } from '../column/batch-builder.js';
import { both, combineBits, countBits, either, filledBits, selectBits } from '../column/bitmap.js';
import { bitmapBytes, type Column } from '../column/column.js';
import { slice, sliceBatch } from '../column/take.js';
import { compare } from '../elementwise/compare.js';
import { comparable } from '../keys/sort-keys.js';

/** The rows in which two columns differ. Null is a value like any other. */
function differences(arena: Arena, left: Column, right: Column, length: number): Address {
  const { values, validity } = compare(arena, 'neq', left, right, length);
  if (validity === 0) return values;
  const oneIsNull = combineBits(arena, BitOp.Xor, left.validity, right.validity, length);
  return either(arena, both(arena, values, validity, length), oneIsNull, length);
}

/** Marks the rows of a stream whose keys differ from those of the row before. */
export class RunMarker extends Composite {
  readonly #types: readonly DataType[];
  readonly #lastRow: BatchBuilder;

  constructor(account: Account, types: readonly DataType[]) {
    super();
    this.#types = types;
    this.#lastRow = this.own(new BatchBuilder(account));
  }

  mark(arena: Arena, keys: readonly Column[], length: number): Address {
    const columns = keys.map((key, index) => comparable(arena, key, this.#types[index]!));
    const pairs = length - 1;
    let changes = filledBits(arena, length, false);
    let continues = this.#lastRow.length > 0;
    for (const [index, column] of columns.entries()) {
      const [earlier, later] = [slice(arena, column, 0, pairs), slice(arena, column, 1, pairs)];
      if (pairs > 0) changes = either(arena, changes, differences(arena, earlier, later, pairs), pairs);
      const last = this.#lastRow.batch.columns[index]!;
      continues &&= countBits(arena, differences(arena, last, slice(arena, column, 0, 1), 1), 1) === 0;
    }
    this.#lastRow.clear();
    this.#lastRow.append(arena, sliceBatch(arena, { length, columns }, pairs, 1));
    const marks = arena.filled(bitmapBytes(length), continues ? 0 : 1);
    arena.kernels.copyBits(marks, 1, changes, 0, pairs);
    return marks;
  }

  /** The rows that `mark` marks. */
  starts(arena: Arena, keys: readonly Column[], length: number): number[] {
    const { rows, count } = selectBits(arena, this.mark(arena, keys, length), length);
    return [...arena.heap.view(Uint32Array, rows, count)];
  }
}
