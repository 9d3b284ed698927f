import { excerpt, invalidPlan } from '../../errors/messages.js';
import type { SpillwayError } from '../../errors/spillway-error.js';
import { floatMayRound, isInstant } from '../../types/casts.js';
import { commonType } from '../../types/common-type.js';
import { meetingAdvice, type Subject } from '../../types/conversion-advice.js';
import {
  type DataType,
  FLOAT64,
  isExact,
  isNestedOrVariant,
  NULL,
  sameType,
  scaleOf,
  typeName,
} from '../../types/data-type.js';
import { constant } from '../bound/expressions.js';
import { formatExpression } from '../bound/format-expression.js';
import type { BoundExpression } from '../bound/plan.js';
import { describeLiteral, floatText, type Literal } from '../literals/literals.js';
import { place } from '../literals/placement.js';
import type { Scalar } from '../literals/scalars.js';
import { typeLiteral } from './literal-types.js';

/** An argument on its way to being bound. A literal waits for its type until its neighbours' are known. */
export type UntypedOperand = BoundExpression | Literal;

/** Whether the operand still waits for its type. */
export function isLiteral(operand: UntypedOperand): operand is Literal {
  return 'kind' in operand;
}

/** Whether the operand is the null literal, or of the type that has no other value. */
export function isAlwaysNull(operand: UntypedOperand): boolean {
  return (isLiteral(operand) ? operand : operand.type).kind === 'null';
}

/** The operand with a type, which for a literal depends on what is beside it. */
export function typed(operand: UntypedOperand, beside?: DataType): BoundExpression {
  return isLiteral(operand) ? typeLiteral(operand, beside) : operand;
}

/** Types two operands, each beside the other. Of two literals, text and null adapt to the other one. */
export function typedPair(left: UntypedOperand, right: UntypedOperand): readonly [BoundExpression, BoundExpression] {
  if (adaptability(left) > adaptability(right)) {
    const anchor = typed(right);
    return [typed(left, anchor.type), anchor];
  }
  const anchor = typed(left);
  return [anchor, typed(right, anchor.type)];
}

/** Of several operands, the least adaptable one sets the type for the rest. */
export function adaptability(operand: UntypedOperand): number {
  if (isAlwaysNull(operand)) return 3;
  if (!isLiteral(operand)) return 0;
  return operand.kind === 'text' ? 2 : 1;
}

/** Converts operands that must share a type, such as the results of `when`. Only `type` says what may be null. */
export function unify(
  operands: readonly UntypedOperand[],
  caller: string,
): { args: BoundExpression[]; type: DataType } {
  const ordered = operands.toSorted((left, right) => adaptability(left) - adaptability(right));
  const expressions = new Map<UntypedOperand, BoundExpression>();
  // Text is a number only beside a decimal, and stays one when a float among the operands makes the result a float.
  const exact = ordered.find(
    (operand): operand is BoundExpression => !isLiteral(operand) && operand.type.kind === 'decimal',
  );
  let type = NULL;
  for (const operand of ordered) {
    const expression = typedExactly(
      operand,
      exact && isLiteral(operand) && operand.kind === 'text' ? exact.type : type,
    );
    const common = commonType(type, expression.type);
    if (!common) throw mismatch((first, second) => `${caller} cannot mix ${first} and ${second}`, ordered[0]!, operand);
    expressions.set(operand, expression);
    type = common;
  }
  return { args: operands.map((operand) => convertExactly(expressions.get(operand)!, type)), type };
}

/** As `typed`, but a bigint that a float would round keeps its own type. */
function typedExactly(operand: UntypedOperand, beside: DataType): BoundExpression {
  const isRounded = isLiteral(operand) && operand.kind === 'bigint' && place(operand, FLOAT64).fit !== 'exact';
  return typed(operand, isRounded && beside.kind === 'float' ? NULL : beside);
}

/** The expression as another type. A constant is converted at once where that is certain to succeed. */
export function convert(expression: BoundExpression, type: DataType): BoundExpression {
  if (sameType(expression.type, type)) return expression;
  if (expression.type.kind === 'null') return constant(null, type);
  const folded = expression.op === 'literal' ? convertConstant(expression.value, expression.type, type) : undefined;
  if (folded !== undefined) return constant(folded, type);
  // A variant that is not null may still hold null.
  const nullable = expression.nullable || expression.type.kind === 'variant';
  return { op: 'cast', args: [expression], lenient: false, type, nullable };
}

/** The expression as a type that it meets others in. A number beyond 2^53 that this would round fails the run. */
export function convertExactly(expression: BoundExpression, type: DataType): BoundExpression {
  if (!floatMayRound(expression.type, type)) return convert(expression, type);
  return { op: 'cast', args: [expression], lenient: false, exact: true, type, nullable: expression.nullable };
}

/** The expression as another type, or null where it cannot be converted. */
export function tryConvert(expression: BoundExpression, type: DataType): BoundExpression {
  if (sameType(expression.type, type)) return expression;
  return { op: 'cast', args: [expression], lenient: true, type, nullable: true };
}

function convertConstant(value: Scalar, from: DataType, to: DataType): Scalar | undefined {
  if (value === null) return null;
  if (from.kind === 'float' && to.kind === 'float' && from.bits < to.bits) return value;
  if (!isExact(from)) return undefined;
  const digits = `${value}e-${scaleOf(from)}`;
  if (to.kind === 'float' && to.bits === 64) return floatText(Number(digits));
  const placement = place(
    from.kind === 'decimal' ? { kind: 'text', value: digits } : { kind: 'bigint', value: `${value}` },
    to,
  );
  return placement.fit === 'exact' && to.kind !== 'string' ? placement.value : undefined;
}

/** The operand as a message names it, such as `price (decimal(12,2))`. */
export function describeOperand(operand: UntypedOperand): string {
  if (isLiteral(operand)) return describeLiteral(operand);
  return `${excerpt(formatExpression(operand))} (${typeName(operand.type)})`;
}

/** The error for an operand of the wrong type. */
export function wrongOperand(name: string, wanted: string, operand: UntypedOperand, advice = ''): Error {
  return invalidPlan(`${name}() needs ${wanted}, but got ${describeOperand(operand)}.${advice && ` ${advice}`}`);
}

/** The error for two operands that have no type in common. `complaint` gets their descriptions. */
export function mismatch(
  complaint: (left: string, right: string) => string,
  left: UntypedOperand,
  right: UntypedOperand,
): SpillwayError {
  return invalidPlan(`${complaint(describeOperand(left), describeOperand(right))}. ${wayOut(left, right)}`);
}

function takesLiterals(type: DataType): boolean {
  return !isNestedOrVariant(type) && type.kind !== 'interval';
}

function wayOut(left: UntypedOperand, right: UntypedOperand): string {
  const [first, second] = [left, right].filter((operand): operand is BoundExpression => !isLiteral(operand));
  if (!first) return 'Use values of one kind.';
  if (second) return meetingAdvice(subjectOf(first), subjectOf(second));
  const { type } = first;
  if (isInstant(type))
    return "Use a Date or text such as '2026-01-31', or make a number of the other side with .epoch('s').";
  if (type.kind === 'list')
    return 'No plain value is of type list. To look for an item, use .contains(value), and to make a list, list(...items).';
  if (!takesLiterals(type))
    return `No plain value is of type ${type.kind}: use a part of it, or convert it with .cast().`;
  return `Use a value that suits ${typeName(type)}, or convert the other side with .cast().`;
}

function subjectOf(operand: BoundExpression): Subject {
  return [excerpt(formatExpression(operand)), operand.type];
}
