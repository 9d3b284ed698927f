// Tests of text. Each sets a bit for the rows that pass, in a bitmap that starts out clear.
import { setBit } from '../shared/inline/bits';
import { lengthAt, orderBytes, u32At } from '../shared/inline/bytes';
import { endOf, startOf } from '../shared/inline/strings';
import { find } from '../shared/text/find';

/** Looks for one needle in all bytes of a column at once, so that rows without it cost nothing of their own. */
export function containNeedle(bits: usize, values: usize, offsets: usize, needle: usize, size: u32, count: u32): void {
  const end = values + u32At(offsets, count);
  for (let row: u32 = 0; row < count; row++) {
    // A search costs at least the needle's size, so it must start in a row that pays for that.
    if (lengthAt(offsets, row) < size) continue;
    const found = find(values + u32At(offsets, row), end, needle, size);
    if (found === 0) return;
    const offset = u32(found - values);
    while (size > 0 && u32At(offsets, row + 1) <= offset) row++;
    if (offset + size <= u32At(offsets, row + 1)) setBit(bits, row);
  }
}

/** Looks for each row's own needle. */
export function containEach(
  bits: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  needles: usize,
  needleOffsets: usize,
  needleCodes: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const needle = startOf(needles, needleOffsets, needleCodes, row);
    const size = u32(endOf(needles, needleOffsets, needleCodes, row) - needle);
    if (find(startOf(values, offsets, codes, row), endOf(values, offsets, codes, row), needle, size)) setBit(bits, row);
  }
}

/** Tests for each row's own suffix, or else prefix. */
export function haveAffix(
  atEnd: bool,
  bits: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  affixes: usize,
  affixOffsets: usize,
  affixCodes: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const affix = startOf(affixes, affixOffsets, affixCodes, row);
    const size = u32(endOf(affixes, affixOffsets, affixCodes, row) - affix);
    const start = startOf(values, offsets, codes, row);
    const end = endOf(values, offsets, codes, row);
    if (size <= end - start && orderBytes(atEnd ? end - size : start, size, affix, size) === 0) setBit(bits, row);
  }
}
