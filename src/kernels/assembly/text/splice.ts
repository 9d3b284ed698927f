// Functions whose text can be much larger than their input. Each is run twice: with `target` at address 0 to measure
// the result, and then to write it. Sizes are returned as floats, since they may pass 32 bits. Null rows add nothing.
import { isValid } from '../shared/inline/bits';
import { copyPadded, setU32, u32At } from '../shared/inline/bytes';
import { endOf, nextCharacter, startOf } from '../shared/inline/strings';
import { find } from '../shared/text/find';

// @inline
function put(target: usize, size: u64, start: usize, end: usize): u64 {
  if (target !== 0) copyPadded(target + usize(size), start, end - start);
  return size + u64(end - start);
}

/** Joins each row's texts. `parts` holds four u32 for each: its validity, values, offsets and codes. */
export function joinTexts(target: usize, ends: usize, parts: usize, partCount: u32, count: u32): f64 {
  let size: u64 = 0;
  setU32(ends, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    for (let part = parts; part < parts + (partCount << 4); part += 16) {
      if (!isValid(u32At(part, 0), row)) continue;
      const values = u32At(part, 1);
      const offsets = u32At(part, 2);
      const codes = u32At(part, 3);
      size = put(target, size, startOf(values, offsets, codes, row), endOf(values, offsets, codes, row));
    }
    setU32(ends, row + 1, u32(size));
  }
  return f64(size);
}

/** Replaces each occurrence of a row's needle, from left to right. An empty needle occurs nowhere. */
export function replaceTexts(
  target: usize,
  ends: usize,
  validity: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  needles: usize,
  needleOffsets: usize,
  needleCodes: usize,
  substitutes: usize,
  substituteOffsets: usize,
  substituteCodes: usize,
  count: u32,
): f64 {
  let size: u64 = 0;
  setU32(ends, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      const needle = startOf(needles, needleOffsets, needleCodes, row);
      const needleSize = u32(endOf(needles, needleOffsets, needleCodes, row) - needle);
      const substitute = startOf(substitutes, substituteOffsets, substituteCodes, row);
      const substituteEnd = endOf(substitutes, substituteOffsets, substituteCodes, row);
      const end = endOf(values, offsets, codes, row);
      let at = startOf(values, offsets, codes, row);
      while (needleSize > 0) {
        const found = find(at, end, needle, needleSize);
        if (found === 0) break;
        size = put(target, size, at, found);
        size = put(target, size, substitute, substituteEnd);
        at = found + needleSize;
      }
      size = put(target, size, at, end);
    }
    setU32(ends, row + 1, u32(size));
  }
  return f64(size);
}

/**
 * Cuts texts at each row's separator, or between characters if that is empty, and returns the number of pieces.
 * `lists` gets the offsets of each row's pieces, and `ends` those of each piece's bytes.
 */
export function splitTexts(
  target: usize,
  ends: usize,
  lists: usize,
  validity: usize,
  values: usize,
  offsets: usize,
  separators: usize,
  separatorOffsets: usize,
  separatorCodes: usize,
  count: u32,
): f64 {
  let size: u64 = 0;
  let pieces: u32 = 0;
  setU32(lists, 0, 0);
  if (target !== 0) setU32(ends, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const separator = startOf(separators, separatorOffsets, separatorCodes, row);
    const separatorSize = u32(endOf(separators, separatorOffsets, separatorCodes, row) - separator);
    const end = values + u32At(offsets, row + 1);
    let at = values + u32At(offsets, row);
    for (let more = isValid(validity, row); more; ) {
      const cut = separatorSize === 0 ? nextCharacter(at, end) : find(at, end, separator, separatorSize);
      more = cut !== 0 && cut < end;
      size = put(target, size, at, more ? cut : end);
      pieces++;
      if (target !== 0) setU32(ends, pieces, u32(size));
      at = cut + separatorSize;
    }
    setU32(lists, row + 1, pieces);
  }
  return f64(pieces);
}
