import { Rounding, StorageType, TimePart } from '../../../kernels/codes.js';
import { BUCKET_ORIGIN_DAY } from '../../../kernels/time-codes.js';
import type { Address } from '../../../memory/heap.js';
import { CALENDAR_UNITS, type CalendarUnit, isClockUnit } from '../../../plan/calls/time.js';
import { hasZone } from '../../../plan/functions/time.js';
import { type DataType, INT64 } from '../../../types/data-type.js';
import { either } from '../../column/bitmap.js';
import { bytesOf, type Column, makeColumn, widthOf } from '../../column/column.js';
import { type Checked, integerConstant } from '../../column/operand.js';
import { exactArithmetic, fit, floorDivide } from '../../elementwise/arithmetic.js';
import type { Implementation, Invocation } from '../implementation.js';
import { roundedQuotient } from '../numbers.js';
import { isShifted, mapTimes, type TimeKernel, ticksOf } from './map-times.js';

type Sizes = Partial<Record<CalendarUnit, number>>;

const MONTHS: Sizes = { year: 12, quarter: 3, month: 1 };
const DAYS: Sizes = { week: 7, day: 1 };
const MILLISECONDS: Sizes = { hour: 3_600_000, minute: 60_000, second: 1000, millisecond: 1 };
const SECONDS: Sizes = { day: 86_400, hour: 3600, minute: 60, second: 1 };
/** The parts that count units of a fixed length, and start again after a `cycle` of them unless that is 0. */
const COUNTED: Partial<Record<TimePart, { unit: CalendarUnit; cycle: number }>> = {
  [TimePart.Date]: { unit: 'day', cycle: 0 },
  [TimePart.Hour]: { unit: 'hour', cycle: 24 },
  [TimePart.Minute]: { unit: 'minute', cycle: 60 },
  [TimePart.Second]: { unit: 'second', cycle: 60 },
};
/** Looking a day up costs about a tenth of working it out, so a table pays until it is nearly as long as the batch. */
const MOST_DAYS_PER_ROW = 0.75;
/** The units that `numberTimes` counts in something smaller. */
const NUMBERS_PER_UNIT: Sizes = { week: 7, hour: 3600, minute: 60 };

const partOf = (unit: CalendarUnit): TimePart => CALENDAR_UNITS.indexOf(unit);

/** The result of a last step, failing wherever it or an earlier one did. */
function after({ arena, length }: Invocation, earlier: readonly Checked[], last: Checked): Checked {
  const failures = [...earlier, last].map(({ failed }) => failed).filter((failed) => failed !== 0);
  const failed = failures.length === 0 ? 0 : failures.reduce((all, bits) => either(arena, all, bits, length));
  return { column: last.column, failed };
}

/**
 * As `mapTimes`, for a kernel whose result depends only on the day. Where the times lie in few days, it runs once for
 * each of those.
 */
function mapDays(
  invocation: Invocation,
  times: Column,
  type: DataType,
  storage: StorageType,
  kernel: TimeKernel,
): Checked {
  const { arena, length, validity } = invocation;
  const days = isShifted(invocation, type) ? 0 : daysOf(invocation, times, type);
  if (days !== 0) {
    const bounds = arena.allocate(8);
    arena.kernels.boundDays(bounds, days, validity, length);
    const first = arena.heap.u32(bounds) | 0;
    const span = (arena.heap.u32(bounds + 4) | 0) - first + 1;
    if (span > 0 && span <= MOST_DAYS_PER_ROW * length) {
      const starts = makeColumn(times.storage, span, 0, arena.allocate(bytesOf(times.storage, span)));
      arena.kernels.listDays(starts.values, first, SECONDS.day! * ticksOf(type), span);
      const table = mapTimes({ ...invocation, length: span, validity: 0 }, starts, type, storage, kernel);
      if (table.failed === 0) {
        const target = arena.allocate(bytesOf(storage, length));
        arena.kernels.lookUpDays(widthOf(storage), target, table.column.values, first, span, days, length);
        return { column: makeColumn(storage, length, validity, target), failed: 0 };
      }
    }
  }
  return mapTimes(invocation, times, type, storage, kernel);
}

/** The whole units in times that no zone shifts, as i32 and modulo any `cycle`. It is 0 if some are too far off. */
function countUnits({ arena, length }: Invocation, times: Column, unitTicks: number, cycle = 0): Address {
  const target = arena.allocate(4 * length);
  return arena.kernels.countUnits(target, times.values, unitTicks, cycle, length) ? target : 0;
}

function daysOf(invocation: Invocation, times: Column, type: DataType): Address {
  return type.kind === 'date' ? times.values : countUnits(invocation, times, SECONDS.day! * ticksOf(type));
}

/** The ticks in a unit, or 0 unless all such units of the type are as long, and start at multiples of that. */
function fixedTicks(invocation: Invocation, type: DataType, unit: CalendarUnit): number {
  return isShifted(invocation, type) ? 0 : (SECONDS[unit] ?? 0) * ticksOf(type);
}

export function timePart(part: TimePart): Implementation {
  const counted = COUNTED[part];
  return (invocation) => {
    const { arena, node, args, length, validity } = invocation;
    const { type } = node.args[0]!;
    const kernel: TimeKernel = (...rest) => arena.kernels.timeParts(part, ...rest);
    if (!counted) return mapDays(invocation, args[0], type, StorageType.I32, kernel);
    const ticks = fixedTicks(invocation, type, counted.unit);
    const counts = ticks && countUnits(invocation, args[0], ticks, counted.cycle);
    if (counts !== 0) return makeColumn(StorageType.I32, length, validity, counts);
    return mapTimes(invocation, args[0], type, StorageType.I32, kernel);
  };
}

/** How far each time lies into its bucket, where those are `size` ticks long and one starts at the origin. */
function ticksIntoBucket({ arena, node, args, length }: Invocation, size: number): Column {
  const origin = BigInt(BUCKET_ORIGIN_DAY * SECONDS.day!) * BigInt(ticksOf(node.type));
  const phase = origin % BigInt(size);
  const rest = floorDivide(arena, args[0], size, true);
  if (phase === 0n) return rest;
  return floorDivide(
    arena,
    exactArithmetic(arena, 'sub', rest, integerConstant(arena, phase), length).column,
    size,
    true,
  );
}

export function truncate(invocation: Invocation): Checked {
  const { arena, node, args, length } = invocation;
  const [times, unit, every] = [args[0], node.options.unit!, node.options.every ?? 1];
  const size = every * (unit === 'millisecond' ? ticksOf(node.type) / 1000 : fixedTicks(invocation, node.type, unit));
  if (size !== 0 && Number.isSafeInteger(size))
    return fit(arena, exactArithmetic(arena, 'sub', times, ticksIntoBucket(invocation, size), length), node.type);
  return (isClockUnit(unit) ? mapTimes : mapDays)(invocation, times, node.type, times.storage, (...rest) =>
    arena.kernels.truncateTimes(partOf(unit), every, ...rest),
  );
}

/** From instants to what a zone's clocks show, or back. */
export function shift(toClock: boolean): Implementation {
  return (invocation) => {
    const { arena, node, args } = invocation;
    const instants = toClock ? node.args[0]!.type : node.type;
    return mapTimes(invocation, args[0], instants, StorageType.I64, (...rest) =>
      arena.kernels.shiftTimes(toClock, ...rest),
    );
  };
}

/** The sum of the amounts whose units have a size, or undefined if none has. 128 bits always hold it. */
function totalOf({ arena, node, args, length }: Invocation, sizes: Sizes, factor = 1): Column | undefined {
  let total: Column | undefined;
  for (const [index, unit] of node.options.units!.entries()) {
    if (sizes[unit] === undefined) continue;
    const size = integerConstant(arena, BigInt(sizes[unit] * factor));
    const amounts = args[index + 1]!;
    const column = sizes[unit] * factor === 1 ? amounts : exactArithmetic(arena, 'mul', amounts, size, length).column;
    total = total ? exactArithmetic(arena, 'add', total, column, length).column : column;
  }
  return total;
}

/** Adds months and then days on the calendar, and then the time that elapses. */
export function plus(invocation: Invocation): Checked {
  const { arena, node, args, length } = invocation;
  let result: Checked = { column: args[0], failed: 0 };
  // Unless a zone shifts them, all days are as long.
  const dayTicks = isShifted(invocation, node.type) ? 0 : SECONDS.day! * ticksOf(node.type) || 1;
  for (const sizes of dayTicks === 0 ? [MONTHS, DAYS] : [MONTHS]) {
    const total = totalOf(invocation, sizes);
    if (!total) continue;
    const amounts = fit(arena, { column: total, failed: 0 }, INT64);
    const moved = mapTimes(invocation, result.column, node.type, args[0].storage, (...rest) =>
      arena.kernels.moveTimes(sizes === MONTHS, amounts.column.values, ...rest),
    );
    result = after(invocation, [result, amounts], moved);
  }
  const days = dayTicks === 0 ? undefined : totalOf(invocation, DAYS, dayTicks);
  for (const ticks of [days, totalOf(invocation, MILLISECONDS, ticksOf(node.type) / 1000)]) {
    if (!ticks) continue;
    const sum = exactArithmetic(arena, 'add', result.column, ticks, length);
    result = after(invocation, [result], fit(arena, sum, node.type));
  }
  return result;
}

export function diff(invocation: Invocation): Checked {
  const { arena, node, args, length } = invocation;
  const unit = node.options.unit!;
  // A value without a zone is a reading of a clock, so the other is read on a clock too.
  const elapsed = node.args.every(({ type }) => hasZone(type));
  const isFixed = node.args.every(({ type }) => fixedTicks(invocation, type, unit) !== 0);
  const places = args.map((times, index): Checked => {
    const { type } = node.args[index]!;
    if (isFixed) return { column: floorDivide(arena, times, fixedTicks(invocation, type, unit)), failed: 0 };
    if (type.kind === 'date' && DAYS[unit]) return { column: times, failed: 0 };
    return (isClockUnit(unit) ? mapTimes : mapDays)(invocation, times, type, StorageType.I64, (...rest) =>
      arena.kernels.numberTimes(partOf(unit), elapsed, ...rest),
    );
  });
  const distance = exactArithmetic(arena, 'sub', places[0]!.column, places[1]!.column, length).column;
  const size = isFixed ? undefined : NUMBERS_PER_UNIT[unit];
  const column = size ? roundedQuotient(arena, Rounding.TowardZero, distance, BigInt(size)) : distance;
  return after(invocation, places, fit(arena, { column, failed: 0 }, node.type));
}
