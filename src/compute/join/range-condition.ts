// Finds the inequalities in a join's condition that an index of the build side can answer.

import { conjunctsOf, connect, isWithin } from '../../plan/bound/conditions.js';
import { argumentsOf, columnsOf, expressionKey, isNumberKey, MIRRORED } from '../../plan/bound/expressions.js';
import type { BoundExpression, Comparison } from '../../plan/bound/plan.js';
import { isCostly } from '../../plan/lowering/lower-join-keys.js';
import { convert } from '../../plan/typing/operands.js';
import { FLOAT64, isExact, namesOf, type Schema, sameType } from '../../types/data-type.js';

/** A value of the probe side as a limit on one of the build side. They have one type. */
export interface Inequality {
  readonly build: BoundExpression;
  readonly probe: BoundExpression;
  /** Whether the build side's value must be below the limit, and not above it. */
  readonly isUpper: boolean;
  readonly strict: boolean;
}

/** A join's condition, divided for a range index. */
export interface RangeCondition {
  /** One limit, or one from each side, on the value that the index is sorted by. */
  readonly sorted: readonly Inequality[];
  /** A limit on another value, or none. */
  readonly second: Inequality | undefined;
  /** What is left to test for each pair that the index gives. */
  readonly rest: BoundExpression | undefined;
}

type Sides = Record<'build' | 'probe', ReadonlySet<string>>;

/** The inequalities that a conjunct implies, and whether together they imply it in turn. */
interface Implied {
  readonly conjunct: BoundExpression;
  readonly inequalities: readonly Inequality[];
  readonly exact: boolean;
}

const OR_EQUAL = { eq: 'eq', neq: 'neq', lt: 'lte', lte: 'lte', gt: 'gte', gte: 'gte' } as const;

const isOn = (value: BoundExpression, names: ReadonlySet<string>): boolean =>
  columnsOf(value).size > 0 && isWithin(value, names);

/** `left how right`, if each is a value of one side. */
function between(how: Comparison, left: BoundExpression, right: BoundExpression, sides: Sides): Inequality[] {
  if (isOn(right, sides.build) && isOn(left, sides.probe)) return between(MIRRORED[how], right, left, sides);
  if (how === 'eq' || how === 'neq' || !isOn(left, sides.build) || !isOn(right, sides.probe)) return [];
  if (isCostly(left) || isCostly(right)) return [];
  return [{ build: left, probe: right, isUpper: how === 'lt' || how === 'lte', strict: how === 'lt' || how === 'gt' }];
}

/** `a - b how limit` for exact numbers, with the build side's operand alone. */
function ofDifference(
  how: Comparison,
  difference: BoundExpression,
  limit: BoundExpression,
  sides: Sides,
): Inequality[] {
  if (difference.op !== 'arithmetic' || difference.how !== 'sub' || !isExact(difference.type)) return [];
  const { type, args } = difference;
  const [a, b] = [convert(args[0], type), convert(args[1], type)];
  const moved = (how: 'add' | 'sub', operand: BoundExpression): BoundExpression => ({
    op: 'arithmetic',
    how,
    args: [operand, limit],
    type,
    nullable: operand.nullable || limit.nullable,
  });
  return isOn(a, sides.build) ? between(how, a, moved('add', b), sides) : between(how, moved('sub', a), b, sides);
}

function impliedBy(conjunct: BoundExpression, sides: Sides): Implied {
  const implied = (inequalities: Inequality[], exact = true): Implied => ({ conjunct, inequalities, exact });
  if (conjunct.op !== 'compare') return implied([]);
  const { how, args } = conjunct;
  if (args.every(isNumberKey)) {
    // Rounding numbers to floats keeps their order, though it may make them equal.
    const [left, right] = args.flatMap(argumentsOf).map((number) => convert(number, FLOAT64));
    return implied(between(OR_EQUAL[how], left!, right!, sides), false);
  }
  const [subject, limit] = args;
  if (limit.op !== 'literal') return implied(between(how, subject, limit, sides));
  if (subject.op !== 'abs') return implied(ofDifference(how, subject, limit, sides));
  const [difference] = subject.args;
  if ((how !== 'lt' && how !== 'lte') || !sameType(difference.type, limit.type)) return implied([]);
  const negated = { ...limit, op: 'neg', args: [limit] } as const;
  const both = [
    ...ofDifference(how, difference, limit, sides),
    ...ofDifference(MIRRORED[how], difference, negated, sides),
  ];
  return implied(both, both.length === 2);
}

/** The part of `where` that a range index can answer, if there is one. */
export function rangeConditionOf(where: BoundExpression, build: Schema, probe: Schema): RangeCondition | undefined {
  const sides = { build: namesOf(build), probe: namesOf(probe) };
  const conjuncts = conjunctsOf(where).map((conjunct) => impliedBy(conjunct, sides));
  const all = conjuncts.flatMap(({ inequalities }) => inequalities);
  const opposite = (upper: Inequality): Inequality | undefined =>
    all.find(({ build, isUpper }) => !isUpper && expressionKey(build) === expressionKey(upper.build));
  // Limits from both sides cut out the least. Of an interval, sorting by the start lets a search stop soonest.
  const uppers = all.filter(({ isUpper }) => isUpper);
  const first = uppers.find(opposite) ?? uppers[0] ?? all[0];
  if (!first) return undefined;
  const lower = first.isUpper && opposite(first);
  const sorted = lower ? [first, lower] : [first];
  const others = all.filter((inequality) => !sorted.includes(inequality));
  const second = others.find(({ isUpper }) => !isUpper) ?? others[0];
  const isAnswered = ({ inequalities, exact }: Implied): boolean =>
    exact && inequalities.length > 0 && inequalities.every((each) => each === second || sorted.includes(each));
  const rest = conjuncts.filter((implied) => !isAnswered(implied)).map(({ conjunct }) => conjunct);
  return { sorted, second, rest: rest.length > 0 ? connect('and', rest) : undefined };
}

/**
 * The same condition with a second limit, which repeats the first if need be. Its index then has a tree, from which a
 * join that only flags the build rows can remove each row that has matched.
 */
export function withTree(range: RangeCondition): RangeCondition {
  return { ...range, second: range.second ?? range.sorted[0] };
}
