import { TimePart } from '../../../kernels/codes.js';
import type { TimeFunction } from '../../../plan/calls/time.js';
import type { Implementation, ResultSize } from '../implementation.js';
import { epoch, fromEpoch } from './epochs.js';
import { format, formattedSize, parse, tryParse } from './patterns.js';
import { diff, plus, shift, timePart, truncate } from './time.js';

export const TIME_IMPLEMENTATIONS: Readonly<Record<TimeFunction, Implementation>> = {
  date: timePart(TimePart.Date),
  year: timePart(TimePart.Year),
  quarter: timePart(TimePart.Quarter),
  month: timePart(TimePart.Month),
  day: timePart(TimePart.Day),
  weekday: timePart(TimePart.Weekday),
  hour: timePart(TimePart.Hour),
  minute: timePart(TimePart.Minute),
  second: timePart(TimePart.Second),
  isoYear: timePart(TimePart.IsoYear),
  isoWeek: timePart(TimePart.IsoWeek),
  dayOfYear: timePart(TimePart.DayOfYear),
  truncate,
  plus,
  diff,
  parseTimestamp: parse('tryParseTimestamp'),
  tryParseTimestamp: tryParse,
  parseDate: parse('tryParseDate'),
  tryParseDate: tryParse,
  format,
  fromEpoch,
  epoch,
  assumeZone: shift(false),
  toZone: shift(true),
};

export const TIME_GROWTH: Partial<Record<TimeFunction, ResultSize>> = { format: formattedSize };
