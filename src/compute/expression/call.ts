import type { Arena } from '../../memory/arena.js';
import type { BoundCall } from '../../plan/bound/plan.js';
import { both } from '../column/bitmap.js';
import type { Column } from '../column/column.js';
import type { Checked } from '../column/operand.js';
import type { Invocation } from '../functions/implementation.js';
import { IMPLEMENTATIONS } from './implementations.js';

/** Computes a call from a column for each argument. No row fails in which one is null. */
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
  if (!('column' in result)) return { column: result, failed: 0 };
  return { ...result, failed: result.failed && both(arena, result.failed, validity, length) };
}
