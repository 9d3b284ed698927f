import type { BoundExpression } from '../bound/plan.js';
import { ascending } from '../bound/sorts.js';
import type { BoundWindow } from '../bound/window.js';
import type { WindowResult } from '../bound/windows.js';
import { isLong } from '../literals/long-list.js';
import { suits } from './window-sorts.js';

/**
 * The most rows of each group that are worth picking before the sort. Every group has room for that many keys, and
 * those of a dense rank are searched one by one.
 */
const MOST: Partial<Record<BoundWindow['fn'], number>> = { rowNumber: 100_000, rank: 100_000, denseRank: 256 };

/** The greatest value of a column that a condition lets through, if it names one. */
function ceilingOf(condition: BoundExpression, name: string): number {
  if (condition.op === 'and')
    return condition.args.reduce((least, part) => Math.min(least, ceilingOf(part, name)), Infinity);
  if (condition.op !== 'compare' && condition.op !== 'isIn') return Infinity;
  const [subject, bound] = condition.args;
  if (subject.op !== 'column' || subject.name !== name) return Infinity;
  if (condition.op === 'isIn')
    return isLong(condition.values)
      ? Infinity
      : condition.values.reduce<number>((most, value) => Math.max(most, Number(value)), 0);
  if (bound?.op !== 'literal') return Infinity;
  if (condition.how === 'lt') return Number(bound.value) - 1;
  return condition.how === 'lte' || condition.how === 'eq' ? Number(bound.value) : Infinity;
}

/** A ranking that conditions allow only the first `count` of, if no window of its step looks beyond those rows. */
export function findTop(
  results: readonly WindowResult[],
  conditions: readonly BoundExpression[],
): { window: BoundWindow; count: number } | undefined {
  for (const { window, field } of results) {
    const count = Math.max(1, Math.min(...conditions.map((condition) => ceilingOf(condition, field.name))));
    if (count > (MOST[window.fn] ?? 0)) continue;
    // Without an order, all rows tie for the first rank.
    if (window.orderBy.length === 0 && window.fn !== 'rowNumber') continue;
    const keys = [...window.partitionBy.map(ascending), ...window.orderBy];
    const looksBack = (other: BoundWindow): boolean =>
      (other.fn in MOST || other.fn === 'lag') &&
      other.partitionBy.length === window.partitionBy.length &&
      other.orderBy.length === window.orderBy.length &&
      suits(keys, other);
    if (results.every((result) => looksBack(result.window))) return { window, count };
  }
  return undefined;
}
