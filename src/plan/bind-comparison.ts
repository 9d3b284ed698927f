import type { BoundExpression, Comparison, Scalar } from './bound.js';
import { canCast } from './casts.js';
import { commonType, computedAs, contains, decimalWith, UINT64, wholeDigits } from './common-type.js';
import { requireEquality, requireOrder } from './comparability.js';
import { constant, placeWellFormed } from './literal-types.js';
import type { Literal } from './logical.js';
import { meetParts, pairParts } from './nested-types.js';
import {
  adaptability,
  convert,
  isAlwaysNull,
  isLiteral,
  mismatch,
  type Operand,
  tryConvert,
  typed,
} from './operands.js';
import { BOOL, type DataType, FLOAT64, isNested, rangeOf } from './types.js';

/** The comparison that means the same with its operands swapped. */
const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  eq: 'eq',
  neq: 'neq',
  lt: 'gt',
  lte: 'gte',
  gt: 'lt',
  gte: 'lte',
};

/**
 * Binds a comparison. One with a literal always comes out as `subject <op> literal` in the subject's own type, which is
 * the form that statistics can prune and that kernels are fastest at.
 */
export function bindComparison(how: Comparison, left: Operand, right: Operand): BoundExpression {
  if (adaptability(left) > adaptability(right)) return bindComparison(MIRRORED[how], right, left);
  const subject = comparable(left, right);
  if (isAlwaysNull(right)) return constant(null, BOOL);
  if (isLiteral(right)) return compareWithLiteral(how, subject, right);

  const other = right.type.kind === 'variant' ? comparable(right, subject) : right;
  const type = comparisonType(subject.type, other.type);
  if (!type) throw incomparable(left, right);
  (how === 'eq' || how === 'neq' ? requireEquality : requireOrder)(`${how}()`, subject);
  return compare(how, convert(subject, type), convert(other, type));
}

/** Binds `subject IN (values)`, in time linear in their number. */
export function bindIsIn(operand: Operand, literals: readonly Literal[]): BoundExpression {
  // As in SQL, not even null might be in an empty list.
  if (literals.length === 0) return constant(false, BOOL);
  const sample = literals.find((literal) => literal.kind !== 'null');
  if (!sample || isAlwaysNull(operand)) return constant(null, BOOL);
  const subject = comparable(operand, sample);

  const values = new Set<Scalar>();
  for (const literal of literals) {
    const placement = placeWellFormed(literal, subject.type);
    if (placement.fit === 'mismatch') throw incomparable(operand, literal);
    if (placement.fit === 'exact') values.add(placement.value);
  }
  if (values.size === 0) return foregone(false, subject);
  return {
    op: 'isIn',
    args: [subject],
    values: [...values],
    type: BOOL,
    nullable: subject.nullable || values.has(null),
  };
}

/** The operand in a type that kernels compare. A variant takes that of the other operand, and is null where it cannot. */
function comparable(operand: Operand, other: Operand): BoundExpression {
  const expression = typed(operand);
  if (expression.type.kind !== 'variant') return convert(expression, computedAs(expression.type));
  // As an integer, 5.4 would equal 5.
  const type = isLiteral(other) && other.kind === 'number' ? FLOAT64 : computedAs(typed(other).type);
  return canCast(expression.type, type) ? tryConvert(expression, type) : expression;
}

/** The type in which values of both types are compared, if they can be. */
export function comparisonType(left: DataType, right: DataType): DataType | undefined {
  if (isNested(left) && isNested(right)) return pairParts(left, right) && meetParts(left, right, comparisonType);
  const type = commonType(left, right);
  // No integer type holds both uint64 and negative values, but a comparison's operands never reach a row.
  const isLossy = type?.kind === 'int' && [left, right].some((side) => side.kind !== 'null' && !contains(type, side));
  return isLossy ? decimalWith(wholeDigits(UINT64), 0) : type;
}

function compareWithLiteral(how: Comparison, subject: BoundExpression, literal: Literal): BoundExpression {
  const placement = placeWellFormed(literal, subject.type);
  if (placement.fit === 'mismatch') throw incomparable(subject, literal);
  if (placement.fit === 'exact') return compare(how, subject, constant(placement.value, subject.type));

  // No value of the type equals the literal, so an inequality may stop at the literal's neighbour: x < 2.5 is x <= 2.
  if (how === 'eq' || how === 'neq') return foregone(how === 'neq', subject);
  const isUpperBound = how === 'lt' || how === 'lte';
  const bound = isUpperBound ? placement.below : placement.above;
  if (bound === undefined) return foregone(false, subject);
  return compare(isUpperBound ? 'lte' : 'gte', subject, constant(bound, subject.type));
}

/** The same answer for every value of an ordered type, and still null for null. */
function foregone(answer: boolean, subject: BoundExpression): BoundExpression {
  const least = subject.type.kind === 'float' ? '-Infinity' : String(rangeOf(subject.type)[0]);
  return compare(answer ? 'gte' : 'lt', subject, constant(least, subject.type));
}

function compare(how: Comparison, left: BoundExpression, right: BoundExpression): BoundExpression {
  return { op: 'compare', how, args: [left, right], type: BOOL, nullable: left.nullable || right.nullable };
}

function incomparable(left: Operand, right: Operand): Error {
  return mismatch((first, second) => `Cannot compare ${first} with ${second}`, left, right);
}
