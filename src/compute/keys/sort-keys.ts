import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundSortKey } from '../../plan/bound/plan.js';
import { childFields, type DataType, isNested, type Slot } from '../../types/data-type.js';
import {
  type Column,
  makeColumn,
  offsetSpan,
  type Selection,
  storageOf,
  stringBuffers,
  widthOf,
  withValidity,
} from '../column/column.js';
import { partitionOrder } from '../column/partition-order.js';
import { checkColumnBytes, toStorage, trimList } from '../column/take.js';

/** One column's part of a sort key. */
export interface KeyPart extends Slot {
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** A part in which nulls come last. */
export function keyPart(type: DataType, nullable: boolean, descending = false): KeyPart {
  return { type, nullable, descending, nullsFirst: false };
}

export function keyPartOf({ expression: { type, nullable }, descending, nullsFirst }: BoundSortKey): KeyPart {
  return { type, nullable, descending, nullsFirst };
}

/**
 * A column of one fixed storage type whose values are equal, and ordered, as those of the given one are. Nested values
 * become byte strings: they compare part by part, with nulls last.
 */
export function comparable(arena: Arena, column: Column, type: DataType): Column {
  if (!isNested(type)) return toStorage(arena, column, storageOf(type));
  const { length, validity } = column;
  const parts = childFields(type).map((child) => keyPart(child.type, true));
  if (type.kind === 'struct') return withValidity(encodeSortKeys(arena, parts, column.children, length), validity);
  // The keys of a list's items lie end to end already.
  const list = trimList(arena, column);
  const items = encodeSortKeys(arena, parts, list.children, list.children[0]!.length);
  const offsets = arena.allocate(4 * (length + 1));
  arena.kernels.take(4, offsets, items.offsets, list.offsets, length + 1);
  return makeColumn(StorageType.Bytes, length, validity, items.values, offsets);
}

/** Whether a storage type's part of a key has only as many bytes as each value needs, and one more. */
export function isCompact(storage: StorageType): boolean {
  return storage === StorageType.I32 || storage === StorageType.I64;
}

/** The size of the kernel's description of a part. */
const PART = 32;

/** A byte string for each row that compares as the row sorts. `columns` holds the value of each key. */
export function encodeSortKeys(
  arena: Arena,
  keys: readonly KeyPart[],
  columns: readonly Column[],
  length: number,
): Column {
  const { heap, kernels } = arena;
  // The description of the parts lies after the offsets.
  const offsets = arena.allocate(4 * (length + 1) + PART * keys.length);
  const parts = offsets + 4 * (length + 1);
  const strings: Column[] = [];
  let size = 0;
  for (let index = 0; index < keys.length; index++) {
    const { type, nullable, nullsFirst, descending } = keys[index]!;
    const column = comparable(arena, columns[index]!, type);
    const { storage, validity } = column;
    const buffers = stringBuffers(column);
    heap
      .view(Uint32Array, parts + PART * index, PART / 4)
      .set([storage, Number(nullable), Number(nullsFirst), Number(descending), validity, ...buffers]);
    size += length * (1 + (storage === StorageType.Bytes ? 1 : widthOf(storage) || 1));
    if (storage !== StorageType.Bytes) continue;
    strings.push(column);
    size += column.dictionary ? kernels.sumLengths(buffers[1], buffers[2], 0, length) : offsetSpan(heap, column);
  }
  let bytes = arena.allocate(checkColumnBytes(size));
  if (!kernels.writeKeys(bytes, offsets, parts, keys.length, false, length)) {
    for (const column of strings) size += kernels.countEscapes(...stringBuffers(column), length);
    bytes = arena.allocate(checkColumnBytes(size));
    kernels.writeKeys(bytes, offsets, parts, keys.length, true, length);
  }
  return makeColumn(StorageType.Bytes, length, 0, bytes, offsets);
}

// The sizes of the sort kernel's structures.
const ENTRY = 12;
const TASK = 12;
export const SORT_BYTES_PER_ROW = 2 * ENTRY + 1;
const ROWS_PER_TASK = 32;
const MOST_BUCKETS = 2048;
/** About a millisecond of sorting. */
const ENTRIES_PER_STEP = 100_000;

/**
 * The rows in the order of their keys. Equal keys stay in their own order, or in that of the list of rows `initial`.
 * `pause` is awaited between steps.
 */
export async function sortRows(
  arena: Arena,
  keys: Column,
  pause: () => Promise<void> | undefined,
  initial: Address = 0,
): Promise<Selection> {
  const { kernels } = arena;
  const { values, offsets, length } = keys;
  const entries = arena.allocate(ENTRY * length);
  const spare = arena.allocate(ENTRY * length);
  const buckets = arena.allocate(4 * Math.min(MOST_BUCKETS, length));
  const tasks = arena.allocate(TASK * Math.ceil(length / ROWS_PER_TASK + 1));
  for (let left = kernels.startSort(entries, tasks, values, offsets, initial, length); left > 0; await pause()) {
    left = kernels.continueSort(entries, spare, buckets, tasks, left, values, offsets, ENTRIES_PER_STEP);
  }
  kernels.finishSort(spare, entries, length);
  return { rows: spare, count: length };
}

/** The rows in the order of their ordinals, given that those of each split are in order. */
export function inputOrder(arena: Arena, { values, length }: Column): Address {
  const splits = arena.allocate(4 * length);
  const count = arena.kernels.splitsOfOrdinals(splits, values, length);
  return partitionOrder(arena, { values: splits, length }, count).rows;
}
