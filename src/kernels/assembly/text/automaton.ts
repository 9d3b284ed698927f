// An automaton is a table with a row of 256 bytes for each state, which gives the next state for each byte of text.
// The states that are verdicts lead only to themselves.
import { AUTOMATON_END, AutomatonState } from '../../codes';
import { setBit } from '../shared/inline/bits';
import { u32At } from '../shared/inline/bytes';

/** The state after the byte at `at`, or after the end of a text that is over. */
// @inline
function advance(table: usize, state: u32, at: usize, isOver: bool): u32 {
  return load<u8>(table + (state << 8) + select<u32>(AUTOMATON_END, load<u8>(at), isOver));
}

// @inline
function record(matched: usize, undecided: usize, row: u32, state: u32): void {
  const at = matched + (row >> 3);
  store<u8>(at, u32(load<u8>(at)) | (u32(state === u32(AutomatonState.Matched)) << (row & 7)));
  if (state === u32(AutomatonState.Undecided)) setBit(undecided, row);
}

/** Each step waits for the one before it, so four texts are read side by side. */
// @inline
function runAll(
  backward: bool,
  matched: usize,
  undecided: usize,
  table: usize,
  values: usize,
  offsets: usize,
  rows: usize,
  count: u32,
): void {
  const step: usize = backward ? -1 : 1;
  // Backwards, a text starts at its last byte and ends before its first.
  const base = values - u32(backward);
  for (let index: u32 = 0; index < count; index += 4) {
    const rowA = u32At(rows, index);
    const rowB = u32At(rows, min(index + 1, count - 1));
    const rowC = u32At(rows, min(index + 2, count - 1));
    const rowD = u32At(rows, min(index + 3, count - 1));
    let atA = base + u32At(offsets, rowA + u32(backward));
    let atB = base + u32At(offsets, rowB + u32(backward));
    let atC = base + u32At(offsets, rowC + u32(backward));
    let atD = base + u32At(offsets, rowD + u32(backward));
    const endA = base + u32At(offsets, rowA + u32(!backward));
    const endB = base + u32At(offsets, rowB + u32(!backward));
    const endC = base + u32At(offsets, rowC + u32(!backward));
    const endD = base + u32At(offsets, rowD + u32(!backward));
    let a = u32(AutomatonState.Start);
    let b = a;
    let c = a;
    let d = a;
    // Until the shortest text ends, no step has to look out for an end.
    const sure =
      min(min(step * (endA - atA), step * (endB - atB)), min(step * (endC - atC), step * (endD - atD))) * step;
    let done: usize = 0;
    for (; done !== sure && (a | b | c | d) >= u32(AutomatonState.Start); done += step) {
      a = advance(table, a, atA + done, false);
      b = advance(table, b, atB + done, false);
      c = advance(table, c, atC + done, false);
      d = advance(table, d, atD + done, false);
    }
    atA += done;
    atB += done;
    atC += done;
    atD += done;
    while ((a | b | c | d) >= u32(AutomatonState.Start)) {
      a = advance(table, a, atA, atA === endA);
      atA = select<usize>(atA, atA + step, atA === endA);
      b = advance(table, b, atB, atB === endB);
      atB = select<usize>(atB, atB + step, atB === endB);
      c = advance(table, c, atC, atC === endC);
      atC = select<usize>(atC, atC + step, atC === endC);
      d = advance(table, d, atD, atD === endD);
      atD = select<usize>(atD, atD + step, atD === endD);
    }
    record(matched, undecided, rowA, a);
    record(matched, undecided, rowB, b);
    record(matched, undecided, rowC, c);
    record(matched, undecided, rowD, d);
  }
}

/** Runs an automaton over the texts in `rows`, and sets their bits in two bitmaps that start out clear. */
export function runAutomaton(
  matched: usize,
  undecided: usize,
  table: usize,
  backward: bool,
  values: usize,
  offsets: usize,
  rows: usize,
  count: u32,
): void {
  if (backward) runAll(true, matched, undecided, table, values, offsets, rows, count);
  else runAll(false, matched, undecided, table, values, offsets, rows, count);
}
