import { describeValue, invalidPlan } from '../../errors/messages.js';
import { formatDate, parseInstant, SECONDS_PER_DAY } from '../../types/iso-text.js';
import { checkOptions, wrongArgument } from '../arguments.js';
import type { Expression } from '../expression/expression.js';
import { col, lit } from '../expression/functions.js';
import type { Pipeline } from '../steps/pipeline.js';
import { range } from './row-sources.js';

/** How far apart the dates of a `dateRange` are. The amounts are whole numbers, and all have one sign. */
export interface DateStep {
  readonly years?: number;
  readonly quarters?: number;
  readonly months?: number;
  readonly weeks?: number;
  readonly days?: number;
}

const STEP_UNITS = ['years', 'quarters', 'months', 'weeks', 'days'] as const;
/** The mean over the 400 years after which the calendar repeats. */
const DAYS_PER_MONTH = 146_097 / 4800;
/** Any number of months, from any day, falls short of as many mean months by fewer days than this. */
const MOST_SHORTFALL = 10;

/**
 * The dates from `start` up to `end`, which is left out, as the column `date`. Each is ISO text, or a `Date` at midnight
 * UTC. Every date is counted from `start`, so a month at a time from 31 January gives the last day of each month. A
 * negative `step` counts down.
 *
 * @example
 * const months = dateRange('2026-01-01', '2027-01-01', { months: 1 });
 */
export function dateRange(
  start: Date | string,
  end: Date | string,
  step: DateStep = { days: 1 },
): Pipeline<{ date: Date }> {
  const [first, last] = [dayOf('a start', start), dayOf('an end', end)];
  const { months, days } = checkStep(step);
  const mean = months * DAYS_PER_MONTH + days;
  const slack = months === 0 ? 0 : Math.sign(mean) * MOST_SHORTFALL;
  const moved = lit(formatDate(first))
    .cast('date')
    .plus({ months: stepsOf(months), days: stepsOf(days) });
  const dates = range(0, Math.ceil((last - first + slack) / mean)).select({ date: moved });
  // Months differ in length, so a few more are made than may fit.
  if (months === 0) return dates;
  return dates.filter(({ date }) => (mean > 0 ? date.lt(formatDate(last)) : date.gt(formatDate(last))));
}

/** How far each row of a `range` is from the first, in a unit of which one step has `size`. */
function stepsOf(size: number): Expression<number> | undefined {
  if (size === 0) return undefined;
  return size === 1 ? col<number>('id') : col<number>('id').mul(size);
}

/** The days since 1970. */
function dayOf(what: string, value: unknown): number {
  const text = value instanceof Date && !Number.isNaN(value.getTime()) ? value.toISOString() : value;
  const seconds = typeof text === 'string' ? parseInstant(text) : undefined;
  if (!seconds) throw wrongArgument('dateRange', `${what} that is a valid Date, or text such as '2026-01-31'`, value);
  const ticksPerDay = seconds.denominator * SECONDS_PER_DAY;
  if (seconds.numerator % ticksPerDay === 0n) return Number(seconds.numerator / ticksPerDay);
  throw invalidPlan(
    `dateRange() needs ${what} that is a whole day, but ${describeValue(text)} is not at midnight UTC. Write the day ` +
      "as text such as '2026-01-31'. For the day of a Date in UTC, that is date.toISOString().slice(0, 10).",
  );
}

function checkStep(step: unknown): { months: number; days: number } {
  const given = checkOptions('dateRange', step, STEP_UNITS);
  const amounts = STEP_UNITS.map((unit) => {
    const amount = given[unit] ?? 0;
    if (Number.isSafeInteger(amount)) return amount as number;
    throw wrongArgument('dateRange', `a whole number of ${unit}`, amount);
  });
  if (amounts.some((amount) => amount > 0) === amounts.some((amount) => amount < 0))
    throw invalidPlan('dateRange() needs a step that moves one way, such as { days: 1 } or { months: -1 }.');
  const [years = 0, quarters = 0, months = 0, weeks = 0, days = 0] = amounts;
  return { months: 12 * years + 3 * quarters + months, days: 7 * weeks + days };
}
