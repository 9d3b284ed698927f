import { PatternField } from '../../kernels/time-codes.js';
import { castAdvice } from '../../types/cast-advice.js';
import { isInstant, isNumeric, resolutionOf } from '../../types/casts.js';
import {
  DATE,
  type DataType,
  INT32,
  INT64,
  INTEGER,
  rangeOf,
  STRING,
  TIMESTAMP,
  type TypeOf,
} from '../../types/data-type.js';
import { powerOfTen } from '../../types/fractions.js';
import type { BoundExpression } from '../bound/plan.js';
import type { FunctionOptions } from '../calls/calls.js';
import { EPOCH_DIGITS, isClockUnit } from '../calls/time.js';
import { convert, isAlwaysNull, isLiteral, typed, type UntypedOperand, wrongOperand } from '../typing/operands.js';
import { type Request, requireWhole, type Signature, type Typing } from './signature.js';
import { requireText } from './text.js';
import { DATE_FIELDS, findStep, readingSteps, writingSteps, ZONE_FIELDS } from './time-pattern.js';

const LOCAL_TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us', zone: null };

const NAME_ZONE = "Say which zone's clocks it was read on first, as with .assumeZone('UTC').";

/** Whether values of the type are instants, which read differently from zone to zone. */
export function hasZone(type: DataType): boolean {
  return type.kind === 'timestamp' && type.zone !== null;
}

/** ISO text is of the type beside it. By itself, it is a timestamp if it has a time of day, and otherwise a date. */
function requireInstant(name: string, operand: UntypedOperand, beside?: UntypedOperand): BoundExpression {
  if (isAlwaysNull(operand)) return convert(typed(operand), DATE);
  const alone = isLiteral(operand) && operand.kind === 'text' && !operand.value.includes(':') ? DATE : TIMESTAMP;
  const argument = typed(operand, beside && !isLiteral(beside) && isInstant(beside.type) ? beside.type : alone);
  if (isInstant(argument.type)) return argument;
  throw wrongOperand(name, 'a date or a timestamp', operand, adviceFor(argument.type));
}

function adviceFor(type: DataType): string {
  if (type.kind === 'variant') return "Convert it with .cast('date') or .cast('timestamp').";
  if (isNumeric(type)) return castAdvice(type, TIMESTAMP);
  if (type.kind !== 'string') return '';
  return (
    "Convert the text with .cast('date') or .cast('timestamp') if it is in ISO 8601, and otherwise give its pattern to " +
    '.parseDate() or .parseTimestamp().'
  );
}

/** As `requireInstant`, but a time of day will do too. */
function requireTime(name: string, operand: UntypedOperand): BoundExpression {
  return !isLiteral(operand) && operand.type.kind === 'time' ? operand : requireInstant(name, operand);
}

/** The zone is kept only where it shifts something. */
function typing(args: readonly BoundExpression[], type: DataType, { timeZone, ...options }: FunctionOptions): Typing {
  const shifts = timeZone !== undefined && timeZone !== 'UTC' && args.some((argument) => hasZone(argument.type));
  return { args, type, options: shifts ? { ...options, timeZone } : options };
}

function calendarPart({ name, operands, options }: Request): Typing {
  return typing([requireInstant(name, operands[0])], INT32, options);
}

function clockPart({ name, operands, options }: Request): Typing {
  return typing([requireTime(name, operands[0])], INT32, options);
}

function date({ name, operands, options }: Request): Typing | BoundExpression {
  const input = requireInstant(name, operands[0]);
  if (input.type.kind !== 'timestamp') return input;
  // Only milliseconds reach further than dates do.
  return { ...typing([input], DATE, options), canFail: input.type.unit === 'ms' };
}

function truncate({ name, operands, options }: Request): Typing | BoundExpression {
  const input = requireInstant(name, operands[0]);
  const { unit, every } = options;
  if (input.type.kind === 'date' && isClockUnit(unit!) && every !== undefined) {
    if (isAlwaysNull(operands[0])) return input;
    throw wrongOperand(name, `a timestamp for buckets of ${unit}s`, input, "Convert it with .cast('timestamp').");
  }
  if (input.type.kind === 'date' && (unit === 'day' || isClockUnit(unit!)) && every === undefined) return input;
  return { ...typing([input], input.type, options), canFail: true };
}

function plus({ name, operands: [operand, ...amounts], options }: Request): Typing {
  const units = options.units!;
  let input = requireInstant(name, operand);
  if (input.type.kind === 'date' && units.some(isClockUnit)) input = convert(input, LOCAL_TIMESTAMP);
  const counts = amounts.map((amount, index) => requireWhole(name, `${units[index]}s`, amount));
  return { ...typing([input, ...counts], input.type, options), canFail: true };
}

function diff({ name, operands: [end, start], options }: Request): Typing {
  const args = [requireInstant(name, end, start), requireInstant(name, start!, end)];
  return {
    ...typing(args, INTEGER, options),
    canFail: options.unit === 'second' || options.unit === 'millisecond',
  };
}

/** Readers often find a column's dates by themselves, and a cast back to text would not give the user's pattern. */
function textToParse({ name, operands: [operand] }: Request): BoundExpression {
  const { type } = typed(operand);
  if (isInstant(type)) throw wrongOperand(name, 'text', operand, `It is a ${type.kind} already, and needs no parsing.`);
  return requireText(name, operand);
}

/** Text without an offset, in no zone that was named, is a wall-clock time, as it is for the readers. */
function parseTimestamp(request: Request): Typing {
  const { timeZone, pattern } = request.options;
  const steps = readingSteps(request.name, pattern!);
  const unit = findStep(steps, [PatternField.Fraction])?.detail === EPOCH_DIGITS.ns ? 'ns' : 'us';
  const hasOffset = findStep(steps, ZONE_FIELDS) !== undefined;
  return {
    args: [textToParse(request)],
    type: { kind: 'timestamp', unit, zone: hasOffset || timeZone !== undefined ? 'UTC' : null },
    options: hasOffset || timeZone === 'UTC' ? { pattern } : request.options,
  };
}

function parseDate(request: Request): Typing {
  return { args: [textToParse(request)], type: DATE, options: request.options };
}

function format({ name, operands: [operand], options }: Request): Typing {
  const input = requireTime(name, operand);
  const steps = writingSteps(options.pattern!);
  const isTimeOfDay = input.type.kind === 'time';
  const dated = isTimeOfDay && findStep(steps, DATE_FIELDS);
  if (dated) throw wrongOperand(name, `a date or a timestamp for ${dated.written}`, operand);
  const zoned = !hasZone(input.type) && !isAlwaysNull(operand) && findStep(steps, ZONE_FIELDS);
  if (zoned)
    throw wrongOperand(name, `a timestamp with a zone for ${zoned.written}`, input, isTimeOfDay ? '' : NAME_ZONE);
  return typing([input], STRING, options);
}

function fromEpoch({ name, operands: [operand], options }: Request): Typing {
  const input = isAlwaysNull(operand) ? convert(typed(operand), INT64) : typed(operand);
  if (!isNumeric(input.type)) {
    const isConvertible = input.type.kind === 'string' || input.type.kind === 'variant';
    const advice = isConvertible ? "Convert it with .cast('int64'), or .cast('float64') if it has a fraction." : '';
    throw wrongOperand(name, 'a number', operand, advice);
  }
  const type: DataType = { kind: 'timestamp', unit: options.epochUnit === 'ns' ? 'ns' : 'us', zone: 'UTC' };
  return { args: [input], type, options, canFail: true };
}

function epoch({ name, operands, options }: Request): Typing {
  const input = requireTime(name, operands[0]);
  const digits = EPOCH_DIGITS[options.epochUnit!];
  // A number holds the microseconds only of the years up to 2255.
  const type = digits < EPOCH_DIGITS.us ? INTEGER : INT64;
  const { numerator, denominator } = resolutionOf(input.type);
  const furthest = (rangeOf(input.type)[1] * denominator * powerOfTen(digits)) / numerator;
  return { args: [input], type, options, canFail: furthest > rangeOf(type)[1] };
}

/** ISO text without an offset is a wall-clock time here. */
function assumeZone({ name, operands: [operand], options }: Request): Typing | BoundExpression {
  const isWallClock = isLiteral(operand) && operand.kind === 'text' && !/:.*[Z+-]/.test(operand.value);
  const input = isWallClock ? typed(operand, LOCAL_TIMESTAMP) : requireInstant(name, operand);
  if (hasZone(input.type)) {
    const advice =
      'It is an instant already. To read it on the clocks of a zone, use .toZone(). If it holds wall-clock times that ' +
      "were taken for UTC, put .toZone('UTC') before .assumeZone().";
    throw wrongOperand(name, 'a date or a timestamp without a zone', input, advice);
  }
  return shifted(input.type.kind === 'date' ? convert(input, LOCAL_TIMESTAMP) : input, 'UTC', options);
}

function toZone({ name, operands: [operand], options }: Request): Typing | BoundExpression {
  const input = isAlwaysNull(operand) ? convert(typed(operand), TIMESTAMP) : requireInstant(name, operand);
  if (!hasZone(input.type)) throw wrongOperand(name, 'a timestamp with a zone', input, NAME_ZONE);
  return shifted(input, null, options);
}

/** A timestamp that gains or loses its zone. For UTC, only its type changes. */
function shifted(input: BoundExpression, zone: string | null, options: FunctionOptions): Typing | BoundExpression {
  const type = { ...(input.type as TypeOf<'timestamp'>), zone };
  return options.timeZone === 'UTC' ? convert(input, type) : { args: [input], type, options, canFail: true };
}

export const TIME_FUNCTIONS = {
  date,
  year: calendarPart,
  quarter: calendarPart,
  month: calendarPart,
  day: calendarPart,
  weekday: calendarPart,
  isoYear: calendarPart,
  isoWeek: calendarPart,
  dayOfYear: calendarPart,
  hour: clockPart,
  minute: clockPart,
  second: clockPart,
  truncate,
  plus,
  diff,
  parseTimestamp: (request) => ({ ...parseTimestamp(request), canFail: true }),
  tryParseTimestamp: (request) => ({ ...parseTimestamp(request), addsNulls: true }),
  parseDate: (request) => ({ ...parseDate(request), canFail: true }),
  tryParseDate: (request) => ({ ...parseDate(request), addsNulls: true }),
  format,
  fromEpoch,
  epoch,
  assumeZone,
  toZone,
} satisfies Record<string, Signature>;
