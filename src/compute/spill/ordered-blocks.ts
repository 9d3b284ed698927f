// Rows that stay in the heap are not cut into a block for each partition. They are kept in large blocks whose rows are
// ordered by partition, so any range of partitions is one slice of each block. The number of splits can then be chosen
// once the number of rows is known.

import type { Allocator } from '../../memory/allocator.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { Batch, Column } from '../column/column.js';
import { sliceBatch, takeBatch } from '../column/take.js';
import { pack, unpack } from './pack.js';

/** It is plain data, and whoever has it must release it. */
export interface OrderedBlock {
  readonly block: Address;
  readonly rows: number;
  readonly bytes: number;
  /** A block of u32: where each partition starts, and where the last ends. */
  readonly starts: Address;
  /** If the rows were left as they came, this lists them in order, and lies after `starts`. Otherwise it is 0. */
  readonly order: Address;
}

/** The partitions from `first` to before `end`. */
export interface PartitionRange {
  readonly first: number;
  readonly end: number;
}

/** Copies a batch into a block, given each row's partition among `count`. With `asTheyCame`, the rows are only listed. */
export function orderBlock(
  arena: Arena,
  batch: Batch,
  partitions: Column,
  count: number,
  asTheyCame: boolean,
): OrderedBlock {
  const { account, heap, kernels } = arena;
  const { length } = batch;
  const starts = account.allocate(4 * (count + 1 + (asTheyCame ? length : 0)));
  try {
    const rows = asTheyCame ? starts + 4 * (count + 1) : arena.allocate(4 * length);
    heap.setU32(starts, 0);
    kernels.orderByPartition(rows, starts + 4, partitions.values, count, length);
    const { block, size } = pack(arena, batch, account, asTheyCame ? {} : { selection: { rows, count: length } });
    return { block, rows: length, bytes: size, starts, order: asTheyCame ? rows : 0 };
  } catch (error) {
    account.allocator.release(starts);
    throw error;
  }
}

/** The rows of some partitions, if there are any. */
export function readRange(arena: Arena, ordered: OrderedBlock, { first, end }: PartitionRange): Batch | undefined {
  const { heap } = arena;
  const { block, rows, starts, order } = ordered;
  const start = heap.u32(starts + 4 * first);
  const count = heap.u32(starts + 4 * end) - start;
  if (count === 0) return undefined;
  const batch = unpack(heap, block);
  return order === 0 || count === rows
    ? sliceBatch(arena, batch, start, count)
    : takeBatch(arena, batch, { rows: order + 4 * start, count });
}

export function releaseBlocks(allocator: Allocator, blocks: readonly OrderedBlock[]): void {
  for (const { block, starts } of blocks) {
    allocator.release(block);
    allocator.release(starts);
  }
}
