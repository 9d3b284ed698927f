/** Gives how many seconds a zone's clocks are ahead of UTC, at a number of seconds since the epoch. */
export type Offsets = (second: number) => number;

/** No zone left its local mean time before this. */
export const FIRST_ZONE_CHANGE = Date.UTC(1840, 0) / 1000;

const FIXED_OFFSET = /^(?:GMT)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d)(?::?([0-5]\d))?)?$/;

function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes = 0, seconds = 0] = FIXED_OFFSET.exec(text) ?? [];
  if (!sign) return undefined;
  return (sign === '-' ? -1 : 1) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
}

/** The offsets of an IANA zone or of a fixed one such as `+05:30`, or undefined if there is no such zone. */
export function offsetsOf(zone: string): Offsets | undefined {
  const fixed = parseOffset(zone);
  if (fixed !== undefined) return () => fixed;
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset', day: 'numeric' });
    return (second) => {
      const text = format.format(1000 * second);
      return parseOffset(text.slice(text.indexOf('GMT'))) ?? 0;
    };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/**
 * The seconds after `start` and up to `end` at which a new offset takes force, in order. Intl cannot list them, so the
 * offset is sampled every `step` seconds: a change that is undone sooner than that may be missed.
 */
export function changesOf(offsetAt: Offsets, start: number, end: number, step: number): number[] {
  const changes: number[] = [];
  let offset = offsetAt(start);
  for (let before = start; before < end; ) {
    let after = Math.min(before + step, end);
    if (offsetAt(after) !== offset) {
      while (after - before > 1) {
        const middle = Math.floor((before + after) / 2);
        if (offsetAt(middle) === offset) before = middle;
        else after = middle;
      }
      changes.push(after);
      offset = offsetAt(after);
    }
    before = after;
  }
  return changes;
}
