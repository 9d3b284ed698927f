// Finds where the last whole row of some JSON ends. The text starts between two rows, and more may follow it.
import {
  Brackets,
  endOfInvalidRow,
  endOfItems,
  endOfRow,
  isSureEnd,
  skipBlanks,
  startOfRow,
} from '../shared/json/rows';
import { byteAt, fail, isLineBreak, Scan, skipContainer } from '../shared/json/syntax';
import { Char } from '../shared/text/characters';

function lastSureEnd(start: usize, end: usize): usize {
  for (let block = (end - start + 15) >> 4; block > 0; block--) {
    const at = start + ((block - 1) << 4);
    let braces = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(0x7d)));
    for (; braces !== 0; braces ^= 1 << (31 - clz(braces))) {
      const brace = at + 31 - clz(braces);
      if (brace < end && isSureEnd(brace, end)) return skipBlanks(brace + 1, end);
    }
  }
  return start;
}

/** The end of the last line break from `at` to `limit`, or else `at`. */
function afterLines(at: usize, limit: usize): usize {
  while (limit > at && !isLineBreak(load<u8>(limit - 1))) limit--;
  return limit;
}

/** The bytes of the whole rows in a sequence of objects. Only the rows after the last sure end of one are parsed. */
export function cutJsonSequence(start: usize, length: u32): u32 {
  const end = start + length;
  let cut = lastSureEnd(start, end);
  while (true) {
    const row = startOfRow(cut, end, false);
    cut = afterLines(cut, row);
    const after = byteAt(row, end) === Char.OpenBrace ? skipContainer(row, end, 0) : fail(row);
    let next = after === 0 ? 0 : endOfRow(after, end, false);
    if (next === 0) {
      // What looks like a fault on an unfinished line may be a value that is cut short.
      const fault = after === 0 ? Scan.faultAt : after;
      if (afterLines(fault, end) > fault) next = endOfInvalidRow(row, cut, end, false);
    }
    if (next === 0 || next === end) return cut - start;
    cut = next;
  }
}

/** The bytes of the whole items of an array, from inside it. If a bracket closes it there, the result is `~bytes`. */
export function cutJsonArray(start: usize, length: u32): i32 {
  const stop = endOfItems(start, start + length, false);
  const bytes = stop === 0 ? 0 : i32(stop - start);
  return Brackets.isClosed ? ~bytes : bytes;
}

/** The bytes of white space and byte order marks that some text starts with. */
export function countJsonSpace(start: usize, length: u32): u32 {
  return startOfRow(start, start + length, false) - start;
}
