export const CALENDAR_UNITS = [
  'year',
  'quarter',
  'month',
  'week',
  'day',
  'hour',
  'minute',
  'second',
  'millisecond',
] as const;

/** A unit of the calendar or of the clock. */
export type CalendarUnit = (typeof CALENDAR_UNITS)[number];

/** Whether the unit has a fixed length, as days and longer ones do not. */
export function isClockUnit(unit: CalendarUnit): boolean {
  return CALENDAR_UNITS.indexOf(unit) > CALENDAR_UNITS.indexOf('day');
}

export const EPOCH_UNITS = ['s', 'ms', 'us', 'ns'] as const;

/** What a count since 1970 is of: seconds, milliseconds, microseconds or nanoseconds. */
export type EpochUnit = (typeof EPOCH_UNITS)[number];

/** The digits after the point that a number of seconds needs for each unit. */
export const EPOCH_DIGITS: Readonly<Record<EpochUnit, number>> = { s: 0, ms: 3, us: 6, ns: 9 };

export interface TimeCallOptions {
  readonly unit?: CalendarUnit;
  /** How many units make a bucket. Absent for one. */
  readonly every?: number;
  readonly epochUnit?: EpochUnit;
  /** A strftime pattern. */
  readonly pattern?: string;
  /** The unit of each argument after the first. */
  readonly units?: readonly CalendarUnit[];
  /** Absent for UTC. */
  readonly timeZone?: string;
}

export type TimeFunction =
  | ('date' | 'year' | 'quarter' | 'month' | 'day' | 'weekday' | 'hour' | 'minute' | 'second')
  | ('isoYear' | 'isoWeek' | 'dayOfYear')
  | ('truncate' | 'plus' | 'diff')
  | ('parseTimestamp' | 'tryParseTimestamp' | 'parseDate' | 'tryParseDate' | 'format')
  | ('fromEpoch' | 'epoch' | 'assumeZone' | 'toZone');
