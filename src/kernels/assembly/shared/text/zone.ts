// A zone's table, in i32:  | for each span, the index of its first pair, or 0 if it is not known yet | pairs |
// A pair is a number of seconds into the span and the offset in force before then. A table at address 0 is UTC.
// A span that is not known is marked as wanted and read as UTC; the caller then fills it in and runs the kernel again.
import { ZONE_SPAN_BITS, ZONE_SPAN_WANTED } from '../../../codes';
import { SECONDS_PER_DAY } from './calendar';

/** 1840-01-01, before which no offset changes. */
const FIRST_SECOND: i64 = -4102444800;
/** 2100-01-01. From then on zones follow yearly rules, and so repeat with the calendar. */
const RULES_ONLY: i64 = 4102444800;
const SECONDS_PER_CYCLE: i64 = 146097 * SECONDS_PER_DAY;

function lookUp(zone: usize, second: i64): i64 {
  if (second > RULES_ONLY) second = RULES_ONLY + ((second - RULES_ONLY) % SECONDS_PER_CYCLE);
  const elapsed = max<i64>(second - FIRST_SECOND, 0);
  const entry = zone + (usize(elapsed >> ZONE_SPAN_BITS) << 2);
  if (load<i32>(entry) <= 0) {
    store<i32>(entry, ZONE_SPAN_WANTED);
    return 0;
  }
  let pair = zone + (load<i32>(entry) << 2);
  while (load<i32>(pair) <= (i32(elapsed) & ((1 << ZONE_SPAN_BITS) - 1))) pair += 8;
  return load<i32>(pair, 4);
}

/** How far the zone's clocks are ahead of UTC at an instant. */
// @inline
export function offsetAt(zone: usize, second: i64): i64 {
  return zone === 0 ? 0 : lookUp(zone, second);
}

/** The instant at which clocks show a time. Of two it is the later, and a time that is skipped moves on by the gap. */
export function instantOf(zone: usize, clock: i64): i64 {
  // No offset reaches a day, and changes are more than two days apart.
  const later = offsetAt(zone, clock + SECONDS_PER_DAY);
  return clock - (offsetAt(zone, clock - later) === later ? later : offsetAt(zone, clock - SECONDS_PER_DAY));
}

/** The same time of day, some days on. Of two it is the one met first, and a skipped time moves on by the gap. */
export function daysLater(zone: usize, second: i64, days: i64): i64 {
  const moved = second + days * SECONDS_PER_DAY;
  const offset = offsetAt(zone, moved);
  const drift = (offsetAt(zone, second) - offset) % SECONDS_PER_DAY;
  const isSkipped = drift < 0 && (offsetAt(zone, moved + drift) - offset) % SECONDS_PER_DAY !== 0;
  return isSkipped ? moved : moved + drift;
}
