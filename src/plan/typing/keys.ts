import { castCanFail } from '../../types/casts.js';
import { computedAs } from '../../types/common-type.js';
import { BOOL, isNested } from '../../types/data-type.js';
import type { BoundExpression, JoinKey } from '../bound/plan.js';
import { requireEquality } from './comparability.js';
import { comparisonType } from './comparison.js';
import { convert, mismatch, tryConvert } from './operands.js';

/**
 * Two expressions as keys of the type that a comparison would give them. A time that does not fit that type can equal
 * none on the other side, and becomes null, unless `nullsMatter`: then it fails the run, as it would in a comparison.
 */
export function bindKey(caller: string, left: BoundExpression, right: BoundExpression, nullsMatter = false): JoinKey {
  for (const side of [left, right]) requireEquality(caller, side);
  const common = comparisonType(computedAs(left.type), computedAs(right.type));
  if (!common) throw mismatch((first, second) => `${caller} cannot compare ${first} with ${second}`, left, right);
  const type = common.kind === 'null' ? BOOL : common;
  // Inside a nested value a null equals a null, so there a lenient cast would make false matches.
  const isLenient = !nullsMatter && !isNested(type);
  const asKey = (side: BoundExpression): BoundExpression =>
    isLenient && castCanFail(side.type, type) ? tryConvert(side, type) : convert(side, type);
  return { left: asKey(left), right: asKey(right) };
}
