import { FloatFunction, Rounding, TimePart } from '../../kernels/codes.js';
import type { FunctionName } from '../../plan/calls.js';
import type { Implementation } from './implementation.js';
import { changeCase } from './letter-case.js';
import { ofFloat, pow, rounding } from './numbers.js';
import { contains, hasAffix, like, matches } from './search.js';
import { concat, countCharacters, replace, slice, split, trim } from './text.js';
import { diff, plus, timePart, truncate } from './time.js';

export const IMPLEMENTATIONS: Readonly<Record<FunctionName, Implementation>> = {
  round: rounding(Rounding.HalfAway),
  floor: rounding(Rounding.Down),
  ceil: rounding(Rounding.Up),
  sqrt: ofFloat(FloatFunction.Sqrt),
  ln: ofFloat(FloatFunction.Ln),
  exp: ofFloat(FloatFunction.Exp),
  pow,

  startsWith: hasAffix('start'),
  endsWith: hasAffix('end'),
  contains,
  like,
  matches,
  concat,
  lower: changeCase('lower'),
  upper: changeCase('upper'),
  trim,
  length: countCharacters,
  slice,
  replace,
  split,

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
