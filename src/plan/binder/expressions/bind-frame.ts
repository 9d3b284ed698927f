import { invalidPlan } from '../../../errors/messages.js';
import { resolutionOf } from '../../../types/casts.js';
import { isExact, MAX_PRECISION } from '../../../types/data-type.js';
import { ceiling, type Fraction, floor, powerOfTen } from '../../../types/fractions.js';
import { SECONDS_PER_DAY } from '../../../types/iso-text.js';
import type { BoundExpression, BoundSortKey } from '../../bound/plan.js';
import type { FrameOffset, WindowFrame } from '../../bound/window.js';
import { describeLiteral, floatText, NANOSECONDS_PER_SECOND } from '../../literals/literals.js';
import { exactValueOf } from '../../literals/placement.js';
import type { LogicalOffset, LogicalWindow } from '../../logical/window.js';
import { describeOperand } from '../../typing/operands.js';

export const CURRENT_ROW: FrameOffset = { amount: '0' };
export const WHOLE_PARTITION: WindowFrame = { unit: 'rows', start: null, end: null };

const DAYS_PER_MONTH = { least: 28n, most: 31n };

/** An offset before it is rounded to the key's type. `amount` is in rows, in the key's numbers, or in seconds. */
interface Distance {
  readonly months: number;
  readonly amount: Fraction;
}

/** Checks a frame against the keys that it runs along. Without one, SQL's: up to the current row's last peer. */
export function bindFrame(frame: LogicalWindow['frame'], orderBy: readonly BoundSortKey[]): WindowFrame {
  if (!frame) return orderBy.length > 0 ? { unit: 'range', start: null, end: CURRENT_ROW } : WHOLE_PARTITION;
  const { unit } = frame;
  const [start, end] = [frame.start, frame.end].map((offset) => offset && distanceOf(offset, unit, orderBy));
  if (start && end && isAlwaysAfter(start, end)) {
    const example = unit === 'rows' ? 'rows: [-2, 0]' : 'range: [-2, 0] or range: [{ days: -7 }, 0]';
    throw invalidPlan(`over() has a frame that starts after it ends. Offsets back are negative, as in ${example}.`);
  }
  const key = unit === 'range' ? orderBy[0]?.expression : undefined;
  // Rounding inwards keeps the same values within the frame.
  return { unit, start: start ? stored(start, key, ceiling) : null, end: end ? stored(end, key, floor) : null };
}

/** Whether every row is in its own frame, which is then never empty. */
export function holdsCurrentRow({ start, end }: WindowFrame): boolean {
  const partsOf = (offset: FrameOffset | null): number[] => (offset ? [Number(offset.amount), offset.months ?? 0] : []);
  return partsOf(start).every((part) => part <= 0) && partsOf(end).every((part) => part >= 0);
}

function distanceOf(
  offset: NonNullable<LogicalOffset>,
  unit: WindowFrame['unit'],
  orderBy: readonly BoundSortKey[],
): Distance {
  const distance =
    offset.kind === 'duration'
      ? {
          months: offset.months,
          amount: { numerator: BigInt(offset.nanoseconds), denominator: NANOSECONDS_PER_SECOND },
        }
      : { months: 0, amount: exactValueOf(offset) };
  const { months, amount } = distance;
  const described = offset.kind === 'duration' ? 'a duration' : describeLiteral(offset);
  if (!amount)
    throw invalidPlan(`over() cannot use ${described} as an offset. Use a finite number, or null for no bound.`);
  if (unit === 'rows' || (months === 0 && amount.numerator === 0n)) return { months, amount };

  if (orderBy.length !== 1) {
    throw invalidPlan(
      `over() measures a range's offsets along one orderBy key, but has ${orderBy.length}. To count rows instead, use rows.`,
    );
  }
  const key = orderBy[0]!.expression;
  const { kind } = key.type;
  // Nulls are all peers, whatever the offset.
  if (kind === 'null') return { months: 0, amount: { numerator: 0n, denominator: 1n } };
  const refuse = (advice: string) =>
    invalidPlan(`over() cannot offset ${describeOperand(key)} by ${described}. ${advice}`);
  if (kind === 'date' || kind === 'timestamp') {
    if (offset.kind === 'duration') return { months, amount };
    if (kind === 'timestamp') throw refuse('Use a duration, such as { days: -7 }.');
    return { months, amount: { ...amount, numerator: amount.numerator * SECONDS_PER_DAY } };
  }
  if (kind !== 'float' && !isExact(key.type))
    throw refuse('Only numbers, dates and timestamps have distances. To count rows instead, use rows.');
  if (offset.kind === 'duration') throw refuse('Use a number.');
  return { months, amount };
}

function isAlwaysAfter(start: Distance, end: Distance): boolean {
  const months = BigInt(start.months - end.months);
  const seconds = months * (months > 0n ? DAYS_PER_MONTH.least : DAYS_PER_MONTH.most) * SECONDS_PER_DAY;
  const [left, right] = [start.amount, end.amount];
  return (left.numerator + seconds * left.denominator) * right.denominator > right.numerator * left.denominator;
}

function stored({ months, amount }: Distance, key: BoundExpression | undefined, round: typeof floor): FrameOffset {
  const { numerator, denominator } = amount;
  if (!key || numerator === 0n) return { amount: String(round(amount)), ...(months !== 0 && { months }) };
  if (key.type.kind === 'float') {
    const value = Number(`${numerator}e-${String(denominator).length - 1}`);
    if (Number.isFinite(value)) return { amount: floatText(value) };
  } else {
    const resolution = resolutionOf(key.type);
    const units = round({
      numerator: numerator * resolution.numerator,
      denominator: denominator * resolution.denominator,
    });
    const limit = powerOfTen(MAX_PRECISION);
    if (-limit < units && units < limit) return { amount: String(units), ...(months !== 0 && { months }) };
  }
  throw invalidPlan(`over() has an offset that is too large for ${describeOperand(key)}. Use null for no bound.`);
}
