// Surveys checked JSON for the inference of types: which paths it has (see `JsonPath`), and what was seen at each.
import { JsonKind, JsonPath, JsonSeen } from '../../codes';
import { setU32, u32At } from '../shared/inline/bytes';
import { fitsTicks, Iso, readIso } from '../shared/json/moments';
import { Decimal, fitsLong, isNumber, isSafe, nearestDouble, readDecimal } from '../shared/json/numerals';
import { closerOf, LOWER_N, skipPlainText, skipSeparator, skipString, skipValue } from '../shared/json/syntax';
import { setToken, tokenAt, tokenEnd, tokenStart } from '../shared/json/tokens';
import { Char, LOWER_CASE } from '../shared/text/characters';
import { sameBytes } from '../shared/variant/keys';
import { makeSpan } from '../shared/variant/layout';
import { xxh64 } from '../shared/xxh64';

namespace Survey {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let paths: usize = 0;
  export let table: usize = 0;
  export let count: u32 = 0;
  export let capacity: u32 = 0;
  export let isFull = false;
  export let numerals: usize = 0;
  export let numeralRoom: u32 = 0;
  export let scratch: usize = 0;
  export let mostColumns: u32 = 0;
  export let mostFields: u32 = 0;
  export let mostDepth = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

/** `NaN`, `Infi` and `nity` as little-endian numbers. */
const NAN: u32 = 0x4e614e;
const INFI: u32 = 0x69666e49;
const NITY: u32 = 0x7974696e;

// @inline
function pathAt(index: u32): usize {
  return Survey.paths + index * 4 * JsonPath.Words;
}

// @inline
function note(path: u32, seen: i32): void {
  setU32(pathAt(path), JsonPath.Seen, u32At(pathAt(path), JsonPath.Seen) | seen);
}

// @inline
function raise(path: u32, word: JsonPath, value: i32): void {
  setU32(pathAt(path), word, max(i32(u32At(pathAt(path), word)), value));
}

/** The path under `parent` for a key, or for no key its items. It is 0 if there may be no more paths there. */
function pathTo(parent: u32, key: usize, length: u32): u32 {
  const mask = 2 * Survey.capacity - 1;
  let slot = (u32(xxh64(key, length)) + parent * 0x9e3779b1) & mask;
  for (; u32At(Survey.table, slot) !== 0; slot = (slot + 1) & mask) {
    const path = pathAt(u32At(Survey.table, slot));
    const known = makeSpan(u32At(path, JsonPath.Key), u32At(path, JsonPath.KeyLength));
    if (u32At(path, JsonPath.Parent) === parent && sameBytes(known, makeSpan(key, length)))
      return u32At(Survey.table, slot);
  }
  const fields = u32At(pathAt(parent), JsonPath.FieldCount);
  // A quarter of the room is kept for the keys of the rows themselves.
  const isFull = Survey.count + (parent === 0 ? 0 : (Survey.capacity >> 2) + 1) >= Survey.capacity;
  if (isFull) Survey.isFull = true;
  if (isFull || fields > (parent === 0 ? Survey.mostColumns : Survey.mostFields)) {
    note(parent, JsonSeen.Irregular);
    return 0;
  }
  setU32(pathAt(parent), JsonPath.FieldCount, fields + u32(length > 0));
  setU32(pathAt(Survey.count), JsonPath.Parent, parent);
  setU32(pathAt(Survey.count), JsonPath.Key, key);
  setU32(pathAt(Survey.count), JsonPath.KeyLength, length);
  setU32(Survey.table, slot, Survey.count);
  return Survey.count++;
}

function isNotFinite(at: usize, end: usize): bool {
  if (end - at === 3) return (load<u32>(at) & 0xffffff) === NAN;
  const word = at + usize(i32(load<u8>(at)) === Char.Minus);
  return word + 8 === end && load<u32>(word) === INFI && load<u32>(word, 4) === NITY;
}

function surveyString(path: u32, at: usize, end: usize): void {
  setU32(pathAt(path), JsonPath.TextBytes, u32At(pathAt(path), JsonPath.TextBytes) + u32(end - at));
  if ((u32At(pathAt(path), JsonPath.Seen) & JsonSeen.Text) !== 0) return;
  if (!readIso(at, end, skipPlainText(at, end) < end, Survey.scratch)) {
    note(path, isNotFinite(at, end) ? JsonSeen.NotFinite : JsonSeen.Text);
    return;
  }
  note(path, (Iso.hasClock ? JsonSeen.Clock : JsonSeen.Date) | (Iso.hasZone ? JsonSeen.Zone : 0));
  if (Iso.nanoseconds % 1000 !== 0) note(path, JsonSeen.Nanoseconds);
  if (!fitsTicks(1_000_000_000)) note(path, JsonSeen.PastNanoseconds);
  if (!fitsTicks(1_000_000)) note(path, JsonSeen.PastMicroseconds);
}

function surveyNumber(path: u32, at: usize, end: usize): void {
  readDecimal(at, end);
  note(path, JsonSeen.Number);
  if (!Decimal.isWhole || (Decimal.negative && Decimal.count === 1 && Decimal.digits === 0))
    note(path, JsonSeen.Fraction);
  else if (!isSafe()) note(path, JsonSeen.Unsafe | (fitsLong() ? 0 : JsonSeen.Wide));
  raise(path, JsonPath.WholeDigits, Decimal.count + Decimal.exponent);
  raise(path, JsonPath.Scale, -Decimal.exponent);
  if (isNumber(nearestDouble(false))) return;
  const listed = load<u32>(Survey.numerals);
  store<u32>(Survey.numerals, listed + 1);
  if (listed >= Survey.numeralRoom) return;
  setToken(Survey.numerals + 4 + 12 * listed, JsonKind.Number, at, end - at);
  store<u32>(Survey.numerals + 4 + 12 * listed, path, 8);
}

function surveyValue(path: u32, at: usize, end: usize, depth: i32): usize {
  const char = i32(load<u8>(at));
  const isContainer = (char | LOWER_CASE) === Char.OpenBrace;
  if (isContainer && depth < Survey.mostDepth) return surveyContainer(path, at, end, depth);
  const after = skipValue(at, end, 0);
  if (isContainer) note(path, JsonSeen.Irregular);
  else if (char === Char.Quote) surveyString(path, at + 1, after - 1);
  else if (char < Char.Colon) surveyNumber(path, at, after);
  else if (char !== LOWER_N) note(path, JsonSeen.Bool);
  return after;
}

function surveyContainer(path: u32, at: usize, end: usize, depth: i32): usize {
  const closer = closerOf(at);
  note(path, closer === Char.CloseBrace ? JsonSeen.Object : JsonSeen.Array);
  for (at = skipSeparator(at + 1, end); i32(load<u8>(at)) !== closer; at = skipSeparator(at, end)) {
    let child: u32 = 0;
    if (closer === Char.CloseBrace) {
      const after = skipString(at, end);
      child = pathTo(path, at, after - at);
      at = skipSeparator(after, end);
    } else child = pathTo(path, 0, 0);
    at = child === 0 ? skipValue(at, end, 0) : surveyValue(child, at, end, depth + 1);
  }
  return at + 1;
}

/**
 * Fills `paths`, which are zeros, and returns how many there are, negated if some had no room. `capacity` is a power
 * of two, and `table` has twice as many words of zeros. An object stops gaining paths at one more than its most.
 * `numerals` gets a count of the numbers that a double may not keep, and then for as many as have room, a token and
 * the index of a path.
 */
export function surveyJsonPaths(
  paths: usize,
  table: usize,
  capacity: u32,
  numerals: usize,
  numeralRoom: u32,
  scratch: usize,
  rows: usize,
  count: u32,
  mostColumns: u32,
  mostFields: u32,
  mostDepth: i32,
): i32 {
  Survey.paths = paths;
  Survey.table = table;
  Survey.count = 1;
  Survey.capacity = capacity;
  Survey.isFull = false;
  Survey.numerals = numerals;
  Survey.numeralRoom = numeralRoom;
  Survey.scratch = scratch;
  Survey.mostColumns = mostColumns;
  Survey.mostFields = mostFields;
  Survey.mostDepth = mostDepth;
  store<u32>(numerals, 0);
  for (let row: u32 = 0; row < count; row++)
    surveyContainer(0, tokenStart(tokenAt(rows, row)), tokenEnd(tokenAt(rows, row)), 0);
  return Survey.isFull ? -i32(Survey.count) : i32(Survey.count);
}
