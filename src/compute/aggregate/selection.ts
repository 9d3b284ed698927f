import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, INT64 } from '../../types/data-type.js';
import { countBits, selectBits } from '../column/bitmap.js';
import { type Column, int32Column, makeColumn, withValidity } from '../column/column.js';
import { take, toStorage } from '../column/take.js';
import type { GroupIds } from './accumulator.js';
import { Collector } from './collector.js';
import { quantilesOf } from './quantiles.js';
import { listsOrNull } from './sorted-groups.js';

/** Floats as I64 that are in the same order, or the reverse. */
function recode(arena: Arena, { storage, length, values }: Column): Column {
  const back = storage === StorageType.I64;
  const target = arena.allocate(8 * length);
  arena.kernels.floatsAsIntegers(target, back, values, length);
  return makeColumn(back ? StorageType.F64 : StorageType.I64, length, 0, target);
}

/** Items that `QuantileValues` has collected, as values of their type. */
export function decodeValues(arena: Arena, items: Column, { kind }: DataType): Column {
  return kind === 'float' ? recode(arena, items) : items;
}

/** Collects the values that are not null, as I64 that are in their order. */
export class QuantileValues extends Collector {
  constructor(account: Account) {
    super(account, INT64);
  }

  override update(arena: Arena, groups: GroupIds, input: Column): void {
    let { ids, length } = groups;
    let values = withValidity(input, 0);
    if (countBits(arena, input.validity, length) < length) {
      const valid = selectBits(arena, input.validity, length);
      ids &&= take(arena, int32Column(ids, length), valid).values;
      values = take(arena, values, valid);
      length = valid.count;
    }
    const keys = values.storage === StorageType.F64 ? recode(arena, values) : toStorage(arena, values, StorageType.I64);
    super.update(arena, { ids, length, count: groups.count }, keys);
  }
}

/** A quantile of each list that `QuantileValues` has exported. It reorders their items. */
export function selectQuantiles(arena: Arena, lists: Column, fraction: number, type: DataType): Column {
  const { length, offsets } = lists;
  const items = lists.children[0]!;
  arena.kernels.placeQuantiles(items.values, offsets, fraction, length);
  return quantilesOf(arena, listsOrNull(arena, length, offsets, items), fraction, type, decodeValues);
}
