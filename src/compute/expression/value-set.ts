import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { isLong, type LongList, type StoredList } from '../../plan/literals/long-list.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { DataType } from '../../types/data-type.js';
import { both, either, filledBits } from '../column/bitmap.js';
import { type Column, int32Column, makeColumn } from '../column/column.js';
import { asConstant, CONSTANT_ROWS } from '../column/operand.js';
import { columnOfScalars } from '../column/scalars.js';
import { take } from '../column/take.js';
import { bitsByCode, compare, compareWithZero, smallDictionary } from '../elementwise/compare.js';
import { findKeys, KeyTable } from '../keys/key-table.js';
import { findInList, ListStore } from './stored-list.js';

/** Up to this many numbers, comparing with each is quicker than hashing. */
const FEW_NUMBERS = 16;

/** The list of an `isIn`. */
export interface ValueSet {
  readonly hasNull: boolean;
  /** A bit for each value that is listed. */
  find(arena: Arena, keys: Column): Address;
  free(): void;
}

export function valueSetOf(scratch: Arena, type: DataType, values: readonly Scalar[] | LongList): ValueSet {
  return isLong(values) ? longSet(scratch.account, values) : new ShortSet(scratch, type, values);
}

/** As in SQL, a value that is not listed gives null if null is listed. */
export function isListed(arena: Arena, set: ValueSet, column: Column): Column {
  const { length } = column;
  const entries = smallDictionary(column);
  const listed = set.find(arena, entries ?? column);
  const found = entries ? bitsByCode(arena, listed, column) : listed;
  return makeColumn(StorageType.Bit, length, both(arena, column.validity, set.hasNull ? found : 0, length), found);
}

/** Partitions are pruned before the run has stored its lists, and then the set stores its own. */
function longSet(account: Account, list: LongList): ValueSet {
  let own: ListStore | undefined;
  let { stored } = list;
  function fill(): StoredList {
    own?.free();
    own = new ListStore(account, list);
    const steps = own.fill();
    for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
  }
  return {
    hasNull: list.hasNull,
    find(arena, keys) {
      stored ??= fill();
      return findInList(arena, stored, keys, list.type);
    },
    free: () => own?.free(),
  };
}

class ShortSet extends Composite implements ValueSet {
  readonly hasNull: boolean;
  readonly #table: KeyTable;

  constructor(scratch: Arena, type: DataType, values: readonly Scalar[]) {
    super();
    this.#table = this.own(new KeyTable(scratch.account, [type]));
    this.hasNull = values.includes(null);
    try {
      this.#table.intern(scratch, [columnOfScalars(scratch, type, values)], values.length);
    } catch (error) {
      this.free();
      throw error;
    }
  }

  find(arena: Arena, keys: Column): Address {
    const { length } = keys;
    const { index } = this.#table;
    const values = index.keys[0]!;
    if (
      keys.storage === StorageType.Bit ||
      keys.storage >= StorageType.Bytes ||
      this.hasNull ||
      index.size > FEW_NUMBERS
    ) {
      return compareWithZero(arena, 'gte', int32Column(findKeys(arena, index, [keys], length), length), length).values;
    }
    let found = filledBits(arena, length, false);
    for (let row = 0; row < index.size; row++) {
      const rows = arena.words(new Array(CONSTANT_ROWS).fill(row));
      const value = asConstant(take(arena, values, { rows, count: CONSTANT_ROWS }));
      found = either(arena, found, compare(arena, 'eq', keys, value, length).values, length);
    }
    return found;
  }
}
