import type { Arena } from '../../memory/arena.js';
import type { BoundCall } from '../../plan/bound/plan.js';
import { both } from '../column/bitmap.js';
import type { Column } from '../column/column.js';
import type { Checked } from '../column/operand.js';
import type { Invocation } from '../functions/implementation.js';
import { IMPLEMENTATIONS } from './implementations.js';

/** Computes a call from a column for each argument. */
export function callFunction(
  arena: Arena,
  node: BoundCall,
  args: readonly Column[],
  length: number,
  implementation = IMPLEMENTATIONS[node.fn],
): Checked {
  let validity = 0;
  for (const argument of args) validity = both(arena, validity, argument.validity, length);
  const result = implementation({ arena, node, args: args as Invocation['args'], length, validity });
  return 'column' in result ? result : { column: result, failed: 0 };
}
