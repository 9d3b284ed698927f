// Functions that join texts, or cut them at the `marks` that `markNeedles` has set. `ends` gets the offsets of the
// result. Sizes are returned as floats, since they may pass 32 bits.
import { isValid, setBit } from '../shared/inline/bits';
import { copyPadded, indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { startOf } from '../shared/inline/strings';

/** One load of 8 bytes holds this many bits from any bit on. */
const WINDOW: u32 = 56;

/** Copies some bytes, and returns where the copy ends. */
// @inline
function put(target: usize, start: usize, size: u32): usize {
  copyPadded(target, start, size);
  return target + size;
}

/** The marks of up to `WINDOW` bytes from `from` on, and before `to`. Both count from the column's first byte. */
// @inline
function marksIn(marks: usize, from: u32, to: u32): u64 {
  return (load<u64>(marks + (from >> 3)) >> u64(from & 7)) & ((u64(1) << u64(min(to - from, WINDOW))) - 1);
}

// @inline
function countMarks(marks: usize, from: u32, to: u32): u32 {
  let total: u32 = 0;
  for (; from < to; from += WINDOW) total += u32(popcnt(marksIn(marks, from, to)));
  return total;
}

/** Joins each row's texts. `parts` holds four u32 for each: its validity, values, offsets and codes. */
export function joinTexts(target: usize, ends: usize, parts: usize, partCount: u32, count: u32): void {
  let out = target;
  for (let row: u32 = 0; row < count; row++) {
    for (let part = parts; part < parts + (partCount << 4); part += 16) {
      if (!isValid(load<u32>(part), row)) continue;
      const entry = load<u32>(part, 8) + (indexAt(load<u32>(part, 12), row) << 2);
      const start = load<u32>(entry);
      out = put(out, load<u32>(part, 4) + start, load<u32>(entry, 4) - start);
    }
    setU32(ends, row + 1, u32(out - target));
  }
}

/** Puts one substitute in place of every marked needle, going through the column without regard to its rows. */
export function replaceNeedle(
  target: usize,
  ends: usize,
  marks: usize,
  values: usize,
  offsets: usize,
  needleSize: u32,
  substitute: usize,
  substituteSize: u32,
  count: u32,
): void {
  const first = u32At(offsets, 0);
  const size = u32At(offsets, count) - first;
  const text = values + first;
  let out = target;
  let at: u32 = 0;
  for (let window: u32 = 0; window < size; window += WINDOW) {
    for (let rest = marksIn(marks, window, size); rest !== 0; rest &= rest - 1) {
      const found = window + u32(ctz(rest));
      out = put(out, text + at, found - at);
      if (substituteSize !== 0) out = put(out, substitute, substituteSize);
      at = found + needleSize;
    }
  }
  put(out, text + at, size - at);
  for (let row: u32 = 0, before: u32 = 0; row < count; row++) {
    const end = u32At(offsets, row + 1) - first;
    before += countMarks(marks, u32At(offsets, row) - first, end);
    setU32(ends, row + 1, end + before * (substituteSize - needleSize));
  }
}

/** Puts each row's substitute in place of its marked needles. With `target` at address 0, it only measures. */
export function replaceTexts(
  target: usize,
  ends: usize,
  validity: usize,
  marks: usize,
  values: usize,
  offsets: usize,
  needleOffsets: usize,
  needleCodes: usize,
  substitutes: usize,
  substituteOffsets: usize,
  substituteCodes: usize,
  count: u32,
): f64 {
  const first = u32At(offsets, 0);
  const text = values + first;
  let size: i64 = 0;
  let out = target;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      const needleSize = lengthAt(needleOffsets, indexAt(needleCodes, row));
      const substituteSize = lengthAt(substituteOffsets, indexAt(substituteCodes, row));
      const end = u32At(offsets, row + 1) - first;
      let at = u32At(offsets, row) - first;
      if (target === 0)
        size += i64(end - at) + i64(countMarks(marks, at, end)) * (i64(substituteSize) - i64(needleSize));
      else {
        const substitute = startOf(substitutes, substituteOffsets, substituteCodes, row);
        for (let window = at; window < end; window += WINDOW) {
          for (let rest = marksIn(marks, window, end); rest !== 0; rest &= rest - 1) {
            const found = window + u32(ctz(rest));
            out = put(out, text + at, found - at);
            if (substituteSize !== 0) out = put(out, substitute, substituteSize);
            at = found + needleSize;
          }
        }
        out = put(out, text + at, end - at);
      }
    }
    setU32(ends, row + 1, u32(out - target));
  }
  return f64(size);
}

/** Cuts texts at their marked separators, and returns the number of pieces. `lists` gets the offsets of each row's. */
export function splitTexts(
  target: usize,
  ends: usize,
  lists: usize,
  validity: usize,
  marks: usize,
  values: usize,
  offsets: usize,
  separatorOffsets: usize,
  separatorCodes: usize,
  count: u32,
): u32 {
  const first = u32At(offsets, 0);
  const text = values + first;
  let out = target;
  let pieces: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      const separatorSize = lengthAt(separatorOffsets, indexAt(separatorCodes, row));
      const end = u32At(offsets, row + 1) - first;
      let at = u32At(offsets, row) - first;
      for (let window = at; window < end; window += WINDOW) {
        for (let rest = marksIn(marks, window, end); rest !== 0; rest &= rest - 1) {
          const found = window + u32(ctz(rest));
          out = put(out, text + at, found - at);
          setU32(ends, ++pieces, u32(out - target));
          at = found + separatorSize;
        }
      }
      out = put(out, text + at, end - at);
      setU32(ends, ++pieces, u32(out - target));
    }
    setU32(lists, row + 1, pieces);
  }
  return pieces;
}

/**
 * Copies the piece of each text at an i32 index, which counts from the end if negative. It sets the bit in `found`,
 * which starts out clear, of each row that has such a piece.
 */
export function pickPieces(
  target: usize,
  ends: usize,
  found: usize,
  validity: usize,
  marks: usize,
  values: usize,
  offsets: usize,
  separatorOffsets: usize,
  separatorCodes: usize,
  indices: usize,
  count: u32,
): void {
  const first = u32At(offsets, 0);
  let out = target;
  for (let row: u32 = 0; row < count; row++) {
    const end = u32At(offsets, row + 1) - first;
    let from = u32At(offsets, row) - first;
    let before = load<i32>(indices + (row << 2));
    if (before < 0) before += i32(countMarks(marks, from, end)) + 1;
    if (before >= 0 && isValid(validity, row)) {
      const separatorSize = lengthAt(separatorOffsets, indexAt(separatorCodes, row));
      let to = end;
      for (let window = from; window < to; window += WINDOW) {
        let rest = marksIn(marks, window, end);
        for (; before > 0 && rest !== 0; before--, rest &= rest - 1) from = window + u32(ctz(rest)) + separatorSize;
        if (rest !== 0) to = window + u32(ctz(rest));
      }
      if (before === 0) {
        out = put(out, values + first + from, to - from);
        setBit(found, row);
      }
    }
    setU32(ends, row + 1, u32(out - target));
  }
}
