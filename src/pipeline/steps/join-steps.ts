import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import type { LogicalStep, SetOperation } from '../../plan/logical/plan.js';
import { checkNames, checkOptions, planOf, wrongArgument } from '../arguments.js';
import { overBothSides, resolveExpression } from '../expression/resolve.js';
import type { JoinType } from './join-types.js';

const JOIN_TYPES: readonly JoinType[] = ['inner', 'left', 'right', 'full', 'semi', 'anti', 'cross'];

/** The step for `join`. */
export function join(right: unknown, options: unknown): LogicalStep {
  const plan = planOf('join', right);
  const given = checkOptions('join', options, ['on', 'type', 'where', 'suffix', 'nullsEqual']);
  const { where, suffix = '_right', nullsEqual = false } = given;
  const type = given.type === undefined ? 'inner' : JOIN_TYPES.find((known) => known === given.type);
  if (!type) throw wrongArgument('join', `a type among ${JOIN_TYPES.map(quote).join(', ')}`, given.type);
  if (typeof suffix !== 'string') throw wrongArgument('join', 'a suffix that is text', suffix);
  if (typeof nullsEqual !== 'boolean')
    throw wrongArgument('join', `true or false for ${quote('nullsEqual')}`, nullsEqual);
  const on = keyPairs('join', given.on);
  if (nullsEqual && on.length === 0)
    throw invalidPlan('nullsEqual applies to the keys in `on`, and this join() has none.');
  if (type === 'cross' && on.length > 0) throw invalidPlan("A cross join has no keys. Leave out `on`, or use 'inner'.");
  if (type !== 'cross' && on.length === 0 && where === undefined) {
    throw invalidPlan("join() needs keys in `on`, or a `where`. To pair every row with every row, use type: 'cross'.");
  }
  return {
    op: 'join',
    right: plan,
    type: type === 'cross' ? 'inner' : type,
    on,
    suffix,
    nullsEqual,
    ...(where !== undefined && { where: resolveExpression('join', overBothSides(where)) }),
  };
}

/** The step for `joinAsOf`. */
export function joinAsOf(right: unknown, options: unknown): LogicalStep {
  const plan = planOf('joinAsOf', right);
  const given = checkOptions('joinAsOf', options, ['on', 'by', 'direction', 'suffix']);
  const { direction = 'backward', suffix = '_right' } = given;
  if (direction !== 'backward' && direction !== 'forward') {
    throw wrongArgument('joinAsOf', 'a direction of "backward" or "forward"', direction);
  }
  if (typeof suffix !== 'string') throw wrongArgument('joinAsOf', 'a suffix that is text', suffix);
  const on = keyPairs('joinAsOf', given.on);
  if (on.length !== 1) throw invalidPlan('joinAsOf() needs one key in `on`. Keys that must be equal go in `by`.');
  const keys = [...keyPairs('joinAsOf', given.by), ...on];
  return { op: 'join', right: plan, type: 'left', on: keys, suffix, asOf: direction };
}

/** The step for `union`. */
export function union(others: readonly unknown[]): LogicalStep {
  return { op: 'union', others: others.map((other) => planOf('union', other)) };
}

/** The step for `intersect` or `except`. */
export function setOperation(op: SetOperation['op'], other: unknown, more: readonly unknown[]): LogicalStep {
  if (more.length > 0) throw invalidPlan(`${op}() takes one pipeline. For several, write .${op}(first).${op}(second).`);
  return { op, right: planOf(op, other) };
}

/** Checks keys that are given as a name, names, or pairs of names. */
export function keyPairs(caller: string, on: unknown): [left: string, right: string][] {
  if (on === undefined) return [];
  if (typeof on === 'string' || Array.isArray(on)) return checkNames(caller, [on].flat()).map((name) => [name, name]);
  const wanted = "keys as a name, an array of names, or pairs such as { customerId: 'id' }";
  if (!isPlainObject(on)) throw wrongArgument(caller, wanted, on);
  return Object.entries(on).map(([left, right]) => {
    if (typeof right !== 'string') throw wrongArgument(caller, wanted, right);
    return [left, right];
  });
}
