import { validRows } from '../shared/inline/bits';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { groupAt } from '../shared/inline/groups';
import { addSmall, below, Wide } from '../shared/inline/wide';

const TWO_TO_64: f64 = 18446744073709551616.0;

// A group's moments are three f64: the count of its values, their mean, and the sum of their squared distances from that
// mean. Unlike sums of squares, these lose nothing to a mean that dwarfs the spread. They lie side by side in its state,
// which then takes one line of the cache, and each in an array of its own once they are exported.
const MOMENTS: u32 = 24;

// @inline
function addToMoment(state: usize, value: f64): void {
  const size = load<f64>(state) + 1;
  const distance = value - load<f64>(state, 8);
  // The division does not wait for the last row's mean.
  const mean = load<f64>(state, 8) + distance * (1 / size);
  store<f64>(state, size);
  store<f64>(state, mean, 8);
  store<f64>(state, load<f64>(state, 16) + distance * (value - mean), 16);
}

/** Adds floats to their groups' moments, by Welford's method. */
export function addToMoments(states: usize, groups: usize, values: usize, validity: usize, count: u32): void {
  for (let first: u32 = 0; first < count; first += 64) {
    for (let rows = validRows(validity, first, count); rows !== 0; rows &= rows - 1) {
      const row = first + u32(ctz(rows));
      addToMoment(states + groupAt(groups, row) * MOMENTS, load<f64>(values + (row << 3)));
    }
  }
}

/** Copies one f64 of each state, given the address of the first and the states' width in bytes. */
export function exportMoment(target: usize, states: usize, width: u32, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8, states += width) store<f64>(target + at, load<f64>(states));
}

/** Adds exported moments to their groups', by Chan's formula for a pair. */
export function mergeMoments(
  states: usize,
  groups: usize,
  counts: usize,
  means: usize,
  squares: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const added = load<f64>(counts + (row << 3));
    if (added === 0) continue;
    const state = states + groupAt(groups, row) * MOMENTS;
    const before = load<f64>(state);
    const distance = load<f64>(means + (row << 3)) - load<f64>(state, 8);
    const shift = distance * (added / (before + added));
    store<f64>(state, before + added);
    store<f64>(state, load<f64>(state, 8) + shift, 8);
    store<f64>(state, load<f64>(state, 16) + load<f64>(squares + (row << 3)) + before * shift * distance, 16);
  }
}

/** Writes each group's sample variance or covariance, or with `root` its square root. */
export function sampleVariances(target: usize, root: bool, counts: usize, squares: usize, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const variance = load<f64>(squares + at) / (load<f64>(counts + at) - 1);
    store<f64>(target + at, root ? sqrt(variance) : variance);
  }
}

/**
 * Finds where a quantile lies in each sorted list: the u32 positions of the items on either side, and as an f64 how far
 * it is from the lower to the upper. Both positions of an empty list are 0.
 */
export function locateQuantiles(
  lower: usize,
  upper: usize,
  weights: usize,
  fraction: f64,
  offsets: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const size = lengthAt(offsets, row);
    const start = size === 0 ? 0 : u32At(offsets, row);
    const place = size === 0 ? 0 : f64(size - 1) * fraction;
    setU32(lower, row, start + u32(floor(place)));
    setU32(upper, row, start + u32(ceil(place)));
    store<f64>(weights + (row << 3), place - floor(place));
  }
}

/** Weighs the two ends, since the gap between them may overflow. */
export function interpolateFloats(target: usize, lower: usize, upper: usize, weights: usize, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const low = load<f64>(lower + at);
    const high = load<f64>(upper + at);
    const weight = load<f64>(weights + at);
    store<f64>(target + at, low === high ? low : low * (1 - weight) + high * weight);
  }
}

/** As `interpolateFloats`, for i128. The result is rounded to the nearest integer, or else toward zero. */
export function interpolateExact(
  target: usize,
  toNearest: bool,
  lower: usize,
  upper: usize,
  weights: usize,
  count: u32,
): void {
  for (let at: usize = 0; at < count << 4; at += 16) {
    const low = load<u64>(lower + at);
    const high = load<u64>(lower + at, 8);
    const gapLow = load<u64>(upper + at) - low;
    const gapHigh = load<u64>(upper + at, 8) - high - u64(load<u64>(upper + at) < low);
    const step = (f64(gapHigh) * TWO_TO_64 + f64(gapLow)) * load<f64>(weights + (at >> 1));
    const stepHigh = floor(step / TWO_TO_64);
    const stepLow = floor(step - stepHigh * TWO_TO_64);
    // A gap that was rounded up must not carry the result past its end.
    const inside = below(u64(stepLow), u64(stepHigh), gapLow, gapHigh);
    Wide.low = low;
    Wide.high = high + (inside ? u64(stepHigh) : gapHigh);
    addSmall(inside ? u64(stepLow) : gapLow);
    const rest = step - floor(step);
    addSmall(u64(toNearest ? rest >= 0.5 : rest > 0 && i64(Wide.high) < 0));
    store<u64>(target + at, Wide.low);
    store<u64>(target + at, Wide.high, 8);
  }
}
