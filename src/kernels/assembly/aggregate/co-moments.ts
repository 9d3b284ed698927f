// The moments of pairs of floats. As in statistics.ts they are sums of distances from the means, which lose nothing to a
// mean that dwarfs the spread. A group's state is six f64, and each is an array of its own once they are exported:
//
//   | count | sum of the products of the distances | mean of x | mean of y | sum of squares for x | the same for y |
import { validRows } from '../shared/inline/bits';
import { groupAt } from '../shared/inline/groups';

const CO_MOMENTS: u32 = 48;
const PRODUCTS = 8;
const MEANS = 16;
const SQUARES = 32;

// @inline
function pairAt(xs: usize, ys: usize, row: u32): v128 {
  return f64x2.replace_lane(v128.load64_splat(xs + (row << 3)), 1, load<f64>(ys + (row << 3)));
}

/** Adds pairs to their groups' moments, by Welford's method. */
export function addToCoMoments(states: usize, groups: usize, xs: usize, ys: usize, validity: usize, count: u32): void {
  for (let first: u32 = 0; first < count; first += 64) {
    for (let rows = validRows(validity, first, count); rows !== 0; rows &= rows - 1) {
      const row = first + u32(ctz(rows));
      const state = states + groupAt(groups, row) * CO_MOMENTS;
      const pair = pairAt(xs, ys, row);
      const size = load<f64>(state) + 1;
      const before = f64x2.sub(pair, v128.load(state, MEANS));
      const means = f64x2.add(v128.load(state, MEANS), f64x2.mul(before, f64x2.splat(1 / size)));
      const after = f64x2.sub(pair, means);
      const x = f64x2.extract_lane(pair, 0);
      // An x that is not finite must give NaN, as such a y does.
      const product = f64x2.extract_lane(before, 0) * f64x2.extract_lane(after, 1) + (x - x);
      store<f64>(state, size);
      store<f64>(state, load<f64>(state, PRODUCTS) + product, PRODUCTS);
      v128.store(state, means, MEANS);
      v128.store(state, f64x2.add(v128.load(state, SQUARES), f64x2.mul(before, after)), SQUARES);
    }
  }
}

/** Adds exported moments to their groups', by Chan's formula. */
export function mergeCoMoments(
  states: usize,
  groups: usize,
  counts: usize,
  products: usize,
  xMeans: usize,
  yMeans: usize,
  xSquares: usize,
  ySquares: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const added = load<f64>(counts + (row << 3));
    if (added === 0) continue;
    const state = states + groupAt(groups, row) * CO_MOMENTS;
    const before = load<f64>(state);
    const distances = f64x2.sub(pairAt(xMeans, yMeans, row), v128.load(state, MEANS));
    const shifts = f64x2.mul(distances, f64x2.splat(added / (before + added)));
    const weighted = f64x2.mul(shifts, f64x2.splat(before));
    const product =
      load<f64>(products + (row << 3)) + f64x2.extract_lane(distances, 0) * f64x2.extract_lane(weighted, 1);
    const squares = f64x2.add(pairAt(xSquares, ySquares, row), f64x2.mul(distances, weighted));
    store<f64>(state, before + added);
    store<f64>(state, load<f64>(state, PRODUCTS) + product, PRODUCTS);
    v128.store(state, f64x2.add(v128.load(state, MEANS), shifts), MEANS);
    v128.store(state, f64x2.add(v128.load(state, SQUARES), squares), SQUARES);
  }
}

/** Writes each group's correlation, which rounding must not carry past 1 or -1. */
export function correlations(target: usize, products: usize, xSquares: usize, ySquares: usize, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const x = load<f64>(xSquares + at);
    const y = load<f64>(ySquares + at);
    // One root gives exactly 1 for equal columns, but the product beneath it may be out of range.
    const scale = x * y >= f64.MIN_NORMAL_VALUE && x * y <= f64.MAX_VALUE ? sqrt(x * y) : sqrt(x) * sqrt(y);
    store<f64>(
      target + at,
      scale <= f64.MAX_VALUE ? max<f64>(-1, min<f64>(1, load<f64>(products + at) / scale)) : f64.NaN,
    );
  }
}

/** Puts each row's two floats side by side. */
export function interleaveFloats(target: usize, xs: usize, ys: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) v128.store(target + (row << 4), pairAt(xs, ys, row));
}
