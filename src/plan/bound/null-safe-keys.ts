// In a join, a null key matches nothing, and the rules count on that. So where a null must match a null, the keys are
// replaced by others that are never null.

import { isNumeric } from '../../types/casts.js';
import { BINARY, type DataType, INT64, isTemporal } from '../../types/data-type.js';
import type { Scalar } from '../literals/scalars.js';
import type { Mapper } from '../mapping.js';
import { isNull } from './conditions.js';
import { constant } from './expressions.js';
import type { BoundExpression, JoinKey } from './plan.js';

/** Keys that match wherever each of these is equal on both sides, or null on both. */
export function nullSafeKeys(keys: readonly JoinKey[]): JoinKey[] {
  // Keys that are all integers index the table by their bounds, which a value far outside those would prevent.
  const isHashed = keys.some(({ left }) => left.type.kind === 'string');
  return keys.flatMap(({ left, right }) => {
    if (!left.nullable || !right.nullable) return { left, right };
    return formsOf(left.type, isHashed).map((form) => ({ left: form(left), right: form(right) }));
  });
}

/** What makes the one or two keys that take the place of a key of this type. */
function formsOf(type: DataType, mayWiden: boolean): Mapper<BoundExpression>[] {
  const spare = mayWiden ? spareValueOf(type) : undefined;
  if (spare)
    return [
      (key) => orElse({ op: 'cast', args: [key], lenient: false, type: spare.type, nullable: true }, spare.value),
    ];
  const value = someValueOf(type);
  return value === null ? [inList] : [(key) => orElse(key, value), isNull];
}

/** A wider type, and a value of it that nothing of this type is cast to. No UTF-8 holds the byte 0xFF. */
function spareValueOf(type: DataType): { type: DataType; value: Scalar } | undefined {
  if (type.kind === 'string') return { type: BINARY, value: 'ff' };
  if (type.kind === 'date') return { type: { kind: 'timestamp', unit: 'ms', zone: null }, value: '1' };
  return type.kind === 'int' && type.bits <= 32 ? { type: INT64, value: String(2 ** 32) } : undefined;
}

/** Any one value of a type, if it has literals. */
function someValueOf(type: DataType): Scalar {
  if (type.kind === 'bool') return false;
  if (type.kind === 'uuid') return '0'.repeat(32);
  if (type.kind === 'binary') return '';
  return isNumeric(type) || isTemporal(type) ? '0' : null;
}

function orElse(key: BoundExpression, value: Scalar): BoundExpression {
  return { op: 'coalesce', args: [key, constant(value, key.type)], type: key.type, nullable: false };
}

/** This list is never null, and inside it a null equals a null. */
function inList(key: BoundExpression): BoundExpression {
  const type: DataType = { kind: 'list', item: { type: key.type, nullable: true } };
  return { op: 'call', fn: 'list', args: [key], options: {}, canFail: false, type, nullable: false };
}
