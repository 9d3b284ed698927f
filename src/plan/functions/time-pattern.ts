// Compiles strftime patterns into the steps that kernels follow, and refuses those that cannot mean what was intended.
import { describeValue, invalidPlan } from '../../errors/messages.js';
import { PatternField } from '../../kernels/time-codes.js';
import { asStrftime } from './foreign-patterns.js';

/** One byte of plain text, or one directive. */
export interface PatternStep {
  readonly field: PatternField;
  readonly detail: number;
  /** The directive as the pattern has it, for messages. */
  readonly written: string;
}

/** Room for the text is taken before it is written, so a pattern may not ask for much. */
const MAX_PATTERN_LENGTH = 200;

const DIRECTIVES: Readonly<Record<string, readonly [field: PatternField, detail: number]>> = {
  '%Y': [PatternField.Year, 4],
  '%y': [PatternField.ShortYear, 2],
  '%-y': [PatternField.ShortYear, 1],
  '%G': [PatternField.IsoYear, 4],
  '%q': [PatternField.Quarter, 1],
  '%m': [PatternField.Month, 2],
  '%-m': [PatternField.Month, 1],
  '%b': [PatternField.MonthName, 3],
  '%h': [PatternField.MonthName, 3],
  '%B': [PatternField.MonthName, 0],
  '%d': [PatternField.Day, 2],
  '%-d': [PatternField.Day, 1],
  '%e': [PatternField.SpacedDay, 2],
  '%j': [PatternField.DayOfYear, 3],
  '%-j': [PatternField.DayOfYear, 1],
  '%V': [PatternField.IsoWeek, 2],
  '%U': [PatternField.SundayWeek, 2],
  '%W': [PatternField.MondayWeek, 2],
  '%u': [PatternField.Weekday, 1],
  '%w': [PatternField.SundayWeekday, 1],
  '%a': [PatternField.WeekdayName, 3],
  '%A': [PatternField.WeekdayName, 0],
  '%H': [PatternField.Hour, 2],
  '%-H': [PatternField.Hour, 1],
  '%I': [PatternField.Hour12, 2],
  '%-I': [PatternField.Hour12, 1],
  '%p': [PatternField.Meridiem, 2],
  '%M': [PatternField.Minute, 2],
  '%-M': [PatternField.Minute, 1],
  '%S': [PatternField.Second, 2],
  '%-S': [PatternField.Second, 1],
  '%g': [PatternField.Fraction, 3],
  '%f': [PatternField.Fraction, 6],
  '%n': [PatternField.Fraction, 9],
  '%z': [PatternField.Offset, 0],
  '%:z': [PatternField.Offset, 1],
  '%Z': [PatternField.ZoneName, 0],
  '%%': [PatternField.Byte, '%'.charCodeAt(0)],
};

const SHORTHANDS: Readonly<Record<string, string>> = {
  '%F': '%Y-%m-%d',
  '%x': '%Y-%m-%d',
  '%D': '%m/%d/%y',
  '%T': '%H:%M:%S',
  '%X': '%H:%M:%S',
  '%R': '%H:%M',
  '%c': '%Y-%m-%d %H:%M:%S',
};

/** What to use in place of the directives that other libraries have. */
const SUBSTITUTES: readonly (readonly [directive: RegExp, advice: string])[] = [
  [/^%s$/, "For seconds since 1970, use .epoch('s'), or .cast('int64').fromEpoch('s') on text."],
  [
    /^%(L|N|[.\d]+[fN])$/,
    'For a fraction of a second, write a point and then %g, %f or %n, which have 3, 6 and 9 digits.',
  ],
  [/^%i$/, 'The minute is %M.'],
];

/** The parts of a time, each with the fields that give it. */
const PARTS = {
  year: [PatternField.Year, PatternField.ShortYear, PatternField.IsoYear],
  month: [PatternField.Quarter, PatternField.Month, PatternField.MonthName],
  day: [PatternField.Day, PatternField.SpacedDay],
  'place in the year': [PatternField.DayOfYear, PatternField.IsoWeek, PatternField.SundayWeek, PatternField.MondayWeek],
  weekday: [PatternField.Weekday, PatternField.SundayWeekday, PatternField.WeekdayName],
  hour: [PatternField.Hour, PatternField.Hour12],
  'half of the day': [PatternField.Meridiem],
  minute: [PatternField.Minute],
  second: [PatternField.Second],
  'fraction of a second': [PatternField.Fraction],
  offset: [PatternField.Offset],
};

export const DATE_FIELDS = [PARTS.year, PARTS.month, PARTS.day, PARTS['place in the year'], PARTS.weekday].flat();
export const ZONE_FIELDS = [PatternField.Offset, PatternField.ZoneName];

/** The first step that has one of the fields. */
export function findStep(steps: readonly PatternStep[], fields: readonly PatternField[]): PatternStep | undefined {
  return steps.find(({ field }) => fields.includes(field));
}

function unusable(caller: string, pattern: string, reason: string): Error {
  return invalidPlan(`${caller}() cannot use the pattern ${describeValue(pattern)}: ${reason}`);
}

function plainSteps(text: string): PatternStep[] {
  return Array.from(Buffer.from(text), (detail) => ({ field: PatternField.Byte, detail, written: text }));
}

function stepsOf(caller: string, pattern: string): PatternStep[] {
  return (pattern.match(/%[-:.\d]*.?|[^%]+/gsu) ?? []).flatMap((written) => {
    if (!written.startsWith('%')) return plainSteps(written);
    const shorthand = SHORTHANDS[written];
    if (shorthand) return stepsOf(caller, shorthand).map((step) => ({ ...step, written }));
    const directive = DIRECTIVES[written];
    if (directive) return { field: directive[0], detail: directive[1], written };
    const advice =
      SUBSTITUTES.find(([known]) => known.test(written))?.[1] ??
      `Write %% for a percent sign. The directives are ${Object.keys({ ...DIRECTIVES, ...SHORTHANDS }).join(' ')}.`;
    throw unusable(caller, pattern, `${written} is not a directive. ${advice}`);
  });
}

function compile(caller: string, pattern: string): PatternStep[] {
  if (pattern.length > MAX_PATTERN_LENGTH)
    throw unusable(caller, pattern, `it has over ${MAX_PATTERN_LENGTH} characters, which is the limit.`);
  const steps = stepsOf(caller, pattern);
  if (steps.some(({ field }) => field !== PatternField.Byte)) return steps;
  const meant = asStrftime(pattern);
  const advice = meant ? `Write ${describeValue(meant)} instead.` : 'Write one such as "%Y-%m-%d %H:%M:%S".';
  throw unusable(caller, pattern, `it has no strftime directive, such as %Y for the year. ${advice}`);
}

/** The steps that write a pattern. `%Z` becomes the zone's name, if that is given. */
export function writingSteps(pattern: string, zone?: string): PatternStep[] {
  return compile('format', pattern).flatMap((step) =>
    step.field === PatternField.ZoneName && zone !== undefined ? plainSteps(zone) : step,
  );
}

/** The steps that read a pattern. Any run of white space is one space, and there is none at the ends. */
export function readingSteps(caller: string, pattern: string): PatternStep[] {
  const steps = compile(caller, pattern.replace(/[ \t-\r]+/g, ' ').replace(/^ | $/g, ''));
  const flaw = flawOf(steps);
  if (flaw) throw unusable(caller, pattern, flaw);
  return steps;
}

/** Why reading by the steps would give wrong times without failing, if it would. */
function flawOf(steps: readonly PatternStep[]): string | undefined {
  const find = (...fields: PatternField[]): PatternStep | undefined => findStep(steps, fields);
  const MONTH_OR_MINUTE = 'The month is %m, and the minute is %M.';
  for (const [part, fields] of Object.entries(PARTS)) {
    const [first, second] = steps.filter(({ field }) => fields.includes(field));
    if (!first || !second) continue;
    const advice = part === 'month' || part === 'minute' ? MONTH_OR_MINUTE : 'Keep one of them.';
    return `${first.written} and ${second.written} both give the ${part}. ${advice}`;
  }
  const [month, day, counted] = [find(...PARTS.month), find(...PARTS.day), find(...PARTS['place in the year'])];
  const dated = month ?? day;
  if (counted && dated) return `${counted.written} and ${dated.written} name the day in two ways. Keep one of them.`;
  if (day && !month && find(...PARTS.year)) return `it has a year and a day, but no month. ${MONTH_OR_MINUTE}`;
  if (!find(PatternField.IsoWeek) !== !find(PatternField.IsoYear))
    return 'an ISO week (%V) and an ISO year (%G) go together, as in "%G-W%V". The year of the calendar is %Y.';
  if (find(PatternField.Hour12) && !find(PatternField.Meridiem))
    return '%I counts only to 12, so it needs %p for AM or PM. The hour from 0 to 23 is %H.';
  if (find(PatternField.Minute) && !find(...PARTS.hour, PatternField.Second))
    return `it has a minute, but no hour. ${MONTH_OR_MINUTE}`;
  return undefined;
}
