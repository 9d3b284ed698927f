import { type Fraction, floor, powerOfTen } from './fractions.js';

/** Timestamps have no leap seconds, so every day is this long. */
export const SECONDS_PER_DAY = 86_400n;
export const MILLISECONDS_PER_DAY = 86_400_000;

/** The calendar repeats after 400 years, which lets `Date` serve for years beyond its range. */
const YEARS_PER_CYCLE = 400;
const DAYS_PER_CYCLE = 146_097;

const TIME = /^([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?$/;
const INSTANT = /^(\d{4}|[+-]\d{4,9})-(\d\d)-(\d\d)(?:[T ]([\d:.]+)(?:Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/;

/** Seconds since midnight for `HH:MM`, `HH:MM:SS` or `HH:MM:SS.fraction`. */
export function parseTime(text: string): Fraction | undefined {
  const match = TIME.exec(text);
  if (!match) return undefined;
  const [, hours, minutes, seconds = '0', fraction = ''] = match;
  const whole = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return { numerator: BigInt(`${whole}${fraction}`), denominator: powerOfTen(fraction.length) };
}

/** Seconds since the epoch for an ISO date, perhaps with a time, which is in UTC unless it has an offset. */
export function parseInstant(text: string): Fraction | undefined {
  const match = INSTANT.exec(text);
  if (!match) return undefined;
  const [, year, month, day, clock = '00:00', sign, offsetHours = '0', offsetMinutes = '0'] = match;
  const days = daysSinceEpoch(Number(year), Number(month), Number(day));
  const time = parseTime(clock);
  if (days === undefined || !time) return undefined;
  const offset = (sign === '-' ? -1 : 1) * (Number(offsetHours) * 3600 + Number(offsetMinutes) * 60);
  const midnight = BigInt(days) * SECONDS_PER_DAY - BigInt(offset);
  return { numerator: midnight * time.denominator + time.numerator, denominator: time.denominator };
}

/** Undefined for a day that does not exist. */
export function daysSinceEpoch(year: number, month: number, day: number): number | undefined {
  const cycles = Math.floor((year - 2000) / YEARS_PER_CYCLE);
  const date = new Date(Date.UTC(year - cycles * YEARS_PER_CYCLE, month - 1, day));
  // `Date` rolls a day that does not exist over into another month.
  if (date.getUTCMonth() !== month - 1) return undefined;
  return date.getTime() / MILLISECONDS_PER_DAY + cycles * DAYS_PER_CYCLE;
}

/** `YYYY-MM-DD`, with a sign for years outside 0 to 9999. */
export function formatDate(days: number): string {
  const cycles = Math.floor(days / DAYS_PER_CYCLE);
  const date = new Date((days - cycles * DAYS_PER_CYCLE) * MILLISECONDS_PER_DAY);
  const year = date.getUTCFullYear() + cycles * YEARS_PER_CYCLE;
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${String(Math.abs(year)).padStart(4, '0')}${date.toISOString().slice(4, 10)}`;
}

/** `HH:MM:SS`, then any fraction without trailing zeros. The denominator is a power of ten. */
export function formatTime({ numerator, denominator }: Fraction): string {
  if (numerator < 0n) return `-${formatTime({ numerator: -numerator, denominator })}`;
  const seconds = numerator / denominator;
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => String(part).padStart(2, '0'));
  const fraction = String(denominator + (numerator % denominator)).slice(1);
  return `${clock.join(':')}${`.${fraction}`.replace(/\.?0*$/, '')}`;
}

/** The date and time in UTC of so many seconds since the epoch. The denominator is a power of ten. */
export function formatInstant({ numerator, denominator }: Fraction): string {
  const ticksPerDay = denominator * SECONDS_PER_DAY;
  const days = floor({ numerator, denominator: ticksPerDay });
  return `${formatDate(Number(days))}T${formatTime({ numerator: numerator - days * ticksPerDay, denominator })}`;
}
