import { TimePart } from '../../../kernels/codes.js';
import type { TimeFunction } from '../../../plan/calls/time.js';
import type { Implementation, ResultSize } from '../implementation.js';
import { diff, plus, timePart, truncate } from './time.js';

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
  truncate,
  plus,
  diff,
};

export const TIME_GROWTH: Partial<Record<TimeFunction, ResultSize>> = {};
