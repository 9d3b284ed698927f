import type { Arena } from '../../memory/arena.js';
import type { Batch, Selection } from './column.js';
import { sliceBatch, takeBatch } from './take.js';

/** The rows at these places, in this order. Neighbours are not copied. */
export function selectRows(arena: Arena, batch: Batch, positions: readonly number[]): Batch {
  const [first = 0] = positions;
  const count = positions.length;
  if (positions.every((position, index) => position === first + index)) return sliceBatch(arena, batch, first, count);
  return takeBatch(arena, batch, { rows: arena.words(positions), count });
}

/** Each of `length` rows with the chance `fraction`, decided by the seed and its place after `before` other rows. */
export function sampleRows(arena: Arena, length: number, before: number, fraction: number, seed: number): Selection {
  const rows = arena.allocate(4 * length);
  return { rows, count: arena.kernels.sampleRows(rows, seed, fraction, before, length) };
}
