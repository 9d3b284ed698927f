import type { Arena } from '../memory/arena.js';
import type { Batch } from './column.js';
import { sliceBatch, takeBatch } from './take.js';

/** The rows at these places, in this order. Neighbours are not copied. */
export function selectRows(arena: Arena, batch: Batch, positions: readonly number[]): Batch {
  const [first = 0] = positions;
  const count = positions.length;
  if (positions.every((position, index) => position === first + index)) return sliceBatch(arena, batch, first, count);
  return takeBatch(arena, batch, { rows: arena.copyOf(new Uint8Array(Uint32Array.from(positions).buffer)), count });
}
