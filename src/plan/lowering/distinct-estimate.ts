// A sparse HyperLogLog, kept as the rows of a grouping. A value's hash picks one of m registers, and each register
// keeps its least hash whole, where the dense form has room only for its leading zeros. Read as a part u of the range
// of hashes, the least of about λ hashes has the density λe^(-λu), and a register is empty with the chance e^(-λ). So
// with k registers in use, the likeliest count is
//
//   m·λ = m·k / (m - k + Σu)
//
// which is k for small counts, needs no correction of bias, and is the same in any order of rows because the sum is
// exact.

import { decimal, FLOAT64, INT64, INTEGER, MAX_PRECISION } from '../../types/data-type.js';
import type { Result } from '../bound/aggregates.js';
import { constant } from '../bound/expressions.js';
import type { Arithmetic, BoundExpression, BoundPlan } from '../bound/plan.js';
import { project } from '../bound/projections.js';
import { convert } from '../typing/operands.js';
import type { Grouping } from './grouping.js';

/** The standard error is one over the root of this, 0.4%, so that an estimate is seldom out by 1%. */
const REGISTERS = 2 ** 16;
const HASH_RANGE = 2 ** 63;

function compute(left: BoundExpression, how: Arithmetic, right: BoundExpression): BoundExpression {
  return { op: 'arithmetic', how, args: [left, right], type: left.type, nullable: true };
}

const float = (value: number): BoundExpression => constant(String(value), FLOAT64);

/** The plan that puts out the keys and then the result of `approxCountDistinct`. */
export function estimateDistinct(grouping: Grouping, { aggregate, field }: Result): BoundPlan {
  const hash: BoundExpression = { op: 'hash', args: [aggregate.input!], type: INT64, nullable: true };
  const register = compute(hash, 'mod', constant(String(REGISTERS), INT64));
  const least = grouping.intermediate({ fn: 'min', input: hash, type: INT64 });
  const registers = grouping.subdivided([[grouping.freshName('register'), register]], [least]);

  const count = grouping.intermediate({ fn: 'count', input: least.column, type: INTEGER });
  const sum = grouping.intermediate({ fn: 'sum', input: least.column, type: decimal(MAX_PRECISION, 0) });
  const totals = registers.over(registers.aggregate([count, sum]));

  const used = convert(count.column, FLOAT64);
  const parts = compute(convert(sum.column, FLOAT64), 'div', float(HASH_RANGE));
  const load = compute(used, 'div', compute(compute(float(REGISTERS), 'sub', used), 'add', parts));
  const estimate = convert(compute(float(REGISTERS), 'mul', load), INTEGER);
  const orZero: BoundExpression = {
    op: 'coalesce',
    args: [estimate, constant('0', INTEGER)],
    type: INTEGER,
    nullable: false,
  };
  return project(totals.input, [...totals.keys, [field.name, orZero]]);
}
