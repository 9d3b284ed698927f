import { isInstant } from '../../types/casts.js';
import { DATE, type DataType, INT32, INTEGER, TIMESTAMP } from '../../types/data-type.js';
import type { BoundExpression } from '../bound/plan.js';
import type { FunctionOptions } from '../calls/calls.js';
import { isClockUnit } from '../calls/time.js';
import { convert, isAlwaysNull, isLiteral, typed, type UntypedOperand, wrongOperand } from '../typing/operands.js';
import { type Request, requireWhole, type Signature, type Typing } from './signature.js';

const LOCAL_TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us', zone: null };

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
  const advice = argument.type.kind === 'string' ? "Convert the text with .cast('date') or .cast('timestamp')." : '';
  throw wrongOperand(name, 'a date or a timestamp', operand, advice);
}

/** The zone is kept only where it shifts something. */
function typing(args: readonly BoundExpression[], type: DataType, { timeZone, ...options }: FunctionOptions): Typing {
  const shifts = timeZone !== undefined && timeZone !== 'UTC' && args.some((argument) => hasZone(argument.type));
  return { args, type, options: shifts ? { ...options, timeZone } : options };
}

function calendarPart({ name, operands, options }: Request): Typing {
  return typing([requireInstant(name, operands[0])], INT32, options);
}

function clockPart(request: Request): Typing {
  const [operand] = request.operands;
  return !isLiteral(operand) && operand.type.kind === 'time' ? { args: [operand], type: INT32 } : calendarPart(request);
}

function date({ name, operands, options }: Request): Typing | BoundExpression {
  const input = requireInstant(name, operands[0]);
  if (input.type.kind !== 'timestamp') return input;
  // Only milliseconds reach further than dates do.
  return { ...typing([input], DATE, options), canFail: input.type.unit === 'ms' };
}

function truncate({ name, operands, options }: Request): Typing | BoundExpression {
  const input = requireInstant(name, operands[0]);
  if (input.type.kind === 'date' && (options.unit === 'day' || isClockUnit(options.unit!))) return input;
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

export const TIME_FUNCTIONS = {
  date,
  year: calendarPart,
  quarter: calendarPart,
  month: calendarPart,
  day: calendarPart,
  weekday: calendarPart,
  hour: clockPart,
  minute: clockPart,
  second: clockPart,
  truncate,
  plus,
  diff,
} satisfies Record<string, Signature>;
