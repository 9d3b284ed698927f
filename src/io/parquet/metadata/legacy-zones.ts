// The offsets by which timestamps before 1900 are rebased. Spark takes them from a fixed table, made from the time zone
// data of 2022. Node's data gives the same for all but the zones listed here, which have since been corrected or
// merged.
import { changesOf, FIRST_ZONE_CHANGE, offsetsOf } from '../../../types/time-zones.js';

const SECONDS_PER_YEAR = 365 * 86_400;
const secondsAt = (year: number, month = 0): number => Date.UTC(year, month) / 1000;

/** From then on, the legacy calendar knows the history of zones. */
export const FIRST_MODERN_SECOND = secondsAt(1900);
/** The year whose standard offsets Spark's table has. */
const PRESENT = 2022;

/** A zone's offsets from UTC, in seconds. */
export interface ZoneHistory {
  readonly standard: number;
  /** Pairs of a clock time and the offset in force from then on, the latest first. The last starts at -Infinity. */
  readonly changes: Float64Array;
}

/** Each has some zones, their standard offset, their earliest offset, and the later changes as in `ZoneHistory`. */
const REVISED: readonly (readonly [
  zones: readonly string[],
  standard: number,
  earliest: number,
  ...changes: number[],
])[] = [
  [
    [
      'Africa/Blantyre',
      'Africa/Bujumbura',
      'Africa/Gaborone',
      'Africa/Harare',
      'Africa/Kigali',
      'Africa/Lubumbashi',
      'Africa/Lusaka',
      'Africa/Maputo',
    ],
    7200,
    7820,
  ],
  [['Africa/Casablanca'], 0, -1820],
  [['Africa/El_Aaiun'], 0, -3168],
  [['America/Matamoros'], -21600, -24000],
  [['America/Nipigon'], -18000, -21184, -2366752016, -18000],
  [['America/Rainy_River'], -21600, -22696, -2366754104, -21600],
  [['America/Thunder_Bay'], -18000, -21420, -2366755380, -21600],
  [['America/Yellowknife'], -25200, 0],
  [['Antarctica/Casey'], 39600, 0],
  [['Antarctica/Vostok'], 21600, 21020],
  [['Asia/Choibalsan'], 28800, 27480],
  [['Asia/Manila'], 28800, -57360, -2229293040, 28800, -3944592000, 29040],
  [['Europe/Uzhgorod'], 7200, 5352, -2500936152, 3600],
  [['Europe/Zaporozhye'], 7200, 8440, -2840140840, 8400],
  [['CET', 'MET'], 3600, 3600],
  [['EET'], 7200, 7200],
  [['WET'], 0, 0],
  [['EST5EDT'], -18000, -18000],
  [['CST6CDT'], -21600, -21600],
  [['MST7MDT'], -25200, -25200],
  [['PST8PDT'], -28800, -28800],
];

function traceHistory(zone: string): ZoneHistory {
  const revised = REVISED.find(([zones]) => zones.includes(zone));
  if (revised) {
    const [, standard, earliest, ...changes] = revised;
    return { standard, changes: Float64Array.of(...changes, -Infinity, earliest) };
  }
  // As in Java, a zone that is not known is UTC.
  const offsetAt = offsetsOf(zone) ?? (() => 0);
  // So a clock time that occurs twice takes the later offset, and one that is skipped the earlier.
  const changes = changesOf(offsetAt, FIRST_ZONE_CHANGE, FIRST_MODERN_SECOND - 1, SECONDS_PER_YEAR)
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

export function historyOf(zone: string): ZoneHistory {
  const history = histories.get(zone) ?? traceHistory(zone);
  if (histories.size > MOST_HISTORIES) histories.clear();
  histories.set(zone, history);
  return history;
}
