import { describeValue, invalidPlan, suggest } from '../../errors/messages.js';
import type { FunctionOptions } from '../../plan/calls/calls.js';
import { CALENDAR_UNITS, type CalendarUnit } from '../../plan/calls/time.js';
import { offsetsOf } from '../../types/time-zones.js';
import { checkOptions, wrongArgument } from '../arguments.js';
import type { Constant, Typed } from '../typing/value-types.js';
import { CALL, type Holding, type OperandOf, type Receiver, type Yielding } from './receiver.js';
import { TextMethods } from './text-methods.js';

/** Where the calendar and the clock are read. */
export interface TimeOptions {
  /** An IANA name such as `'Europe/Oslo'`, or an offset such as `'+05:30'`. The default is UTC, never the host's. */
  readonly timeZone?: string;
}

/** Whole numbers of units, each a plain value or an expression. */
export type Duration = { readonly [Unit in CalendarUnit as `${Unit}s`]?: OperandOf<number | bigint> };

/** ISO text is a date when it is a literal. */
type Instants = Holding<Date> | Constant<string>;
/** A time of day is a string in rows. */
type Clocks = Holding<Date | string>;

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
   * The start of the unit that this lies in. Weeks start on Monday.
   *
   * @example
   * orders.derive((c) => ({ month: c.placed.truncate('month', { timeZone: 'Europe/Oslo' }) }));
   */
  truncate<V extends Instants>(this: Receiver<V>, unit: CalendarUnit, options?: TimeOptions): Yielding<Date, V> {
    return this[CALL]('truncate', [], { unit: checkUnit('truncate', unit), ...checkZone('truncate', options) });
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
    return this[CALL]('diff', [other], { unit: checkUnit('diff', unit), ...checkZone('diff', options) });
  }
}

function checkUnit(caller: string, unit: CalendarUnit): CalendarUnit {
  if (CALENDAR_UNITS.includes(unit)) return unit;
  if (typeof unit !== 'string') throw wrongArgument(caller, "a unit, such as 'day'", unit);
  throw invalidPlan(`${caller}() has no unit ${describeValue(unit)}. ${suggest(unit, CALENDAR_UNITS)}`);
}

function checkZone(caller: string, options: unknown): FunctionOptions {
  const { timeZone } = checkOptions(caller, options, ['timeZone']);
  if (timeZone === undefined) return {};
  if (typeof timeZone === 'string' && offsetsOf(timeZone)) return { timeZone };
  throw wrongArgument(caller, "a known time zone, such as 'Europe/Oslo' or '+05:30'", timeZone);
}
