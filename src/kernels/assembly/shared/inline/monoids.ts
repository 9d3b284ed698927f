// The state of an aggregate takes 32 bytes, and starts with its count of values. With none, the rest means nothing.
//
//   FloatSum:  | count: i64 | sum: f64 |
//   ExactSum:  | count: i64 | sum: i192 |
//   Moments:   | count: i64 | mean of x: f64 | sum of the products of the distances: f64 | mean of y: f64 |
//   Least:     | count: i64 | row: i64 | address of its string: u32 | length: u32 |
//
// Moments are of pairs of floats, which are stored as I128. A single float is both x and y, which gives its variance.
import { Monoid, StorageType } from '../../../codes';
import { isValid } from './bits';
import { lengthAt, orderBytes, u32At } from './bytes';

export const STATE: u32 = 32;

export function copyState(target: usize, source: usize): void {
  store<u64>(target, load<u64>(source));
  store<u64>(target, load<u64>(source, 8), 8);
  store<u64>(target, load<u64>(source, 16), 16);
  store<u64>(target, load<u64>(source, 24), 24);
}

/** Writes the state of one value of a chunk that starts at row `first`. */
export function lift(
  monoid: Monoid,
  state: usize,
  storage: StorageType,
  values: usize,
  offsets: usize,
  validity: usize,
  first: i64,
  index: u32,
): void {
  store<i64>(state, i64(isValid(validity, index)));
  if (monoid === Monoid.FloatSum || monoid === Monoid.Moments) {
    const isPair = u32(storage === StorageType.I128);
    const at = values + (index << (3 + isPair));
    const x = load<f64>(at);
    const y = load<f64>(at + (isPair << 3));
    store<f64>(state, x, 8);
    // NaN for what is not finite, which has no variance.
    store<f64>(state, x - x + (y - y), 16);
    store<f64>(state, y, 24);
  } else if (monoid === Monoid.ExactSum) {
    const low = load<i64>(values + (index << (storage === StorageType.I128 ? 4 : 3)));
    const high = storage === StorageType.I128 ? load<i64>(values + (index << 4), 8) : low >> 63;
    store<i64>(state, low, 8);
    store<i64>(state, high, 16);
    store<i64>(state, high >> 63, 24);
  } else if (monoid === Monoid.Least) {
    store<i64>(state, first + i64(index), 8);
    store<u64>(state, u64(values + u32At(offsets, index)) | (u64(lengthAt(offsets, index)) << 32), 16);
  }
}

/** Writes the state of the rows of `left` and then those of `right`. The target may be either. */
export function combine(monoid: Monoid, target: usize, left: usize, right: usize): void {
  const leftCount = load<i64>(left);
  const rightCount = load<i64>(right);
  if (leftCount === 0 || rightCount === 0) copyState(target, leftCount === 0 ? right : left);
  else if (monoid === Monoid.FloatSum) store<f64>(target, load<f64>(left, 8) + load<f64>(right, 8), 8);
  else if (monoid === Monoid.ExactSum) {
    const low = load<u64>(left, 8) + load<u64>(right, 8);
    const partial = load<u64>(left, 16) + load<u64>(right, 16);
    const middle = partial + u64(low < load<u64>(left, 8));
    const carry = u64(partial < load<u64>(left, 16)) | u64(middle < partial);
    store<u64>(target, load<u64>(left, 24) + load<u64>(right, 24) + carry, 24);
    store<u64>(target, middle, 16);
    store<u64>(target, low, 8);
  } else if (monoid === Monoid.Moments) {
    const distance = load<f64>(right, 8) - load<f64>(left, 8);
    const share = f64(rightCount) / f64(leftCount + rightCount);
    const shift = (load<f64>(right, 24) - load<f64>(left, 24)) * share;
    store<f64>(target, load<f64>(left, 16) + load<f64>(right, 16) + distance * shift * f64(leftCount), 16);
    store<f64>(target, load<f64>(left, 8) + distance * share, 8);
    store<f64>(target, load<f64>(left, 24) + shift, 24);
  } else if (monoid === Monoid.Least) {
    const order = orderBytes(load<u32>(left, 16), load<u32>(left, 20), load<u32>(right, 16), load<u32>(right, 20));
    copyState(target, order <= 0 ? left : right);
  }
  store<i64>(target, leftCount + rightCount);
}
