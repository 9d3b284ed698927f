import { invalidPlan } from '../../errors/messages.js';
import { findType } from '../../types/nested-types.js';
import type { BoundExpression } from '../bound/plan.js';
import { describeOperand } from './operands.js';

/** Passes on an expression whose values can be told equal or not. A variant's cannot: each has many encodings. */
export function requireEquality(caller: string, expression: BoundExpression): BoundExpression {
  if (!findType(expression.type, ({ kind }) => kind === 'variant')) return expression;
  throw invalidPlan(
    `${caller} cannot compare the values of ${describeOperand(expression)}, because variants have no common type. ` +
      "Pick a value with .field() or .get(), and give it a type, as with .cast('string').",
  );
}

/** Passes on an expression whose values have an order. */
export function requireOrder(caller: string, expression: BoundExpression): BoundExpression {
  if (!findType(expression.type, ({ kind }) => kind === 'interval')) return requireEquality(caller, expression);
  throw invalidPlan(
    `${caller} cannot order the values of ${describeOperand(expression)}, because a month has no fixed number of ` +
      'days. Compare intervals with .eq(), or make a number of their months, days and nanoseconds in deriveRows().',
  );
}
