import type { BoundExpression, BoundStep, JoinKey } from './bound.js';
import { BOOL } from './types.js';

export type Join = BoundStep<'join'>;

/** All that a join evaluates. */
export function expressionsOfJoin({ keys, where }: Join): BoundExpression[] {
  return [...keys.flatMap(({ left, right }) => [left, right]), ...(where ? [where] : [])];
}

/** A pair of keys as a condition. */
export function equalityOf({ left, right }: JoinKey): BoundExpression {
  return { op: 'compare', how: 'eq', args: [left, right], type: BOOL, nullable: left.nullable || right.nullable };
}
