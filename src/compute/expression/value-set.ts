import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { isLong, type LongList, type StoredList } from '../../plan/literals/long-list.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { DataType } from '../../types/data-type.js';
import { both, either } from '../column/bitmap.js';
import { type Column, int32Column, makeColumn, storageOf } from '../column/column.js';
import { asConstant, CONSTANT_ROWS, type Datum } from '../column/operand.js';
import { columnOfScalars } from '../column/scalars.js';
import { slice } from '../column/take.js';
import { bitsByCode, compare, compareWithZero, smallDictionary } from '../elementwise/compare.js';
import { findKeys, KeyTable } from '../keys/key-table.js';
import { findInList, ListStore } from './stored-list.js';

/** Up to this many numbers or texts, comparing with each is quicker than hashing. */
const FEW = { numbers: 16, texts: 6 };

/** The list of an `isIn`. */
export interface ValueSet {
  readonly hasNull: boolean;
  /** A bit for each value that is listed. */
  find(arena: Arena, keys: Column): Address;
  free(): void;
}

export function valueSetOf(scratch: Arena, type: DataType, values: readonly Scalar[] | LongList): ValueSet {
  if (isLong(values)) return longSet(scratch.account, values);
  const storage = storageOf(type);
  const few = storage === StorageType.Bytes ? FEW.texts : FEW.numbers;
  const isComparable = storage !== StorageType.Bit && storage <= StorageType.Bytes && !values.includes(null);
  const isFew = isComparable && values.length > 0 && values.length <= few;
  return isFew ? new FewValues(scratch.account, type, values) : new ShortSet(scratch, type, values);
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
    const ids = findKeys(arena, this.#table.index, [keys], length);
    return compareWithZero(arena, 'gte', int32Column(ids, length), length).values;
  }
}

class FewValues extends Composite implements ValueSet {
  readonly hasNull = false;
  readonly #constants: readonly Datum[];

  constructor(account: Account, type: DataType, values: readonly Scalar[]) {
    super();
    const arena = this.own(new Arena(account));
    const rows = storageOf(type) === StorageType.Bytes ? 1 : CONSTANT_ROWS;
    try {
      const column = columnOfScalars(
        arena,
        type,
        values.flatMap((value) => new Array<Scalar>(rows).fill(value)),
      );
      this.#constants = values.map((_, index) => asConstant(slice(arena, column, rows * index, rows)));
    } catch (error) {
      this.free();
      throw error;
    }
  }

  find(arena: Arena, keys: Column): Address {
    const { length } = keys;
    let found = 0;
    for (const constant of this.#constants) {
      const equal = compare(arena, 'eq', keys, constant, length).values;
      found = found === 0 ? equal : either(arena, found, equal, length);
    }
    return found;
  }
}
