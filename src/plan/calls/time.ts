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

export interface TimeCallOptions {
  readonly unit?: CalendarUnit;
  /** The unit of each argument after the first. */
  readonly units?: readonly CalendarUnit[];
  /** Absent for UTC. */
  readonly timeZone?: string;
}

export type TimeFunction =
  | ('date' | 'year' | 'quarter' | 'month' | 'day' | 'weekday' | 'hour' | 'minute' | 'second')
  | ('truncate' | 'plus' | 'diff');
