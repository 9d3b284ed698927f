import type { ScalarFunction } from '../../plan/calls/scalar.js';
import { take } from '../column/take.js';
import { unpack } from '../spill/pack.js';
import type { Implementation, ResultSize } from './implementation.js';

/** Repeats a value that no literal can hold. Any other has taken the place of its call before the plan runs. */
export const SCALAR_IMPLEMENTATIONS: Readonly<Record<ScalarFunction, Implementation>> = {
  scalar({ arena, node, length }) {
    const { block } = node.options;
    const [value] = unpack(arena.heap, block!).columns;
    return take(arena, value!, { rows: arena.filled(4 * length, 0), count: length });
  },
};

export const SCALAR_GROWTH: Readonly<Record<ScalarFunction, ResultSize>> = {
  scalar: (_, { options }) => options.blockBytes ?? 0,
};
