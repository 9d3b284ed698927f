// Aggregates frames with two stacks: see compute/window/sliding-aggregator.ts. What lasts from one call to the next is
//
//   | the back stack's state | a spare state | start | middle | reached | front start | front end | SlideNeed |
//
// The five rows are f64. `front` holds the state of [row, middle) for each row from front start up to front end.
import { Monoid, SlideNeed, StorageType } from '../../codes';
import { combine, copyState, lift, STATE } from '../shared/inline/monoids';
import { rowAt } from '../shared/inline/rows';

const START = 64;
const MIDDLE = 72;
const REACHED = 80;
const FRONT_START = 88;
const FRONT_END = 96;
const NEED = 104;

/** For each of a chunk's values from `from` up to `to`, writes the state of it, those after it, and then `carry`. */
export function aggregateSuffixes(
  monoid: Monoid,
  target: usize,
  carry: usize,
  storage: StorageType,
  values: usize,
  offsets: usize,
  validity: usize,
  first: f64,
  from: u32,
  to: u32,
): void {
  for (let index = to; index > from; ) {
    const state = target + (--index - from) * STATE;
    lift(monoid, state, storage, values, offsets, validity, i64(first), index);
    combine(monoid, state, state, carry);
    carry = state;
  }
}

/**
 * Writes the states of the frames from `done` on, with the help of one chunk of `length` values that starts at row
 * `first`. Returns how many frames are done. If that is not all, it leaves word of what it needs.
 */
export function slideFrames(
  monoid: Monoid,
  results: usize,
  stacks: usize,
  front: usize,
  starts: usize,
  ends: usize,
  done: u32,
  count: u32,
  storage: StorageType,
  values: usize,
  offsets: usize,
  validity: usize,
  first: f64,
  length: u32,
): u32 {
  const back = stacks;
  const spare = stacks + STATE;
  const chunkStart = i64(first);
  const chunkEnd = chunkStart + i64(length);
  let lastStart = i64(load<f64>(stacks, START));
  let middle = i64(load<f64>(stacks, MIDDLE));
  let reached = i64(load<f64>(stacks, REACHED));
  let frontStart = i64(load<f64>(stacks, FRONT_START));
  let frontEnd = i64(load<f64>(stacks, FRONT_END));
  let need = SlideNeed.Rows;
  for (; done < count; done++) {
    const start = rowAt(starts, done);
    const end = rowAt(ends, done);
    const result = results + done * STATE;
    if (start >= end) {
      store<i64>(result, 0);
      continue;
    }
    if (start >= reached || start < lastStart || end < reached) {
      middle = reached = start;
      frontEnd = 0;
      store<i64>(back, 0);
    }
    lastStart = start;
    if (start > middle) {
      middle = reached;
      frontEnd = 0;
      store<i64>(back, 0);
      if (start < chunkStart || middle > chunkEnd) {
        need = SlideNeed.Flip;
        break;
      }
      const from = u32(start - chunkStart);
      aggregateSuffixes(monoid, front, back, storage, values, offsets, validity, first, from, u32(middle - chunkStart));
      frontStart = start;
      frontEnd = middle;
    }
    for (; reached < end && reached >= chunkStart && reached < chunkEnd; reached++) {
      lift(monoid, spare, storage, values, offsets, validity, chunkStart, u32(reached - chunkStart));
      combine(monoid, back, back, spare);
    }
    if (reached < end) break;
    if (start === middle) copyState(result, back);
    else if (start < frontEnd) combine(monoid, result, front + u32(start - frontStart) * STATE, back);
    else {
      need = SlideNeed.Front;
      break;
    }
  }
  store<f64>(stacks, f64(lastStart), START);
  store<f64>(stacks, f64(middle), MIDDLE);
  store<f64>(stacks, f64(reached), REACHED);
  store<f64>(stacks, f64(frontStart), FRONT_START);
  store<f64>(stacks, f64(frontEnd), FRONT_END);
  store<u32>(stacks, need, NEED);
  return done;
}

/** Reads one of the four words of each state, or `otherwise` where it has no values. */
export function readStateWords(target: usize, states: usize, word: u32, otherwise: i32, count: u32): void {
  for (let index: u32 = 0; index < count; index++, states += STATE) {
    store<i64>(target + (index << 3), load<i64>(states) === 0 ? i64(otherwise) : load<i64>(states + (word << 3)));
  }
}

/**
 * Reads exact sums as an i128 and an i64 of multiples of 2^126, which is 0 unless the sum needs it. Tells whether any
 * needs more than 64 bits.
 */
export function readStateSums(sums: usize, excess: usize, states: usize, count: u32): bool {
  let wide: i64 = 0;
  for (let index: u32 = 0; index < count; index++, states += STATE) {
    const mask = -i64(load<i64>(states) !== 0);
    const low = load<i64>(states, 8) & mask;
    const middle = load<i64>(states, 16) & mask;
    const high = load<i64>(states, 24) & mask;
    const fits = high === middle >> 63;
    wide |= (middle ^ (low >> 63)) | (high ^ (low >> 63));
    store<i64>(sums + (index << 4), low);
    store<i64>(sums + (index << 4), fits ? middle : middle & 0x3fffffffffffffff, 8);
    store<i64>(excess + (index << 3), fits ? 0 : (high << 2) | (middle >>> 62));
  }
  return wide !== 0;
}
