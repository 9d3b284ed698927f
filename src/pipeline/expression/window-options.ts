import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { toLiteral } from '../../plan/literals/literals.js';
import type { LogicalExpression, LogicalSortKey } from '../../plan/logical/plan.js';
import type { LogicalOffset, LogicalWindow } from '../../plan/logical/window.js';
import { checkOptions, wrongArgument } from '../arguments.js';
import { Expression } from './expression.js';
import { Ordering } from './ordering.js';

const MONTHS = { years: 12, quarters: 3, months: 1 };
const NANOSECONDS = {
  weeks: 604_800_000_000_000n,
  days: 86_400_000_000_000n,
  hours: 3_600_000_000_000n,
  minutes: 60_000_000_000n,
  seconds: 1_000_000_000n,
  milliseconds: 1_000_000n,
  microseconds: 1000n,
  nanoseconds: 1n,
};
/** Kernels take months as an i32. */
const MAX_MONTHS = 2 ** 31 - 1;

/** Checks the argument of `over`, as far as that can be done without a schema. */
export function resolveWindow(options: unknown): LogicalWindow {
  const given = checkOptions('over', options, ['partitionBy', 'orderBy', 'rows', 'range']);
  const { partitionBy = [], orderBy = [], rows, range } = given;
  if (rows !== undefined && range !== undefined) throw invalidPlan('over() takes rows or range, but not both.');
  return {
    partitionBy: [partitionBy].flat().map((key) => keyOf('partitionBy', key)),
    orderBy: [orderBy].flat().map(sortKeyOf),
    ...(rows !== undefined && { frame: frameOf('rows', rows, rowOffset) }),
    ...(range !== undefined && { frame: frameOf('range', range, rangeOffset) }),
  };
}

/** The condition that makes a function skip the nulls of its value, if its options ask for that. */
export function skippingNulls(
  caller: string,
  value: LogicalExpression,
  options: unknown,
): { where?: LogicalExpression } {
  const { ignoreNulls = false } = checkOptions(caller, options, ['ignoreNulls']);
  if (typeof ignoreNulls !== 'boolean') throw wrongArgument(caller, 'ignoreNulls: true or false', ignoreNulls);
  return ignoreNulls ? { where: { op: 'isNotNull', args: [value] } } : {};
}

/** Checks a count that starts from 1. */
export function checkPositive(caller: string, what: string, value: unknown): number {
  if (Number.isSafeInteger(value) && (value as number) >= 1) return value as number;
  throw wrongArgument(caller, `${what} that is a whole number of 1 or more`, value);
}

function keyOf(option: string, key: unknown): LogicalExpression {
  if (typeof key === 'string') return { op: 'column', name: key };
  if (key instanceof Expression) return key.node;
  throw wrongArgument('over', `a column's name or an expression for each key of ${option}`, key);
}

function sortKeyOf(key: unknown): LogicalSortKey {
  const { target, descending, nullsFirst } =
    key instanceof Ordering ? key : { target: key, descending: false, nullsFirst: false };
  return { expression: keyOf('orderBy', target), descending, nullsFirst };
}

function frameOf(unit: 'rows' | 'range', bounds: unknown, offsetOf: (bound: unknown) => LogicalOffset) {
  if (!Array.isArray(bounds) || bounds.length !== 2)
    throw wrongArgument('over', `${unit}: [start, end], such as [-2, 0]`, bounds);
  const read = (bound: unknown): LogicalOffset => (bound === null ? null : offsetOf(bound));
  return { unit, start: read(bounds[0]), end: read(bounds[1]) };
}

function rowOffset(bound: unknown): LogicalOffset {
  if (Number.isSafeInteger(bound)) return toLiteral(bound);
  throw wrongArgument('over', 'a whole number, or null for no bound, at each end of rows', bound);
}

function rangeOffset(bound: unknown): LogicalOffset {
  if (typeof bound === 'number' || typeof bound === 'bigint' || typeof bound === 'string') return toLiteral(bound);
  if (!isPlainObject(bound))
    throw wrongArgument('over', 'a number, a duration such as { days: -7 }, or null at each end of range', bound);
  const amounts = checkOptions('over', bound, [...Object.keys(MONTHS), ...Object.keys(NANOSECONDS)]);
  const amountOf = (unit: string): number => {
    const amount = amounts[unit] ?? 0;
    if (Number.isSafeInteger(amount)) return amount as number;
    throw wrongArgument('over', `a whole number of ${unit}`, amount);
  };
  const months = Object.entries(MONTHS).reduce((sum, [unit, size]) => sum + size * amountOf(unit), 0);
  const nanoseconds = Object.entries(NANOSECONDS).reduce(
    (sum, [unit, size]) => sum + size * BigInt(amountOf(unit)),
    0n,
  );
  if (Math.abs(months) > MAX_MONTHS)
    throw invalidPlan('over() has an offset of too many months. Use null for no bound.');
  return { kind: 'duration', months, nanoseconds: String(nanoseconds) };
}
