import { bindComparison, comparisonType } from './bind-comparison.js';
import { isNull, when } from './bind-expression.js';
import type { BoundExpression, JoinKey } from './bound.js';
import { castCanFail } from './casts.js';
import { computedAs, isBigInteger } from './common-type.js';
import { requireEquality } from './comparability.js';
import { constant } from './literal-types.js';
import { convert, mismatch, tryConvert } from './operands.js';
import { BOOL, type DataType, decimal, FLOAT64, isNested } from './types.js';

/** Holds every int64 and uint64, and a value that is neither. */
const WIDE_INTEGER = decimal(21, 0);
const NO_INTEGER = constant(String(10n ** 20n), WIDE_INTEGER);

/**
 * Two expressions as keys of one type. A value that does not fit that type can equal none on the other side, and
 * becomes null, unless `nullsMatter`: then it fails the run, as it would in a comparison.
 */
export function bindKey(caller: string, left: BoundExpression, right: BoundExpression, nullsMatter = false): JoinKey {
  for (const side of [left, right]) requireEquality(caller, side);
  if (isBigInteger(left.type) && right.type.kind === 'float') return besideFloat(left, right);
  if (isBigInteger(right.type) && left.type.kind === 'float') {
    const mirrored = besideFloat(right, left);
    return { left: mirrored.right, right: mirrored.left };
  }
  const type = keyType(computedAs(left.type), computedAs(right.type));
  if (!type) throw mismatch((first, second) => `${caller} cannot compare ${first} with ${second}`, left, right);
  const asKey = (side: BoundExpression): BoundExpression =>
    !nullsMatter && losesValues(side.type, type) ? tryConvert(side, type) : convert(side, type);
  return { left: asKey(left), right: asKey(right) };
}

/** Inside a nested value a null equals a null, so there a lenient cast would make false matches. */
function losesValues(from: DataType, to: DataType): boolean {
  return !isNested(to) && castCanFail(from, to);
}

function keyType(left: DataType, right: DataType): DataType | undefined {
  const type = comparisonType(left, right);
  if (type?.kind === 'null') return BOOL;
  // A float32 would round the larger integers.
  const hasInteger = [left, right].some(({ kind }) => kind === 'int' || kind === 'integer');
  return type?.kind === 'float' && hasInteger ? FLOAT64 : type;
}

/** No float type holds every 64-bit integer, so it is the float that is converted, where that loses nothing. */
function besideFloat(integer: BoundExpression, float: BoundExpression): JoinKey {
  const value = convert(float, FLOAT64);
  const whole = tryConvert(value, integer.type);
  const isWhole = bindComparison('eq', convert(whole, FLOAT64), value);
  const key = when([isNull(value), { kind: 'null' }, isWhole, convert(whole, WIDE_INTEGER), NO_INTEGER]);
  return { left: convert(integer, WIDE_INTEGER), right: { ...key, nullable: float.nullable } };
}
