import { Rounding, StorageType, type TimePart } from '../../kernels/codes.js';
import type { Address } from '../../memory/heap.js';
import { CALENDAR_UNITS, type CalendarUnit } from '../../plan/calls.js';
import { hasZone } from '../../plan/functions/time.js';
import { type DataType, INT64, TICKS_PER_SECOND } from '../../types/data-type.js';
import { countBits, either, filledBits } from '../column/bitmap.js';
import { bytesOf, type Column, makeColumn } from '../column/column.js';
import { type Checked, integerConstant } from '../column/operand.js';
import { exactArithmetic, fit } from '../elementwise/arithmetic.js';
import type { Implementation, Invocation } from './implementation.js';
import { roundedQuotient } from './numbers.js';
import { ZoneTable } from './zone-table.js';

/** How every kernel of `time.ts` ends its parameters. */
type TimeArguments = [
  target: Address,
  failed: Address,
  validity: Address,
  values: Address,
  ticks: number,
  zone: Address,
  count: number,
];

type Sizes = Partial<Record<CalendarUnit, number>>;

const MONTHS: Sizes = { year: 12, quarter: 3, month: 1 };
const DAYS: Sizes = { week: 7, day: 1 };
const MILLISECONDS: Sizes = { hour: 3_600_000, minute: 60_000, second: 1000, millisecond: 1 };
/** The units that `numberTimes` counts in something smaller. */
const NUMBERS_PER_UNIT: Sizes = { week: 7, hour: 3600, minute: 60 };

const partOf = (unit: CalendarUnit): TimePart => CALENDAR_UNITS.indexOf(unit);
const ticksOf = (type: DataType): number => ('unit' in type ? TICKS_PER_SECOND[type.unit] : 0);

/** Runs a kernel over times of a type, in the call's zone if they have one. */
function mapTimes(
  { arena, node, length, validity }: Invocation,
  times: Column,
  type: DataType,
  storage: StorageType,
  kernel: (...rest: TimeArguments) => void,
): Checked {
  const target = arena.filled(bytesOf(storage, length), 0);
  const run = (zone: Address): Address => {
    const failed = filledBits(arena, length, false);
    kernel(target, failed, validity, times.values, ticksOf(type), zone, length);
    return countBits(arena, failed, length) === 0 ? 0 : failed;
  };
  const { timeZone } = node.options;
  const failed = timeZone !== undefined && hasZone(type) ? ZoneTable.of(timeZone).apply(arena, run) : run(0);
  return { column: makeColumn(storage, length, validity, target), failed };
}

/** The result of a last step, failing wherever it or an earlier one did. */
function after({ arena, length }: Invocation, earlier: readonly Checked[], last: Checked): Checked {
  const failures = [...earlier, last].map(({ failed }) => failed).filter((failed) => failed !== 0);
  const failed = failures.length === 0 ? 0 : failures.reduce((all, bits) => either(arena, all, bits, length));
  return { column: last.column, failed };
}

export function timePart(part: TimePart): Implementation {
  return (invocation) => {
    const { arena, node, args } = invocation;
    return mapTimes(invocation, args[0], node.args[0]!.type, StorageType.I32, (...rest) =>
      arena.kernels.timeParts(part, ...rest),
    );
  };
}

export function truncate(invocation: Invocation): Checked {
  const { arena, node, args } = invocation;
  return mapTimes(invocation, args[0], node.type, args[0].storage, (...rest) =>
    arena.kernels.truncateTimes(partOf(node.options.unit!), ...rest),
  );
}

/** The sum of the amounts whose units have a size, or undefined if none has. 128 bits always hold it. */
function totalOf({ arena, node, args, length }: Invocation, sizes: Sizes, factor = 1): Column | undefined {
  let total: Column | undefined;
  for (const [index, unit] of node.options.units!.entries()) {
    if (sizes[unit] === undefined) continue;
    const size = integerConstant(arena, BigInt(sizes[unit] * factor));
    const { column } = exactArithmetic(arena, 'mul', args[index + 1]!, size, length);
    total = total ? exactArithmetic(arena, 'add', total, column, length).column : column;
  }
  return total;
}

/** Adds months and then days on the calendar, and then the time that elapses. */
export function plus(invocation: Invocation): Checked {
  const { arena, node, args, length } = invocation;
  let result: Checked = { column: args[0], failed: 0 };
  for (const sizes of [MONTHS, DAYS]) {
    const total = totalOf(invocation, sizes);
    if (!total) continue;
    const amounts = fit(arena, { column: total, failed: 0 }, INT64);
    const moved = mapTimes(invocation, result.column, node.type, args[0].storage, (...rest) =>
      arena.kernels.moveTimes(sizes === MONTHS, amounts.column.values, ...rest),
    );
    result = after(invocation, [result, amounts], moved);
  }
  const ticks = totalOf(invocation, MILLISECONDS, ticksOf(node.type) / 1000);
  if (!ticks) return result;
  const sum = exactArithmetic(arena, 'add', result.column, ticks, length);
  return after(invocation, [result], fit(arena, sum, node.type));
}

export function diff(invocation: Invocation): Checked {
  const { arena, node, args, length } = invocation;
  const unit = node.options.unit!;
  // A value without a zone is a reading of a clock, so the other is read on a clock too.
  const elapsed = node.args.every(({ type }) => hasZone(type));
  const places = args.map((times, index) =>
    mapTimes(invocation, times, node.args[index]!.type, StorageType.I64, (...rest) =>
      arena.kernels.numberTimes(partOf(unit), elapsed, ...rest),
    ),
  );
  const distance = exactArithmetic(arena, 'sub', places[0]!.column, places[1]!.column, length).column;
  const size = NUMBERS_PER_UNIT[unit];
  const column = size ? roundedQuotient(arena, Rounding.TowardZero, distance, BigInt(size)) : distance;
  return after(invocation, places, fit(arena, { column, failed: 0 }, node.type));
}
