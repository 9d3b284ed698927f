import { orderBytes } from '../inline/bytes';
import { lengthOf, spanAt, startOf } from './layout';

export function orderSpans(left: u64, right: u64): i32 {
  return orderBytes(startOf(left), lengthOf(left), startOf(right), lengthOf(right));
}

// @inline
export function sameBytes(left: u64, right: u64): bool {
  return left === right || (lengthOf(left) === lengthOf(right) && orderSpans(left, right) === 0);
}

/** The place of a key among sorted names, or -1. */
export function findName(names: usize, count: u32, key: u64): i32 {
  let low: u32 = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    const order = orderSpans(spanAt(names, middle), key);
    if (order === 0) return middle;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return -1;
}
