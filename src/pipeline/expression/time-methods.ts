import { describeValue, invalidPlan, suggest } from '../../errors/messages.js';
import { wholeNumber } from '../../errors/options.js';
import type { FunctionOptions } from '../../plan/calls/calls.js';
import {
  CALENDAR_UNITS,
  type CalendarUnit,
  EPOCH_UNITS,
  type EpochUnit,
  type TimeFunction,
} from '../../plan/calls/time.js';
import { readingSteps, writingSteps } from '../../plan/functions/time-pattern.js';
import { offsetsOf } from '../../types/time-zones.js';
import { checkOptions, checkText, wrongArgument } from '../arguments.js';
import type { Constant, Numbers, Typed } from '../typing/value-types.js';
import type { Expression } from './expression.js';
import { CALL, type Holding, type OperandOf, type Receiver, type Yielding } from './receiver.js';
import { TextMethods } from './text-methods.js';

/** Where the calendar and the clock are read. */
export interface TimeOptions {
  /** An IANA name such as `'Europe/Oslo'`, or an offset such as `'+05:30'`. The default is UTC, never the host's. */
  readonly timeZone?: string;
}

/** The options of `truncate`. */
export interface TruncateOptions extends TimeOptions {
  /** How many units make one bucket, such as 15 for quarters of an hour. The default is 1. */
  readonly every?: number;
}

/** Whole numbers of units, each a plain value or an expression. */
export type Duration = { readonly [Unit in CalendarUnit as `${Unit}s`]?: OperandOf<number | bigint> };

/** ISO text is a date when it is a literal. */
type Instants = Holding<Date> | Constant<string>;
/** A time of day is a string in rows. */
type Clocks = Holding<Date | string>;

/** Buckets of this many of any unit still start within the range of a date. */
const MOST_UNITS_PER_BUCKET = 1_000_000;

/** The functions of dates and times. Values that have no zone are never shifted. */
export class TimeMethods extends TextMethods {
  /** The day that this falls on, as a date. */
  date<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<Date, V> {
    return this[CALL]('date', [], checkZone('date', options));
  }

  /** The year. 1 BC is 0. */
  year<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('year', [], checkZone('year', options));
  }

  /** The quarter of the year, from 1 to 4. */
  quarter<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('quarter', [], checkZone('quarter', options));
  }

  /** The month, from 1 to 12. */
  month<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('month', [], checkZone('month', options));
  }

  /** The day of the month, from 1. */
  day<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('day', [], checkZone('day', options));
  }

  /** The day of the week, from 1 for Monday to 7 for Sunday. */
  weekday<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('weekday', [], checkZone('weekday', options));
  }

  /** The day of the year, from 1 to 366. */
  dayOfYear<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('dayOfYear', [], checkZone('dayOfYear', options));
  }

  /** The week of ISO 8601, from 1 to 53. It starts on Monday, and belongs to `isoYear`, which is not always `year`. */
  isoWeek<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('isoWeek', [], checkZone('isoWeek', options));
  }

  /** The year that `isoWeek` belongs to, which is the year of that week's Thursday. */
  isoYear<V extends Instants>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('isoYear', [], checkZone('isoYear', options));
  }

  /** The hour, from 0 to 23. */
  hour<V extends Clocks>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('hour', [], checkZone('hour', options));
  }

  /** The minute, from 0 to 59. */
  minute<V extends Clocks>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('minute', [], checkZone('minute', options));
  }

  /** The whole second, from 0 to 59. */
  second<V extends Clocks>(this: Receiver<V>, options?: TimeOptions): Yielding<number, V> {
    return this[CALL]('second', [], checkZone('second', options));
  }

  /**
   * The start of the unit that this lies in, or of its bucket of `every` units. Weeks start on Monday.
   *
   * @example
   * orders.derive((c) => ({
   *   month: c.placed.truncate('month', { timeZone: 'Europe/Oslo' }),
   *   slot: c.placed.truncate('minute', { every: 15 }),
   * }));
   */
  truncate<V extends Instants>(this: Receiver<V>, unit: CalendarUnit, options?: TruncateOptions): Yielding<Date, V> {
    const { every = 1, ...zone } = checkOptions('truncate', options, ['every', 'timeZone']);
    const bucket = bucketOf(checkUnit('truncate', unit, CALENDAR_UNITS), every);
    return this[CALL]('truncate', [], { ...bucket, ...checkZone('truncate', zone) });
  }

  /**
   * This moved by months, then by days, then by elapsed time. A day that the new month lacks becomes its last.
   *
   * @example
   * invoices.derive((c) => ({ due: c.issued.plus({ months: 1, days: c.graceDays }) }));
   */
  plus<V extends Instants, D extends Duration>(
    this: Receiver<V>,
    duration: D & Record<Exclude<keyof D, keyof Duration>, never>,
    options?: TimeOptions,
  ): Yielding<Date, V, Exclude<D[keyof D], undefined>> {
    const names = CALENDAR_UNITS.map((unit) => `${unit}s` as const);
    const amounts = checkOptions('plus', duration, names);
    const units = CALENDAR_UNITS.filter((unit) => amounts[`${unit}s`] !== undefined);
    if (units.length === 0) throw invalidPlan('plus() needs at least one amount, as in { days: 1 }.');
    const others = units.map((unit) => amounts[`${unit}s`]);
    return this[CALL]('plus', others, { units, ...checkZone('plus', options) });
  }

  /**
   * This less `other`, as the number of the unit's boundaries between them: 1 February is a month after 31 January.
   * Weeks are whole runs of seven days.
   *
   * @example
   * orders.derive((c) => ({ wait: c.shipped.diff(c.placed, 'day') }));
   */
  diff<V extends Instants, O extends Date | string | null | Typed<Instants>>(
    this: Receiver<V>,
    other: O,
    unit: CalendarUnit,
    options?: TimeOptions,
  ): Yielding<number, V, O> {
    return this[CALL]('diff', [other], {
      unit: checkUnit('diff', unit, CALENDAR_UNITS),
      ...checkZone('diff', options),
    });
  }

  /**
   * Reads text by a strftime pattern, and fails the run if it does not fit. The result is an instant if the pattern has
   * `%z` or there is a `timeZone`, and otherwise a timestamp without a zone.
   *
   * @example
   * hits.derive((c) => ({ at: c.time.parseTimestamp('%d/%b/%Y:%H:%M:%S %z') }));
   */
  parseTimestamp<V extends Holding<string>>(
    this: Receiver<V>,
    pattern: string,
    options?: TimeOptions,
  ): Yielding<Date, V> {
    return parse(this, 'parseTimestamp', pattern, options);
  }

  /** As `parseTimestamp`, but text that does not fit gives null. */
  tryParseTimestamp<V extends Holding<string>>(
    this: Receiver<V>,
    pattern: string,
    options?: TimeOptions,
  ): Yielding<Date | null, V> {
    return parse(this, 'tryParseTimestamp', pattern, options);
  }

  /**
   * Reads text as a date by a strftime pattern, and fails the run if it does not fit.
   *
   * @example
   * invoices.derive((c) => ({ issued: c.issued.parseDate('%d.%m.%Y') }));
   */
  parseDate<V extends Holding<string>>(this: Receiver<V>, pattern: string): Yielding<Date, V> {
    return parse(this, 'parseDate', pattern);
  }

  /** As `parseDate`, but text that does not fit gives null. */
  tryParseDate<V extends Holding<string>>(this: Receiver<V>, pattern: string): Yielding<Date | null, V> {
    return parse(this, 'tryParseDate', pattern);
  }

  /**
   * A date, a timestamp or a time of day as text, by a strftime pattern. Names are in English.
   *
   * @example
   * orders.derive((c) => ({ month: c.placed.format('%Y-%m', { timeZone: 'Europe/Oslo' }) }));
   */
  format<V extends Clocks>(this: Receiver<V>, pattern: string, options?: TimeOptions): Yielding<string, V> {
    writingSteps(checkPattern('format', pattern));
    return this[CALL]('format', [], { pattern, ...checkZone('format', options) });
  }

  /**
   * The instant that lies this many units after 1970-01-01 00:00 UTC.
   *
   * @example
   * events.derive((c) => ({ at: c.millis.fromEpoch('ms') }));
   */
  fromEpoch<V extends Numbers>(this: Receiver<V>, unit: EpochUnit): Yielding<Date, V> {
    return this[CALL]('fromEpoch', [], { epochUnit: checkUnit('fromEpoch', unit, EPOCH_UNITS) });
  }

  /**
   * The whole units since 1970-01-01 00:00 UTC, or for a time of day since midnight. Microseconds and nanoseconds are
   * an `int64`, as they may not fit a number.
   */
  epoch<V extends Clocks, Unit extends EpochUnit>(
    this: Receiver<V>,
    unit: Unit,
  ): Yielding<Unit extends 's' | 'ms' ? number : bigint, V> {
    return this[CALL]('epoch', [], { epochUnit: checkUnit('epoch', unit, EPOCH_UNITS) });
  }

  /**
   * The instant at which a zone's clocks show this wall-clock time, or at which this date starts there.
   *
   * @example
   * tills.derive((c) => ({ at: c.localTime.assumeZone('Europe/Oslo') }));
   */
  assumeZone<V extends Instants>(this: Receiver<V>, zone: string): Yielding<Date, V> {
    return this[CALL]('assumeZone', [], { timeZone: knownZone('assumeZone', zone) });
  }

  /**
   * What a zone's clocks show at this instant, as a timestamp without a zone.
   *
   * @example
   * orders.derive((c) => ({ localTime: c.placed.toZone('Europe/Oslo') }));
   */
  toZone<V extends Instants>(this: Receiver<V>, zone: string): Yielding<Date, V> {
    return this[CALL]('toZone', [], { timeZone: knownZone('toZone', zone) });
  }
}

function parse<Result>(
  text: Receiver<unknown>,
  fn: TimeFunction,
  pattern: string,
  options?: TimeOptions,
): Expression<Result> {
  readingSteps(fn, checkPattern(fn, pattern));
  return text[CALL](fn, [], { pattern, ...checkZone(fn, options) });
}

function checkPattern(caller: string, pattern: unknown): string {
  return checkText(caller, "a strftime pattern, such as '%Y-%m-%d'", pattern);
}

function checkUnit<Unit extends string>(caller: string, unit: Unit, known: readonly Unit[]): Unit {
  if (known.includes(unit)) return unit;
  if (typeof unit !== 'string') throw wrongArgument(caller, `a unit, such as '${known[0]}'`, unit);
  throw invalidPlan(`${caller}() has no unit ${describeValue(unit)}. ${suggest(unit, known)}`);
}

/** Buckets of milliseconds are not read on a zone's clocks, so whole seconds of them become seconds. */
function bucketOf(unit: CalendarUnit, every: unknown): FunctionOptions {
  const [wanted, accepts] = wholeNumber(1, MOST_UNITS_PER_BUCKET);
  if (typeof every !== 'number' || !accepts(every))
    throw wrongArgument('truncate', `an every that is ${wanted}`, every);
  if (unit === 'millisecond' && every % 1000 === 0) return bucketOf('second', every / 1000);
  return every === 1 ? { unit } : { unit, every };
}

function knownZone(caller: string, zone: unknown): string {
  if (typeof zone === 'string' && offsetsOf(zone)) return zone;
  throw wrongArgument(caller, "a known time zone, such as 'Europe/Oslo' or '+05:30'", zone);
}

function checkZone(caller: string, options: unknown): FunctionOptions {
  const { timeZone } = checkOptions(caller, options, ['timeZone']);
  return timeZone === undefined ? {} : { timeZone: knownZone(caller, timeZone) };
}
