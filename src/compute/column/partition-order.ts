import type { Arena } from '../../memory/arena.js';
import type { Column, Selection } from './column.js';

/** A batch's rows partition by partition, given each row's among `partitions`. They keep their order within each. */
export function partitionOrder(
  arena: Arena,
  { values, length }: Pick<Column, 'values' | 'length'>,
  partitions: number,
): Selection {
  const rows = arena.allocate(4 * length);
  arena.kernels.orderByPartition(rows, arena.allocate(4 * partitions), values, partitions, length);
  return { rows, count: length };
}
