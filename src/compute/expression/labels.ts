import type { Arena } from '../../memory/arena.js';
import { constant } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { INT32 } from '../../types/data-type.js';
import type { Column } from '../column/column.js';
import { columnOfScalars } from '../column/scalars.js';

/** A `when` whose results are all literal text, as one dictionary for all batches and a `when` that gives its codes. */
export interface Labels {
  readonly dictionary: Column;
  readonly codes: BoundExpression;
}

export function labelsOf(arena: Arena, node: BoundExpression): Labels | undefined {
  if (node.op !== 'when' || node.type.kind !== 'string') return undefined;
  const codes = new Map<string, number>();
  const args: BoundExpression[] = [];
  for (const [position, argument] of node.args.entries()) {
    if (position % 2 === 0 && position < node.args.length - 1) args.push(argument);
    else if (argument.op !== 'literal') return undefined;
    else if (argument.value === null) args.push(constant(null, INT32));
    else {
      const label = String(argument.value);
      if (!codes.has(label)) codes.set(label, codes.size);
      args.push(constant(String(codes.get(label)), INT32));
    }
  }
  if (codes.size === 0) return undefined;
  return { dictionary: columnOfScalars(arena, node.type, [...codes.keys()]), codes: { ...node, args, type: INT32 } };
}
