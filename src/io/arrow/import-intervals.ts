import * as arrow from 'apache-arrow';
import { bytesOf, type Column, makeColumn, widthOf } from '../../compute/column/column.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { copyValues, type ForeignRows, invalidValue } from './buffers.js';

const { SECOND, MILLISECOND, MICROSECOND, NANOSECOND } = arrow.TimeUnit;
const NANOSECONDS_PER_TICK = { [SECOND]: 1e9, [MILLISECOND]: 1e6, [MICROSECOND]: 1e3, [NANOSECOND]: 1 };

/** Copies in intervals of any unit, or durations. */
export function importIntervals(arena: Arena, run: ForeignRows, validity: Address): Column {
  const values = arrow.DataType.isDuration(run.data.type)
    ? fromDurations(arena, run, validity)
    : fromIntervals(arena, run);
  return makeColumn(StorageType.I128, run.count, validity, values);
}

function fromIntervals(arena: Arena, run: ForeignRows): Address {
  const { unit } = run.data.type as arrow.Interval;
  if (unit === arrow.IntervalUnit.MONTH_DAY_NANO) return copyValues(arena, run, widthOf(StorageType.I128));
  const values = arena.allocate(bytesOf(StorageType.I128, run.count));
  if (unit === arrow.IntervalUnit.YEAR_MONTH) arena.kernels.widenMonths(values, copyValues(arena, run, 4), run.count);
  else arena.kernels.widenDayTimes(values, copyValues(arena, run, 8), run.count);
  return values;
}

/** A duration is elapsed time and a day is not, so none of it is carried into days. */
function fromDurations(arena: Arena, run: ForeignRows, validity: Address): Address {
  const values = arena.allocate(bytesOf(StorageType.I128, run.count));
  const tick = NANOSECONDS_PER_TICK[(run.data.type as arrow.Duration).unit];
  if (arena.kernels.widenDurations(values, copyValues(arena, run, 8), validity, tick, run.count)) return values;
  throw invalidValue(
    'A duration is over 292 years, which the nanoseconds of an interval cannot hold. Give it as an int64.',
  );
}
