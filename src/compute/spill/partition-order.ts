import type { Arena } from '../../memory/arena.js';
import type { Column, Selection } from '../column/column.js';

/** A batch's rows partition by partition, given each row's among `2 ** bits`. They keep their order within each. */
export function partitionOrder(arena: Arena, { values, length }: Column, bits: number): Selection {
  const rows = arena.allocate(4 * length);
  arena.kernels.orderByPartition(rows, arena.allocate(4 << bits), values, 2 ** bits, length);
  return { rows, count: length };
}
