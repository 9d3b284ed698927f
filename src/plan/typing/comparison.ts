import { canCast, castCanFail, floatMayRound, isNumeric, NUMBER_KEY } from '../../types/casts.js';
import { commonType, computedAs, decimalWith, UINT64, wholeDigits } from '../../types/common-type.js';
import { BOOL, type DataType, FLOAT64, isExact, isNested, rangeOf, type TypeOf } from '../../types/data-type.js';
import { meetParts, pairParts } from '../../types/nested-types.js';
import { compare, connect, isNull } from '../bound/conditions.js';
import { constant, MIRRORED } from '../bound/expressions.js';
import type { BoundExpression, Comparison } from '../bound/plan.js';
import { LiteralList } from '../literals/literal-list.js';
import type { Literal } from '../literals/literals.js';
import { LongList } from '../literals/long-list.js';
import { placeWellFormed } from '../literals/placement.js';
import type { Scalar } from '../literals/scalars.js';
import { requireEquality, requireOrder } from './comparability.js';
import {
  adaptability,
  convert,
  isAlwaysNull,
  isLiteral,
  mismatch,
  tryConvert,
  typed,
  type UntypedOperand,
} from './operands.js';

/**
 * Binds a comparison. One with a literal always comes out as `subject <op> literal` in the subject's own type, which is
 * the form that statistics can prune and that kernels are fastest at.
 */
export function bindComparison(how: Comparison, left: UntypedOperand, right: UntypedOperand): BoundExpression {
  if (adaptability(left) > adaptability(right)) return bindComparison(MIRRORED[how], right, left);
  if (isVariantBesideExact(left, right))
    return withoutRounding(left, right, (number) => bindComparison(how, number, right));
  if (isVariantBesideExact(right, left))
    return withoutRounding(right, left, (number) => bindComparison(how, left, number));
  const subject = comparable(left, right);
  if (isAlwaysNull(right)) return constant(null, BOOL);
  if (isLiteral(right)) return compareWithLiteral(how, subject, right);

  const other = right.type.kind === 'variant' ? comparable(right, subject) : right;
  const type = comparisonType(subject.type, other.type);
  if (!type) throw incomparable(left, right);
  (how === 'eq' || how === 'neq' ? requireEquality : requireOrder)(`${how}()`, subject);
  return compare(how, convert(subject, type), convert(other, type));
}

/** Binds `subject IN (values)`, in time linear in their number. A long list is checked only when it is stored. */
export function bindIsIn(operand: UntypedOperand, literals: readonly Literal[] | LiteralList): BoundExpression {
  // As in SQL, not even null might be in an empty list.
  if (literals.length === 0) return constant(false, BOOL);
  const sample = literals instanceof LiteralList ? literals.sample : literals.find(({ kind }) => kind !== 'null');
  if (!sample || isAlwaysNull(operand)) return constant(null, BOOL);
  if (isVariantBesideExact(operand, sample))
    return withoutRounding(operand, sample, (number) => bindIsIn(number, literals));
  const subject = comparable(operand, sample);
  const valueOfType = (literal: Literal): Scalar | undefined => {
    const placement = placeWellFormed(literal, subject.type);
    if (placement.fit === 'mismatch') throw incomparable(operand, literal);
    return placement.fit === 'exact' ? placement.value : undefined;
  };
  const isIn = (values: readonly Scalar[] | LongList, hasNull: boolean): BoundExpression => ({
    op: 'isIn',
    args: [subject],
    values,
    type: BOOL,
    nullable: subject.nullable || hasNull,
  });

  if (literals instanceof LiteralList) {
    // A type that takes no literal at all cannot be stored either.
    valueOfType(sample);
    if (subject.type.kind !== 'bool') return isIn(new LongList(literals, subject.type, valueOfType), literals.hasNull);
  }
  const values = new Set(Array.from(literals, valueOfType).filter((value) => value !== undefined));
  return values.size === 0 ? foregone(false, subject) : isIn([...values], values.has(null));
}

function isVariantBesideExact(
  operand: UntypedOperand,
  other: UntypedOperand,
): operand is BoundExpression & { type: TypeOf<'variant'> } {
  if (isLiteral(operand) || operand.type.kind !== 'variant') return false;
  return isLiteral(other) ? other.kind === 'bigint' : isExact(other.type);
}

/** Tests a variant as a value of the other's exact type where that does not round it, and elsewhere as a float. */
function withoutRounding(
  variant: BoundExpression,
  other: UntypedOperand,
  test: (number: BoundExpression) => BoundExpression,
): BoundExpression {
  const [exact, float] = [tryConvert(variant, typed(other).type), tryConvert(variant, FLOAT64)];
  const isRounded = compare('neq', convert(exact, FLOAT64), float);
  const needsFloat = connect('or', [isNull(exact), isRounded]);
  return { op: 'when', args: [needsFloat, test(float), test(exact)], type: BOOL, nullable: true };
}

/** The operand in a type that kernels compare. A variant takes the other operand's, and is null where it cannot. */
function comparable(operand: UntypedOperand, other: UntypedOperand): BoundExpression {
  const expression = typed(operand);
  if (expression.type.kind !== 'variant') return convert(expression, computedAs(expression.type));
  // As an integer, 5.4 would equal 5, and a float32 would round it too.
  const isFloat = isLiteral(other) ? other.kind === 'number' : other.type.kind === 'float';
  const type = isFloat ? FLOAT64 : typed(other).type;
  return canCast(expression.type, type) ? tryConvert(expression, type) : expression;
}

/**
 * The type in which values of both types are compared, if they can be. It holds every number of both, so where no
 * numeric type does, it is `NUMBER_KEY`.
 */
export function comparisonType(left: DataType, right: DataType): DataType | undefined {
  if (isNested(left) && isNested(right)) return pairParts(left, right) && meetParts(left, right, comparisonType);
  const type = commonType(left, right);
  if (!type || !isNumeric(left) || !isNumeric(right)) return type;
  if (type.kind === 'float') return floatMayRound(left, type) || floatMayRound(right, type) ? NUMBER_KEY : type;
  if (!castCanFail(left, type) && !castCanFail(right, type)) return type;
  // No integer type holds both uint64 and negative values, but a comparison's operands never reach a row.
  return type.kind === 'decimal' ? NUMBER_KEY : decimalWith(wholeDigits(UINT64), 0);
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

function incomparable(left: UntypedOperand, right: UntypedOperand): Error {
  return mismatch((first, second) => `Cannot compare ${first} with ${second}`, left, right);
}
