import { isDate } from 'node:util/types';
import { MILLISECONDS_PER_DAY } from '../../types/iso-text.js';
import { PreciseDate } from './precise-date.js';

const MILLISECONDS_PER_MINUTE = 60_000;

/**
 * The days since 1970 of a `Date` at midnight UTC. With `converts`, it may also be at the start of a day in the
 * process's time zone, as database drivers give a date. No instant is both for two different days.
 */
export function dayOf(value: unknown, converts: boolean): number | undefined {
  if (!(value instanceof Date || isDate(value))) return undefined;
  const time = value.getTime();
  if (Number.isNaN(time) || (value instanceof PreciseDate && value.epochNanoseconds % 1_000_000n !== 0n))
    return undefined;
  const day = time / MILLISECONDS_PER_DAY;
  if (Number.isInteger(day)) return day;
  if (!converts) return undefined;
  const localDay = (time - value.getTimezoneOffset() * MILLISECONDS_PER_MINUTE) / MILLISECONDS_PER_DAY;
  if (Number.isInteger(localDay)) return localDay;
  // Where clocks go forward at midnight a day starts later, and old offsets have seconds that the one above leaves out.
  return new Date(time).setHours(0, 0, 0, 0) === time ? Math.round(localDay) : undefined;
}
