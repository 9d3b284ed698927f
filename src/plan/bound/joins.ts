import { namesOf, type Schema } from '../../types/data-type.js';
import { compare, conjunctsOf, connect, isWithin, onlyWhere } from './conditions.js';
import { canFail, columnsOf, expressionKey } from './expressions.js';
import { nullSafeKeys } from './null-safe-keys.js';
import type { BoundExpression, BoundJoinType, BoundPlan, BoundStep, JoinKey } from './plan.js';

export type Join = BoundStep<'join'>;

export type OrderedJoin = BoundStep<'ordered join'>;
export type JoinSide = 'left' | 'right';

export type JoinInputs = Record<JoinSide, BoundPlan>;

export const SIDES = ['left', 'right'] as const;
export const OTHER_SIDE = { left: 'right', right: 'left' } as const;

/** Whether the result has the right side's columns. */
export function putsOutPairs(type: BoundJoinType): boolean {
  return type !== 'semi' && type !== 'anti' && type !== 'mark';
}

/** Whether a side's rows come out though they have no match. */
export function keepsUnmatched(type: BoundJoinType, side: JoinSide): boolean {
  return type === 'full' || type === side || (side === 'left' && (type === 'anti' || type === 'mark'));
}

/** Whether rows may come out with nulls in place of a side's columns. */
export function isPadded(type: BoundJoinType, side: JoinSide): boolean {
  return type === 'full' || type === OTHER_SIDE[side];
}

/** A join with all the columns that it can put out, a mark aside. It drops field ids, which two tables may share. */
export function joinOn(type: BoundJoinType, left: BoundPlan, right: BoundPlan, keys: readonly JoinKey[]): Join {
  const fieldsOf = (side: JoinSide, { schema }: BoundPlan): Schema =>
    schema.map((field) => ({ name: field.name, type: field.type, nullable: field.nullable || isPadded(type, side) }));
  const schema = [...fieldsOf('left', left), ...(putsOutPairs(type) ? fieldsOf('right', right) : [])];
  return { op: 'join', type, left, right, keys, build: 'right', schema };
}

/** The conjuncts of a join's `where`. */
export function residualOf({ where }: Join): BoundExpression[] {
  return where ? conjunctsOf(where) : [];
}

/** A pair of keys as a condition. */
export function equalityOf({ left, right }: JoinKey): BoundExpression {
  return compare('eq', left, right);
}

/** Whether a condition is true exactly where a value is null. */
function testsNull(condition: BoundExpression, value: BoundExpression): boolean {
  if (condition.op !== 'isNull') return false;
  if (expressionKey(condition.args[0]) === expressionKey(value)) return true;
  return value.op === 'cast' && !value.lenient && testsNull(condition, value.args[0]);
}

/** `a = b or (a is null and b is null)` as equalities of values that are never null. Other conditions give none. */
function nullSafeEqualities(condition: BoundExpression): BoundExpression[] {
  if (condition.op !== 'or' || condition.args.length !== 2 || canFail(condition)) return [];
  const [equal, nulls] = condition.args[0]!.op === 'compare' ? condition.args : condition.args.toReversed();
  if (equal!.op !== 'compare' || equal!.how !== 'eq' || nulls!.op !== 'and' || nulls!.args.length !== 2) return [];
  const [a, b] = equal!.args;
  const [onA, onB] = testsNull(nulls!.args[0]!, a) ? nulls!.args : nulls!.args.toReversed();
  if (!testsNull(onA!, a) || !testsNull(onB!, b)) return [];
  return nullSafeKeys([{ left: a, right: b }]).map(equalityOf);
}

/**
 * The join with these conditions in place of its `where`. Equalities between its sides become keys. A key is computed
 * for every row, matched or not, so those that can fail become keys only where there would be no others, and are
 * then null in the rows that their own side's conditions rule out.
 */
export function withConditions(join: Join, given: readonly BoundExpression[]): Join {
  const [onLeft, onRight] = [namesOf(join.left.schema), namesOf(join.right.schema)];
  const asKey = (condition: BoundExpression): JoinKey | undefined => {
    if (condition.op !== 'compare' || condition.how !== 'eq') return undefined;
    if (condition.args.some((operand) => columnsOf(operand).size === 0)) return undefined;
    const [left, right] = isWithin(condition.args[0], onLeft) ? condition.args : condition.args.toReversed();
    return isWithin(left!, onLeft) && isWithin(right!, onRight) ? { left: left!, right: right! } : undefined;
  };
  const conditions = given.flatMap((condition) => {
    const parts = nullSafeEqualities(condition);
    return parts.length > 0 && parts.every(asKey) ? parts : [condition];
  });
  const equalities = conditions.filter(asKey);
  const safe = equalities.filter((condition) => !canFail(condition));
  const chosen = new Set(join.keys.length + safe.length > 0 ? safe : equalities);
  const rest = conditions.filter((condition) => !chosen.has(condition));
  const guarded = (key: BoundExpression, side: ReadonlySet<string>): BoundExpression => {
    const guards = canFail(key) ? rest.filter((condition) => isWithin(condition, side) && !canFail(condition)) : [];
    return guards.length > 0 ? onlyWhere(key, connect('and', guards)) : key;
  };
  const added = [...chosen].map((condition) => asKey(condition)!);
  const keys = [
    ...join.keys,
    ...added.map(({ left, right }) => ({ left: guarded(left, onLeft), right: guarded(right, onRight) })),
  ];
  const { where: _, ...bare } = join;
  return {
    ...bare,
    keys: [...new Map(keys.map((key) => [expressionKey(equalityOf(key)), key])).values()],
    ...(rest.length > 0 && { where: connect('and', rest) }),
  };
}
