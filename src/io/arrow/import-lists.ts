// Lists of every layout, and maps, which Arrow lays out as lists of entries.
import * as arrow from 'apache-arrow';
import { type Column, makeList, makeStruct } from '../../compute/column/column.js';
import { checkColumnBytes, takeBits } from '../../compute/column/take.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { childFields, type TypeOf } from '../../types/data-type.js';
import { copyOffsets, type ForeignRows, invalidValue, isNull } from './buffers.js';
import { checkType, mapMembers, type Visitor } from './members.js';

type ListType = TypeOf<'list' | 'map'>;

/** The items of a run of lists, those under null rows included. */
function itemsOf({ data, start, count }: ForeignRows): ForeignRows {
  const items = data.children[0];
  let [first, end] = [Number(data.valueOffsets?.[start]), Number(data.valueOffsets?.[start + count])];
  if (arrow.DataType.isFixedSizeList(data.type)) {
    // Arrow's builder leaves out the items of null lists at the end.
    while (count > 0 && isNull(data, start + count - 1)) count--;
    [first, end] = count === 0 ? [0, 0] : [start * data.type.listSize, (start + count) * data.type.listSize];
  }
  if (items && first >= 0 && end >= first && end <= items.length)
    return { data: items, start: first, count: end - first };
  throw invalidValue('The Arrow data is malformed: a list points outside its items.');
}

/** Visits the items of lists, or the keys and then the values of maps. */
function mapContents<Result>(lists: ForeignRows, items: ForeignRows, type: ListType, visit: Visitor<Result>): Result[] {
  const item = childFields(type)[0]!;
  checkType(items.data, lists.data.type.children[0]?.metadata, item.type);
  if (type.kind === 'list') return [visit(items, item)];
  if (items.data.nullCount > 0) throw invalidValue('The Arrow data is malformed: an entry of a map is null.');
  // A key and a value are known by their place, whatever they are called.
  const schema = childFields(item.type);
  const fields = (items.data.type as arrow.Struct).children
    .slice(0, schema.length)
    .map((field, index) => field.clone({ name: schema[index]!.name }));
  return mapMembers({ ...items, fields, noun: 'Field' }, schema, visit);
}

/** The bytes that a run of lists takes in the heap. */
export function measureLists(run: ForeignRows, type: ListType, measure: Visitor<number>): number {
  return mapContents(run, itemsOf(run), type, measure).reduce((sum, bytes) => sum + bytes, 4 * run.count);
}

/** Copies in lists or maps, with `copy` for what they contain. */
export function importLists(
  arena: Arena,
  run: ForeignRows,
  type: ListType,
  validity: Address,
  copy: Visitor<Column>,
): Column {
  const items = itemsOf(run);
  checkColumnBytes(items.count);
  const offsets = run.data.valueOffsets ? copyOffsets(arena, run) : evenOffsets(arena, run, items.count);
  let live = 0;
  if (validity !== 0) {
    const owners = { rows: arena.allocate(4 * items.count), count: items.count };
    arena.kernels.listOwners(owners.rows, offsets, run.count);
    live = takeBits(arena, validity, owners);
  }
  const contents = mapContents(run, { ...items, live }, type, copy);
  const child = type.kind === 'list' ? contents[0]! : makeStruct(items.count, 0, contents);
  return makeList(run.count, validity, offsets, child);
}

/** The offsets of lists of a fixed size, which are empty once the items have run out. */
function evenOffsets(arena: Arena, { data, count }: ForeignRows, items: number): Address {
  const { listSize } = data.type as arrow.FixedSizeList;
  const offsets = arena.allocate(4 * (count + 1));
  const whole = items / listSize || 0;
  arena.kernels.fixedOffsets(offsets, listSize, whole);
  arena.heap.view(Uint32Array, offsets, count + 1).fill(items, whole);
  return offsets;
}
