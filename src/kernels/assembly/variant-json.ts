// Each kernel writes its rows' JSON end to end at `target`, lists it in `spans`, and returns its size. With `target` 0 it
// only measures.
import { copyPadded, u32At } from './inline/bytes';
import { Char } from './text/characters';
import { writeChar, writeHex } from './text/writing';
import { lengthOf, makeSpan, setSpan, spanAt, startOf } from './variant/layout';

const COMMA: u32 = 0x2c;
const OPEN_BRACKET: u32 = 0x5b;
const BACKSLASH: u32 = 0x5c;
const CLOSE_BRACKET: u32 = 0x5d;
const LOWER_U: u32 = 0x75;

/** By control character up to the carriage return, the letter that stands for it: b, t, n, f, r, or else u. */
const CONTROL_LETTERS = memory.data<u8>([117, 117, 117, 117, 117, 117, 117, 117, 98, 116, 110, 117, 102, 114]);

/** What follows the backslash in a byte's escape, or 0 if it needs none. */
// @inline
function escapeOf(byte: u32): u32 {
  if (byte >= u32(Char.Space)) return byte === u32(Char.Quote) || byte === BACKSLASH ? byte : 0;
  return byte <= u32(Char.Return) ? u32(load<u8>(CONTROL_LETTERS + byte)) : LOWER_U;
}

function measureQuoted(text: u64): u64 {
  let size = u64(lengthOf(text)) + 2;
  for (let at = startOf(text), end = at + lengthOf(text); at < end; at++) {
    const letter = escapeOf(load<u8>(at));
    if (letter !== 0) size += letter === LOWER_U ? 5 : 1;
  }
  return size;
}

function writeQuoted(target: usize, text: u64): usize {
  target = writeChar(target, Char.Quote);
  for (let at = startOf(text), end = at + lengthOf(text); at < end; at++) {
    const letter = escapeOf(load<u8>(at));
    target = letter === 0 ? writeChar(target, load<u8>(at)) : writeChar(writeChar(target, BACKSLASH), letter);
    if (letter === LOWER_U) target = writeHex(writeChar(writeChar(target, Char.Zero), Char.Zero), at, 1);
  }
  return writeChar(target, Char.Quote);
}

function endsInDigit(text: u64): bool {
  return u32(load<u8>(startOf(text) + lengthOf(text) - 1)) - u32(Char.Zero) < 10;
}

/** Makes JSON strings of the texts in `spans`. Of `floats`, only those that JSON has no number for are quoted. */
export function quoteVariantTexts(target: usize, spans: usize, floats: bool, count: u32): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const text = spanAt(spans, row);
    if (floats && endsInDigit(text)) continue;
    if (target === 0) size += measureQuoted(text);
    else {
      const start = target + usize(size);
      const length = writeQuoted(start, text) - start;
      setSpan(spans, row, makeSpan(start, length));
      size += u64(length);
    }
  }
  return f64(size);
}

// @inline
function writeSpan(target: usize, span: u64): usize {
  copyPadded(target, startOf(span), lengthOf(span));
  return target + lengthOf(span);
}

/** Makes objects of quoted keys and the JSON of their values, or arrays if `keys` is 0. */
export function joinVariantJson(
  target: usize,
  spans: usize,
  offsets: usize,
  keys: usize,
  items: usize,
  count: u32,
): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const first = u32At(offsets, row);
    const end = u32At(offsets, row + 1);
    const before = size;
    size += u64(max(end - first, 1) + 1);
    for (let item = first; item < end; item++) {
      size += u64(lengthOf(spanAt(items, item)));
      if (keys !== 0) size += u64(lengthOf(spanAt(keys, item)) + 1);
    }
    if (target === 0) continue;
    const start = target + usize(before);
    let at = writeChar(start, keys !== 0 ? u32(Char.OpenBrace) : OPEN_BRACKET);
    for (let item = first; item < end; item++) {
      if (item > first) at = writeChar(at, COMMA);
      if (keys !== 0) at = writeChar(writeSpan(at, spanAt(keys, item)), Char.Colon);
      at = writeSpan(at, spanAt(items, item));
    }
    writeChar(at, keys !== 0 ? u32(Char.CloseBrace) : CLOSE_BRACKET);
    setSpan(spans, row, makeSpan(start, u32(size - before)));
  }
  return f64(size);
}
