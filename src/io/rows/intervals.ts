import { fitsI64 } from '../../compute/column/scalars.js';
import { isPlainObject } from '../../errors/messages.js';
import { isRecord } from './row-table.js';

/** An interval as rows have it. */
export interface IntervalParts {
  readonly months: number;
  readonly days: number;
  readonly nanoseconds: bigint;
}

/** The keys of node-postgres's intervals. It leaves out those that are zero. */
const UNITS = new Set(['years', 'months', 'days', 'hours', 'minutes', 'seconds', 'milliseconds']);

const isInt32 = (part: unknown): part is number => typeof part === 'number' && (part | 0) === part;

/** The interval that a value is, or with `converts` stands for, if there is one. */
export function intervalOf(value: unknown, converts: boolean): IntervalParts | undefined {
  const parts = isRecord(value) && 'nanoseconds' in value ? value : converts && fromUnits(value);
  if (!parts || Object.keys(parts).length !== 3) return undefined;
  const { months, days, nanoseconds } = parts;
  const fits = isInt32(months) && isInt32(days) && typeof nanoseconds === 'bigint' && fitsI64(nanoseconds);
  return fits ? { months, days, nanoseconds } : undefined;
}

/** Each unit is a whole number, except that microseconds come as a fraction of `milliseconds`. */
function fromUnits(value: unknown): IntervalParts | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  // An interval of zero has no keys, and nor has a Date or a Map, so the class has to tell.
  if (!isPlainObject(value) && !('toPostgres' in value)) return undefined;
  for (const [unit, amount] of Object.entries(value)) {
    if (!UNITS.has(unit) || !(unit === 'milliseconds' ? Number.isFinite(amount) : Number.isSafeInteger(amount)))
      return undefined;
  }
  const {
    years = 0,
    months = 0,
    days = 0,
    hours = 0,
    minutes = 0,
    seconds = 0,
    milliseconds = 0,
  } = value as Record<string, number>;
  const microseconds = Math.round(milliseconds * 1000);
  if (!Number.isSafeInteger(microseconds) || microseconds / 1000 !== milliseconds) return undefined;
  const wholeSeconds = BigInt(hours) * 3600n + BigInt(minutes) * 60n + BigInt(seconds);
  return { months: 12 * years + months, days, nanoseconds: (wholeSeconds * 1_000_000n + BigInt(microseconds)) * 1000n };
}
