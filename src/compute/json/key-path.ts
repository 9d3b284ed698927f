import { MAX_JSON_DEPTH } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Span } from '../../memory/heap.js';
import { type JsonMisfit, shownString } from './misfit.js';
import { TOKEN_BYTES, tokenAt } from './tokens.js';

/** The keys, and the places in arrays, that lead to a key in a value that has been checked. */
export function pathToKey(arena: Arena, { address, length }: Span, key: Address): JsonMisfit['path'] {
  const { heap, kernels } = arena;
  const steps = { address: arena.allocate(TOKEN_BYTES * MAX_JSON_DEPTH) };
  return Array.from({ length: kernels.findJsonPath(steps.address, address, length, key) }, (_, depth) => {
    const step = tokenAt(heap, steps, depth);
    return step.address === 0 ? step.length : shownString(heap, step);
  });
}
