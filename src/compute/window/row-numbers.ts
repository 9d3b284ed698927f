import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import { type Column, makeColumn } from '../column/column.js';

/** The address of some i64 row numbers, which count from the first row of a window's whole input. */
export type RowNumbers = Address;

export function rowAt(heap: Heap, rows: RowNumbers, index: number): number {
  return heap.u32(rows + 8 * index) + 2 ** 32 * (heap.u32(rows + 8 * index + 4) | 0);
}

export function asIntegers(rows: RowNumbers, length: number): Column {
  return makeColumn(StorageType.I64, length, 0, rows);
}

/** Counts set bits from one batch to the next. For each row, it gives how many there have been, its own included. */
export function bitCounter(): (arena: Arena, bits: Address, length: number) => Column {
  let total = 0;
  return (arena, bits, length) => {
    const counts = arena.allocate(8 * length);
    arena.kernels.runningCounts(counts, bits, total, length);
    total = rowAt(arena.heap, counts, length - 1);
    return asIntegers(counts, length);
  };
}
