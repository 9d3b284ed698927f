import { isValid } from '../shared/inline/bits';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { groupAt } from '../shared/inline/groups';
import { addSmall, below, Wide } from '../shared/inline/wide';

const TWO_TO_64: f64 = 18446744073709551616.0;

// A group's moments are three f64, each in an array of its own: the count of its values, their mean, and the sum of
// their squared distances from that mean. Unlike sums of squares, these lose nothing to a mean that dwarfs the spread.

/** Adds floats to their groups' moments, by Welford's method. */
export function addToMoments(
  counts: usize,
  means: usize,
  squares: usize,
  groups: usize,
  values: usize,
  validity: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const at = groupAt(groups, row) << 3;
    const value = load<f64>(values + (row << 3));
    const size = load<f64>(counts + at) + 1;
    const distance = value - load<f64>(means + at);
    // The division does not wait for the last row's mean.
    const mean = load<f64>(means + at) + distance * (1 / size);
    store<f64>(counts + at, size);
    store<f64>(means + at, mean);
    store<f64>(squares + at, load<f64>(squares + at) + distance * (value - mean));
  }
}

/** Adds other moments to their groups', by Chan's formula for a pair. */
export function mergeMoments(
  counts: usize,
  means: usize,
  squares: usize,
  groups: usize,
  otherCounts: usize,
  otherMeans: usize,
  otherSquares: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const added = load<f64>(otherCounts + (row << 3));
    if (added === 0) continue;
    const at = groupAt(groups, row) << 3;
    const before = load<f64>(counts + at);
    const distance = load<f64>(otherMeans + (row << 3)) - load<f64>(means + at);
    const shift = distance * (added / (before + added));
    store<f64>(counts + at, before + added);
    store<f64>(means + at, load<f64>(means + at) + shift);
    store<f64>(
      squares + at,
      load<f64>(squares + at) + load<f64>(otherSquares + (row << 3)) + before * shift * distance,
    );
  }
}

/** Writes each group's sample variance, or with `root` its square root. */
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
