// Parses JSON into tokens, as a tree of nodes directs. Each kernel returns how many values it read, and says in the
// words at `stop` why it read no more (see `JsonStop`). `scratch` is room for the longest key with every letter escaped.
import { JsonFault, JsonKind, JsonStop } from '../../codes';
import { isValid, putBit } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';
import { parseContainer, parseValue, Tree } from '../shared/json/nodes';
import { endOfInvalidRow, endOfItems, endOfRow, startOfRow } from '../shared/json/rows';
import { byteAt, fail, Scan, skipSeparator, skipSpace, skipString, skipValue } from '../shared/json/syntax';
import { setToken, tokenAt } from '../shared/json/tokens';
import { Char, LOWER_CASE } from '../shared/text/characters';

function begin(stop: usize, scratch: usize, scratchBytes: u32): void {
  Tree.scratch = scratch;
  Tree.scratchBytes = scratchBytes;
  Tree.isFull = false;
  setU32(stop, JsonStop.Fault, JsonFault.None);
}

function parseRoot(root: usize, index: u32, at: usize, end: usize): usize {
  const isContainer = (byteAt(at, end) | LOWER_CASE) === Char.OpenBrace;
  const after = isContainer ? parseContainer(root, index, at, end, 0) : parseValue(root, index, at, end, 0);
  return after !== 0 && Tree.isFull ? fail(at, JsonFault.Full) : after;
}

function reportFault(stop: usize, start: usize, end: usize): void {
  setU32(stop, JsonStop.Fault, Scan.fault);
  setU32(stop, JsonStop.FaultAt, Scan.faultAt);
  setU32(stop, JsonStop.RowStart, start);
  setU32(stop, JsonStop.RowEnd, end);
}

/** Whether the text is one value. If so, `Scan` stays as it was. */
function isOneValue(at: usize, end: usize): bool {
  const after = skipValue(skipSpace(at, end), end, 0);
  if (after !== 0 && skipSpace(after, end) < end) fail(skipSpace(after, end));
  return after !== 0 && skipSpace(after, end) === end;
}

/** Reports the row that the parser stopped in. A fault of syntax is found from the row's own text, and comes first. */
function reportRow(stop: usize, row: usize, first: usize, end: usize, inArray: bool): void {
  const after = i32(load<u8>(row)) === Char.OpenBrace ? skipValue(row, end, 0) : 0;
  if (after !== 0 && endOfRow(after, end, inArray) !== 0) {
    reportFault(stop, row, endOfRow(after, end, inArray));
    return;
  }
  let rowEnd = inArray ? endOfItems(row, end, true) : endOfInvalidRow(row, first, end, true);
  if (rowEnd <= row) rowEnd = end;
  // A value that is not an object is at fault just past its end, which no other fault can be.
  if (isOneValue(row, rowEnd)) fail(rowEnd + 1);
  reportFault(stop, row, rowEnd);
}

/** Reads up to `count` objects that follow each other or lie in an array, and starts none after `enough` bytes. */
export function parseJsonRows(
  stop: usize,
  root: usize,
  scratch: usize,
  scratchBytes: u32,
  start: usize,
  length: u32,
  inArray: bool,
  count: u32,
  enough: u32,
): u32 {
  begin(stop, scratch, scratchBytes);
  const end = start + length;
  let at = start;
  let rows: u32 = 0;
  while (true) {
    const row = startOfRow(at, end, inArray);
    if (row === end) at = end;
    if (row === end || rows === count || (rows > 0 && at - start >= enough)) break;
    const after = i32(load<u8>(row)) === Char.OpenBrace ? parseRoot(root, rows, row, end) : 0;
    const next = after === 0 ? 0 : endOfRow(after, end, inArray);
    if (next === 0) {
      reportRow(stop, row, start, end, inArray);
      break;
    }
    at = next;
    rows++;
  }
  setU32(stop, JsonStop.End, at);
  return rows;
}

/** Reads each string that is not null as one value. */
export function parseJsonStrings(
  stop: usize,
  root: usize,
  scratch: usize,
  scratchBytes: u32,
  data: usize,
  offsets: usize,
  validity: usize,
  count: u32,
): u32 {
  begin(stop, scratch, scratchBytes);
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const start = data + u32At(offsets, row);
    const end = data + u32At(offsets, row + 1);
    const after = parseRoot(root, row, skipSpace(start, end), end);
    if (after !== 0 && skipSpace(after, end) === end) continue;
    isOneValue(start, end);
    reportFault(stop, start, end);
    return row;
  }
  return count;
}

/** Marks each string that is not null and is one value. */
export function markJsonStrings(bits: usize, data: usize, offsets: usize, validity: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    putBit(bits, row, isValid(validity, row) && isOneValue(data + u32At(offsets, row), data + u32At(offsets, row + 1)));
}

/**
 * Lists the steps to a key in a checked value, and returns how many there are. Each is the token of a key, or for a
 * place in an array, a token without an address whose length is that place.
 */
export function findJsonPath(steps: usize, start: usize, length: u32, key: usize): u32 {
  const end = start + length;
  let at = skipSpace(start, end);
  let depth: u32 = 0;
  for (; at < key; depth++) {
    const isObject = i32(load<u8>(at)) === Char.OpenBrace;
    at = skipSeparator(at + 1, end);
    for (let place: usize = 0; ; place++) {
      setToken(tokenAt(steps, depth), JsonKind.Number, 0, place);
      if (isObject) {
        const after = skipString(at, end);
        setToken(tokenAt(steps, depth), JsonKind.String, at + 1, after - at - 2);
        if (at === key) return depth + 1;
        at = skipSeparator(after, end);
      }
      const after = skipValue(at, end, 0);
      if (after > key) break;
      at = skipSeparator(after, end);
    }
  }
  return depth;
}
