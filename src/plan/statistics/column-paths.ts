import { isExact, scaleOf } from '../../types/data-type.js';
import { remembered } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import { asPrefixed, asRising } from '../functions/ranges.js';
import { isLong } from '../literals/long-list.js';
import type { Scalar } from '../literals/scalars.js';

/** What statistics can describe: a column, or a field that lies below one through structs only. */
export interface ColumnPath {
  readonly column: string;
  readonly fields: readonly string[];
}

/** One test of a column path in a condition, of a kind that statistics can answer. */
export interface Use {
  readonly path: ColumnPath;
  /** What it is compared with, unless that is a long list. */
  readonly values: readonly Scalar[];
  /** Whether the condition holds for rows that equal one of them, so that their absence can rule rows out. */
  readonly seeks: boolean;
}

/** The column path whose values an operand has, unchanged. */
export function columnPathOf(operand: BoundExpression): ColumnPath | undefined {
  if (operand.op === 'column') return { column: operand.name, fields: [] };
  if (operand.op === 'field') {
    const outer = operand.args[0].type.kind === 'struct' ? columnPathOf(operand.args[0]) : undefined;
    return outer && { column: outer.column, fields: [...outer.fields, operand.name] };
  }
  if (operand.op !== 'cast' || operand.lenient) return undefined;
  const [from, to] = [operand.args[0].type, operand.type];
  const keepsValues =
    from.kind === 'float' && to.kind === 'float'
      ? from.bits <= to.bits
      : isExact(from) && isExact(to) && scaleOf(from) === scaleOf(to);
  return keepsValues ? columnPathOf(operand.args[0]) : undefined;
}

export const usesOf: (condition: BoundExpression) => readonly Use[] = remembered((node) => usesBelow(node, true));

/** `wanted` is the outcome of the node that helps a row to pass. */
function usesBelow(node: BoundExpression, wanted: boolean): Use[] {
  const use = (operand: BoundExpression, values: readonly Scalar[] = [], seeks = false): Use[] => {
    const bounded = asRising(operand) ?? asPrefixed(operand);
    if (bounded) return use(bounded.input);
    const path = columnPathOf(operand);
    return path ? [{ path, values, seeks }] : [];
  };
  switch (node.op) {
    case 'not':
      return usesBelow(node.args[0], !wanted);
    case 'and':
    case 'or':
      return node.args.flatMap((arg) => usesBelow(arg, wanted));
    case 'isNull':
      return use(node.args[0]);
    case 'isIn':
      return use(node.args[0], isLong(node.values) ? [] : node.values, wanted);
    case 'compare': {
      const [operand, literal] = node.args[0].op === 'literal' ? node.args.toReversed() : node.args;
      return literal?.op === 'literal' ? use(operand!, [literal.value], node.how === (wanted ? 'eq' : 'neq')) : [];
    }
    default:
      return use(node);
  }
}
