// Spark and Hive counted time as java.util.GregorianCalendar does: in the Julian calendar before 1582-10-15, and at a zone's
// present standard offset before 1900. To rebase such a value is to find the one that shows the same date and clock
// time in the Gregorian calendar, at the offset that the zone really had.

import { type Column, makeColumn, widthOf } from '../../compute/column.js';
import type { Arena } from '../../memory/arena.js';
import { changesOf, FIRST_ZONE_CHANGE, offsetsOf } from '../../plan/time-zones.js';
import { TICKS_PER_SECOND } from '../../plan/types.js';
import { timestampOverflow } from './faults.js';
import type { LeafType } from './leaf-type.js';

const SECONDS_PER_DAY = 86_400;
const SECONDS_PER_YEAR = 365 * SECONDS_PER_DAY;
const secondsAt = (year: number, month = 0): number => Date.UTC(year, month) / 1000;

/** Dates from 1582-10-15 on, and instants from 1900 on, are the same in both calendars. */
const MODERN = { day: -141_427, second: secondsAt(1900) };
/** Spark rebases by a fixed table, whose standard offsets are those of this year. */
const PRESENT = 2022;

/** A zone's offsets from UTC, in seconds. */
interface ZoneHistory {
  readonly standard: number;
  /** Pairs of a clock time and the offset in force from then on, the latest first. The last starts at -Infinity. */
  readonly changes: Float64Array;
}

function traceHistory(zone: string): ZoneHistory {
  // As in Java, a zone that is not known is UTC.
  const offsetAt = offsetsOf(zone) ?? (() => 0);
  // So a clock time that occurs twice takes the later offset, and one that is skipped the earlier.
  const changes = changesOf(offsetAt, FIRST_ZONE_CHANGE, MODERN.second - 1, SECONDS_PER_YEAR)
    .reverse()
    .flatMap((second) => [second + offsetAt(second), offsetAt(second)]);
  return {
    standard: Math.min(offsetAt(secondsAt(PRESENT)), offsetAt(secondsAt(PRESENT, 6))),
    changes: Float64Array.of(...changes, -Infinity, offsetAt(FIRST_ZONE_CHANGE)),
  };
}

/** Files name their zones, so the cache needs a bound. One table seldom has more than a few. */
const MOST_HISTORIES = 64;
const histories = new Map<string, ZoneHistory>();

function historyOf(zone: string): ZoneHistory {
  const history = histories.get(zone) ?? traceHistory(zone);
  if (histories.size > MOST_HISTORIES) histories.clear();
  histories.set(zone, history);
  return history;
}

/** Whether a leaf's stored value, and so every later one, needs no rebasing. */
export function isModern({ type }: LeafType, value: bigint): boolean {
  return value >= (type.kind === 'timestamp' ? MODERN.second * TICKS_PER_SECOND[type.unit] : MODERN.day);
}

/** A leaf's decoded values in the Gregorian calendar. */
export function rebase(arena: Arena, column: Column, { type, legacyCalendar }: LeafType): Column {
  if (!legacyCalendar) return column;
  const { lane, length, validity, values } = column;
  const target = arena.allocate(widthOf(lane) * length);
  if (type.kind === 'timestamp') {
    const { standard, changes } = historyOf(legacyCalendar.zone);
    const table = arena.copyOf(new Uint8Array(changes.buffer));
    if (!arena.kernels.rebaseInstants(target, values, validity, TICKS_PER_SECOND[type.unit], standard, table, length))
      throw timestampOverflow(type);
  } else arena.kernels.rebaseDates(target, values, length);
  return makeColumn(lane, length, validity, target);
}
