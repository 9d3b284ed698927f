import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Region } from '../../memory/region.js';
import type { DataType } from '../../types/data-type.js';
import { selectRange } from '../column/bitmap.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, holdColumn, makeColumn, makeList, storageOf, widthOf } from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { slice, take, trimList } from '../column/take.js';
import { Accumulator, type GroupIds } from './accumulator.js';

/**
 * Keeps all the values that it is given, and exports them as a list for each group. They are only appended, each with
 * its group, until the first export brings them together. After that it takes no more, until it is freed.
 */
export class Collector extends Accumulator {
  readonly #type: DataType;
  readonly #values: ColumnBuilder;
  readonly #ids = this.own(new Region(this.account));
  readonly #ordered = this.own(new Arena(this.account));
  #groupCount = 1;
  #lists: Column | undefined;

  constructor(account: Account, type: DataType) {
    super(account);
    this.#type = type;
    this.#values = this.own(new ColumnBuilder(account, storageOf(type)));
  }

  update(arena: Arena, { ids, length, count }: GroupIds, input: Column): void {
    if (ids !== 0) arena.kernels.copy(this.#roomForIds(length), ids, 4 * length);
    this.#append(arena, count, input);
  }

  override merge(arena: Arena, { ids, length, count }: GroupIds, lists: Column): void {
    const items = trimList(arena, lists).children[0]!;
    if (ids !== 0) arena.kernels.groupsOfItems(this.#roomForIds(items.length), ids, lists.offsets, length);
    this.#append(arena, count, items);
  }

  /** The lists of all groups. To read them counts as an export. */
  get lists(): Column {
    this.#lists ??= this.#orderByGroup();
    return this.#lists;
  }

  export(arena: Arena, start: number, count: number): Column {
    return slice(arena, this.lists, start, count);
  }

  override free(): void {
    super.free();
    this.#groupCount = 1;
    this.#lists = undefined;
  }

  #roomForIds(count: number): number {
    const used = 4 * this.#values.length;
    return this.#ids.grow(used + 4 * count, used) + used;
  }

  #append(arena: Arena, groupCount: number, values: Column): void {
    if (values.length > 0) this.#values.append(arena, values);
    this.#groupCount = groupCount;
  }

  #orderByGroup(): Column {
    const arena = this.#ordered;
    const groupCount = this.#groupCount;
    const { column } = this.#values;
    const { storage, length } = column;
    const offsets = arena.filled(4 * (groupCount + 1), 0);
    let items: Column;
    if (length === 0) items = nullColumn(arena, this.#type, 0);
    else if (groupCount === 1) {
      arena.heap.setU32(offsets + 4, length);
      items = holdColumn(arena, column);
    } else {
      const isPlain = column.validity === 0 && (storage === StorageType.I32 || storage === StorageType.I64);
      const [width, source] = isPlain ? [widthOf(storage), column.values] : [4, selectRange(arena, 0, length).rows];
      const target = arena.allocate(width * length);
      arena.kernels.orderByGroup(width, target, offsets, groupCount, this.#ids.address, source, length);
      items = isPlain ? makeColumn(storage, length, 0, target) : take(arena, column, { rows: target, count: length });
    }
    this.#values.free();
    this.#ids.free();
    return makeList(groupCount, 0, offsets, items);
  }
}
