// Parses a value as a tree of nodes directs (see `JsonNode`), in one pass. Each node that is needed gets a token for
// each of its values, and other text is only checked. Tokens start as zeros, so a key that is absent costs nothing.
import { JsonFault, JsonForm, JsonKind, JsonNode } from '../../../codes';
import { setU32, u32At } from '../inline/bytes';
import { Char, LOWER_CASE } from '../text/characters';
import { findName } from '../variant/keys';
import { makeSpan } from '../variant/layout';
import {
  byteAt,
  closerOf,
  fail,
  LOWER_N,
  skipColon,
  skipContainer,
  skipEscapes,
  skipNumber,
  skipPlainText,
  skipSpace,
  skipString,
  skipValue,
  skipWord,
} from './syntax';
import { setToken, tokenKind, tokenLength, writeUnescaped } from './tokens';

export namespace Tree {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  /** Room to unescape a key in. It holds any key that could be a field's name. */
  export let scratch: usize = 0;
  export let scratchBytes: usize = 0;
  /** Whether a list has had more items than room. */
  export let isFull = false;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

// @inline
export function wordOf(node: usize, word: JsonNode): u32 {
  return load<u32>(node + 4 * word);
}

// @inline
export function childOf(node: usize, index: u32): usize {
  return wordOf(node, JsonNode.Children) + index * 4 * JsonNode.Words;
}

// @inline
export function tokenOf(node: usize, index: u32): usize {
  return wordOf(node, JsonNode.Tokens) + index * wordOf(node, JsonNode.Stride);
}

/** Whether a node looks inside a value of this kind. */
// @inline
function opens(form: JsonForm, kind: JsonKind): bool {
  return form !== JsonForm.Leaf && kind === (form === JsonForm.List ? JsonKind.Array : JsonKind.Object);
}

/** Forgets a node's latest value, since its key has come again and the last one counts. */
function forget(node: usize, index: u32): void {
  const token = tokenOf(node, index);
  const form = i32(wordOf(node, JsonNode.Form));
  if (opens(form, tokenKind(token))) {
    if (form === JsonForm.Struct) {
      for (let field: u32 = 0; field < wordOf(node, JsonNode.NameCount); field++) forget(childOf(node, field), index);
    } else {
      const count = u32At(node, JsonNode.Count);
      const first = count - tokenLength(token);
      const items = childOf(node, u32(form === JsonForm.Map));
      for (let item = first; item < min(count, wordOf(node, JsonNode.Capacity)); item++) forget(items, item);
      setU32(node, JsonNode.Count, first);
    }
  }
  store<u64>(token, 0);
}

// @inline
function parseString(token: usize, at: usize, end: usize): usize {
  const stop = skipPlainText(at + 1, end);
  const isPlain = byteAt(stop, end) === Char.Quote;
  const after = isPlain ? stop + 1 : skipEscapes(stop, end);
  setToken(token, isPlain ? JsonKind.String : JsonKind.Escaped, at + 1, after - at - 2);
  return after;
}

/** Reads the value at `at` as the node's value number `index`. It returns as `skipValue` does. */
// @inline
export function parseValue(node: usize, index: u32, at: usize, end: usize, depth: i32): usize {
  const token = tokenOf(node, index);
  const char = byteAt(at, end);
  if (char === Char.Quote) return parseString(token, at, end);
  if ((char | LOWER_CASE) === Char.OpenBrace) return parseContainer(node, index, at, end, depth);
  const isNumber = char < Char.Colon;
  const after = isNumber ? skipNumber(at, end) : skipWord(at, end);
  setToken(token, isNumber ? JsonKind.Number : char === LOWER_N ? JsonKind.Null : JsonKind.Bool, at, after - at);
  return after;
}

export function parseContainer(node: usize, index: u32, at: usize, end: usize, depth: i32): usize {
  const form = i32(wordOf(node, JsonNode.Form));
  const kind = i32(load<u8>(at)) === Char.OpenBrace ? JsonKind.Object : JsonKind.Array;
  const isOpened = opens(form, kind);
  if (isOpened && form !== JsonForm.Struct) return parseItems(node, tokenOf(node, index), at, end, depth);
  const after = isOpened ? parseFields(node, index, at, end, depth) : skipContainer(at, end, depth);
  setToken(tokenOf(node, index), kind, at, after - at);
  return after;
}

// @inline
function startsWith(at: usize, end: usize, text: usize, length: u32): bool {
  // A length of 0, which says that there is no text yet, wraps around.
  if (length - 1 >= end - at) return false;
  let same: u32 = 0;
  while (true) {
    const run = u32(ctz(~i8x16.bitmask(i8x16.eq(v128.load(at + same), v128.load(text + same)))));
    if (same + run >= length) return true;
    if (run < 16) return false;
    same += 16;
  }
}

/** The place among a struct's fields of a checked key, which is given with its quotes, or -1. */
function findField(node: usize, key: usize, after: usize): i32 {
  let start = key + 1;
  let end = after - 1;
  if (skipPlainText(start, end) < end) {
    if (end - start > Tree.scratchBytes) return -1;
    end = writeUnescaped(Tree.scratch, start, end);
    start = Tree.scratch;
  }
  return findName(wordOf(node, JsonNode.Names), wordOf(node, JsonNode.NameCount), makeSpan(start, end - start));
}

/**
 * Reads from the start of a key up to its value. It notes at `link` which field that is, with the text from `gap` on.
 * A key that is no field's gets a node by its `position` in the object, so that each can remember what follows it.
 */
function parseKey(node: usize, position: u32, link: usize, gap: usize, key: usize, end: usize): usize {
  const after = byteAt(key, end) === Char.Quote ? skipString(key, end) : fail(key);
  const value = after === 0 ? 0 : skipColon(after, end);
  if (value === 0) return 0;
  const place = findField(node, key, after);
  if (place < 0 && wordOf(node, JsonNode.IsClosed) !== 0) return fail(key, JsonFault.UnknownKey);
  const other = wordOf(node, JsonNode.NameCount) + min(position, wordOf(node, JsonNode.Capacity) - 1);
  store<u32>(link, childOf(node, place < 0 ? other : u32(place)));
  store<u32>(link, gap, 4);
  store<u32>(link, value - gap, 8);
  return value;
}

/**
 * Objects mostly have their keys in one order. So the text between two values, such as `, "name": `, is compared with
 * what was there last time, and is parsed only if it differs.
 */
function parseFields(node: usize, index: u32, at: usize, end: usize, depth: i32): usize {
  const first = node + 4 * JsonNode.First;
  let link = first;
  for (let position: u32 = 0; ; position++) {
    const length = load<u32>(link, 8);
    if (startsWith(at, end, load<u32>(link, 4), length)) at = skipSpace(at + length, end);
    else {
      let next = skipSpace(at + usize(link === first), end);
      if (byteAt(next, end) === Char.CloseBrace) return next + 1;
      if (link !== first) {
        if (byteAt(next, end) !== Char.Comma) return fail(next);
        next = skipSpace(next + 1, end);
      }
      at = parseKey(node, position, link, at, next, end);
      if (at === 0) return 0;
    }
    const field = usize(load<u32>(link));
    link = field + 4 * JsonNode.Next;
    if (wordOf(field, JsonNode.Form) !== JsonForm.Leaf && load<u32>(tokenOf(field, index)) !== 0) forget(field, index);
    at = parseValue(field, index, at, end, depth + 1);
    if (at === 0) break;
  }
  return 0;
}

/** Reads a list or a map. Items that have no room are still counted, so that the caller knows how much to make. */
function parseItems(node: usize, token: usize, start: usize, end: usize, depth: i32): usize {
  const closer = closerOf(start);
  const isMap = closer === Char.CloseBrace;
  const items = childOf(node, u32(isMap));
  const first = wordOf(node, JsonNode.Count);
  const capacity = wordOf(node, JsonNode.Capacity);
  let count = first;
  let at = skipSpace(start + 1, end);
  while (count > first || byteAt(at, end) !== closer) {
    if (isMap) {
      if (byteAt(at, end) !== Char.Quote) return fail(at);
      at = count < capacity ? parseString(tokenOf(childOf(node, 0), count), at, end) : skipString(at, end);
      if (at !== 0) at = skipColon(at, end);
      if (at === 0) return 0;
    }
    at = count < capacity ? parseValue(items, count, at, end, depth + 1) : skipValue(at, end, depth + 1);
    if (at === 0) return 0;
    count++;
    at = skipSpace(at, end);
    if (byteAt(at, end) !== Char.Comma) break;
    at = skipSpace(at + 1, end);
  }
  if (byteAt(at, end) !== closer) return fail(at);
  setU32(node, JsonNode.Count, count);
  if (count > capacity) {
    setU32(node, JsonNode.Wanted, max(count, wordOf(node, JsonNode.Wanted)));
    Tree.isFull = true;
  }
  setToken(token, isMap ? JsonKind.Object : JsonKind.Array, start, count - first);
  return at + 1;
}
