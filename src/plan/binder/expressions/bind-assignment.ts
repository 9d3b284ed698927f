import { invalidPlan } from '../../../errors/messages.js';
import { quote } from '../../../errors/spillway-error.js';
import { canCast, holdsAll } from '../../../types/casts.js';
import { commonType } from '../../../types/common-type.js';
import { conversionAdvice } from '../../../types/conversion-advice.js';
import { type Field, sameType, typeName } from '../../../types/data-type.js';
import { connect, isNull } from '../../bound/conditions.js';
import type { BoundExpression } from '../../bound/plan.js';
import type { LogicalExpression } from '../../logical/plan.js';
import { bindComparison } from '../../typing/comparison.js';
import { convert, describeOperand, tryConvert, typed } from '../../typing/operands.js';
import { bindExpression, when } from './bind-expression.js';
import type { Scope } from './scope.js';

/** Binds a new value for a column, in that column's type. One that the type would change fails the run. */
export function bindAssignment(field: Field, expression: LogicalExpression, scope: Scope): BoundExpression {
  const value = expression.op === 'literal' ? typed(expression.literal, field.type) : bindExpression(expression, scope);
  return storedAs(field, value, 'merge()', 'Round or cast the value, or widen the column first.');
}

/** As `bindAssignment`, for a value that is bound already. The failure names the `storer`, and ends in `advice`. */
export function storedAs(
  { name, type }: Field,
  value: BoundExpression,
  storer: string,
  advice: string,
): BoundExpression {
  // A column that has never held a value has no type to keep.
  if (type.kind === 'null') return value;
  if (sameType(value.type, type) || value.type.kind === 'null') return convert(value, type);
  if (!commonType(value.type, type) || !canCast(value.type, type)) {
    const conversion = conversionAdvice(['it', value.type], type);
    throw invalidPlan(`Cannot store ${describeOperand(value)} as ${typeName(type)}. ${conversion}`.trimEnd());
  }
  if (holdsAll(type, value.type)) return convert(value, type);

  const stored = { ...tryConvert(value, type), nullable: true };
  const isKept = connect('or', [isNull(value), bindComparison('eq', tryConvert(stored, value.type), value)]);
  const message = [`${storer} cannot store `, ` in column ${quote(name)} (${typeName(type)}) without loss. ${advice}`];
  const loss: BoundExpression = { op: 'fail', args: [value], message, type, nullable: false };
  return { ...when([isKept, stored, loss]), nullable: value.nullable };
}
