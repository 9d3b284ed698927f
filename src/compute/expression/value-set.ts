import { Lane } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Scalar } from '../../plan/bound.js';
import type { DataType } from '../../plan/types.js';
import { both } from '../bitmap.js';
import { type Column, makeColumn } from '../column.js';
import { findKeys, KeyTable } from '../key-table.js';
import { columnOfScalars } from '../scalars.js';
import { codesOf, takeBits } from '../take.js';
import { compareWithZero, smallDictionary } from './compare.js';

/** The list of an `isIn`. */
export class ValueSet {
  readonly #table: KeyTable;
  readonly #hasNull: boolean;

  constructor(scratch: Arena, type: DataType, values: readonly Scalar[]) {
    this.#table = new KeyTable(scratch.account, [type]);
    this.#hasNull = values.includes(null);
    try {
      this.#table.intern(scratch, [columnOfScalars(scratch, type, values)], values.length);
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** As in SQL, a value that is not listed gives null if null is listed. */
  has(arena: Arena, column: Column): Column {
    const { length } = column;
    const entries = smallDictionary(column);
    const keys = entries ?? column;
    const ids = makeColumn(Lane.I32, keys.length, 0, findKeys(arena, this.#table.index, [keys], keys.length));
    const listed = compareWithZero(arena, 'gte', ids, keys.length).values;
    const found = entries ? takeBits(arena, listed, codesOf(column)) : listed;
    return makeColumn(Lane.Bit, length, both(arena, column.validity, this.#hasNull ? found : 0, length), found);
  }

  free(): void {
    this.#table.free();
  }
}
