// The errors of expressions, and how they show a row's values.
import { excerpt } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { formatExpression } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { formatScalar } from '../../plan/literals/scalars.js';
import { parsingAdvice } from '../../types/cast-advice.js';
import { overflowAdvice } from '../../types/conversion-advice.js';
import { type DataType, isNestedOrVariant, STRING, typeName } from '../../types/data-type.js';
import { findType } from '../../types/nested-types.js';
import { cast } from '../cast/cast.js';
import { type Column, storageOf } from '../column/column.js';
import { scalarAt } from '../column/scalars.js';
import { slice } from '../column/take.js';

export function describeValue(arena: Arena, column: Column, type: DataType, row: number): string {
  if (!isNestedOrVariant(type)) return formatScalar(scalarAt(arena.heap, column, type, row), type);
  const text = cast(arena, slice(arena, column, row, 1), type, STRING).column;
  return excerpt(formatScalar(scalarAt(arena.heap, text, STRING, 0), STRING));
}

/** The error for an expression that has no result where its operands are `values`. */
export function failureOf(node: BoundExpression, values: string): SpillwayError {
  const [where, type] = [formatExpression(node), typeName(node.type)];
  if (node.op !== 'cast')
    return new SpillwayError('OVERFLOW', `${where} overflows ${type} for ${values}. ${overflowAdvice(node.type)}`);
  const [input] = node.args;
  if (node.exact) {
    return new SpillwayError(
      'OVERFLOW',
      `${formatExpression(input)} is mixed with floats, and ${type} cannot hold its value ${values}. To have it ` +
        `rounded, convert it with .cast('${type}') first. To keep it, cast the floats instead.`,
    );
  }
  const code = findType(input.type, (part) => storageOf(part) === StorageType.Bytes) ? 'INVALID_VALUE' : 'OVERFLOW';
  const parsing = parsingAdvice(input.type, node.type, values);
  const advice = parsing ? `${parsing} If only some values are bad, use tryCast` : 'Use tryCast';
  return new SpillwayError(code, `${where}: ${values} is not a valid ${type}. ${advice} to get null instead.`);
}
