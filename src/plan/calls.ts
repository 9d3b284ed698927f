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

/** What a call is given apart from its arguments. It is the same for every row, and is plain data. */
export interface FunctionOptions {
  readonly digits?: number;
  /** The character that makes the next one in a pattern stand for itself. */
  readonly escape?: string;
  /** Of a regular expression. */
  readonly source?: string;
  readonly flags?: string;
  readonly unit?: CalendarUnit;
  /** The unit of each argument after the first. */
  readonly units?: readonly CalendarUnit[];
  /** Absent for UTC. */
  readonly timeZone?: string;
}

/** Each has a signature in `plan/functions/` and an implementation in `compute/functions/`. */
export type FunctionName =
  | ('round' | 'floor' | 'ceil' | 'sqrt' | 'ln' | 'exp' | 'pow')
  | ('startsWith' | 'endsWith' | 'contains' | 'like' | 'matches')
  | ('concat' | 'lower' | 'upper' | 'trim' | 'length' | 'slice' | 'replace' | 'split')
  | ('date' | 'year' | 'quarter' | 'month' | 'day' | 'weekday' | 'hour' | 'minute' | 'second')
  | ('truncate' | 'plus' | 'diff');
