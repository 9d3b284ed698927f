// Functions of URLs. Their input has no dictionary, `ends` gets the offsets of the result, and bitmaps start out clear.
import { UrlPartCode } from '../../text-codes';
import { isValid, setBit } from '../shared/inline/bits';
import { copyPadded, setU32, u32At } from '../shared/inline/bytes';
import { endOf, startOf } from '../shared/inline/strings';
import { hexDigit } from '../shared/json/syntax';
import { Char, charAt, isLetter } from '../shared/text/characters';
import { isDigit } from '../shared/text/cursor';
import { findAny } from '../shared/text/search-characters';

const HASH = 0x23;
const AMPERSAND = 0x26;
const QUESTION_MARK = 0x3f;
const LARGEST_PORT: u32 = 65535;

// Short texts as the integers that a load of them gives.
const HTTP: u64 = 0x2f2f3a70747468;
const HTTPS: u64 = 0x2f2f3a7370747468;
const PUNYCODE_PREFIX: u32 = 0x2d2d6e78;

// A part is `start << 32 | end`, or one of these. An empty part counts as absent.
const ABSENT: u64 = 0;
const UNDECIDED: u64 = u64.MAX_VALUE;

// @inline
function span(start: usize, end: usize): u64 {
  return start < end ? (u64(start) << 32) | u64(end) : ABSENT;
}

/** The first byte that is not in a set of ASCII, or else `end`. Bit `code >> 4` of byte `code & 15` says if a code is. */
// @inline
function skipSet(at: usize, end: usize, set: v128): usize {
  const bitOfRow = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
  for (; at < end; at += 16) {
    const bytes = v128.load(at);
    const columns = i8x16.swizzle(set, v128.and(bytes, i8x16.splat(15)));
    const members = v128.and(columns, i8x16.swizzle(bitOfRow, i8x16.shr_u(bytes, 4)));
    const others = i8x16.bitmask(i8x16.eq(members, i8x16.splat(0)));
    if (others !== 0) {
      at += ctz(others);
      break;
    }
  }
  return min(at, end);
}

// @inline
function endsPath(char: i32): bool {
  return char < 0 || char === QUESTION_MARK || char === HASH;
}

/** Where a host name ends, or 0 if it may be an address, be international or be spelled another way. */
// @inline
function skipHost(at: usize, end: usize, labelSet: v128): usize {
  while (load<u32>(at) !== PUNYCODE_PREFIX) {
    const label = at;
    at = skipSet(at, end, labelSet);
    if (at === label) break;
    if (charAt(at, end) !== Char.Point) return isLetter(load<u8>(label)) ? at : 0;
    at++;
  }
  return 0;
}

/** A path, unless a character needs an escape or a segment may be `.` or `..`. The set lacks `.` and `%`. */
// @inline
function plainPath(start: usize, end: usize, set: v128): u64 {
  let at = skipSet(start, end, set);
  for (; !endsPath(charAt(at, end)); at = skipSet(at + 1, end, set)) {
    const char = i32(load<u8>(at));
    if (char !== Char.Point && char !== Char.Percent) return UNDECIDED;
    const mayBePoint = char === Char.Point || charAt(at + 1, end) === Char.Zero + 2;
    if (mayBePoint && i32(load<u8>(at - 1)) === Char.Slash) return UNDECIDED;
  }
  return span(start, at);
}

/** For text that starts neither as a web address nor as a relative one: no URL at all, unless it may have a scheme. */
function otherPart(start: usize, end: usize): u64 {
  const first = charAt(start, end);
  const mayBeRelative = u32(first) <= u32(Char.Space) || first === Char.Slash;
  return mayBeRelative || findAny(start, end, Char.Colon, Char.Colon, Char.Colon) < end ? UNDECIDED : ABSENT;
}

/** A part of an HTTP or relative URL, if the URL is valid for certain and the part is written as `URL` would give it. */
// @inline
function plainPart(part: UrlPartCode, start: usize, end: usize, labelSet: v128, partSet: v128): u64 {
  const head = load<u64>(start);
  const schemeSize: u32 = end - start < 8 ? 0 : head === HTTPS ? 5 : (head << 8) >> 8 === HTTP ? 4 : 0;
  let at = start;
  if (schemeSize !== 0) {
    const host = start + schemeSize + 3;
    const hostEnd = skipHost(host, end, labelSet);
    if (hostEnd === 0) return UNDECIDED;
    let port: u32 = 0;
    at = hostEnd;
    if (charAt(at, end) === Char.Colon) {
      if (charAt(++at, end) === Char.Zero) return UNDECIDED;
      for (; isDigit(charAt(at, end)) && port <= LARGEST_PORT; at++) port = 10 * port + u32(load<u8>(at)) - Char.Zero;
    }
    const hasPath = charAt(at, end) === Char.Slash;
    if (port > LARGEST_PORT || !(hasPath || endsPath(charAt(at, end)))) return UNDECIDED;
    if (part === UrlPartCode.Scheme) return span(start, start + schemeSize);
    if (part === UrlPartCode.Host) return span(host, hostEnd);
    if (part === UrlPartCode.Port) return port === (schemeSize === 4 ? 80 : 443) ? ABSENT : span(hostEnd + 1, at);
    // An empty path is given as a slash.
    if (part === UrlPartCode.Path && !hasPath) return span(host - 1, host);
  } else {
    const first = charAt(start, end);
    const second = charAt(start + 1, end);
    // A second slash starts a host. So may a backslash, and a tab or a line break is as if it were not there.
    const mayHaveHost = second === Char.Slash || second === Char.Backslash || u32(second) < u32(Char.Space);
    if (first === Char.Slash ? mayHaveHost : !endsPath(first)) return otherPart(start, end);
    if (part < UrlPartCode.Path) return ABSENT;
  }
  if (part === UrlPartCode.Path) return plainPath(at, end, partSet);
  const mark = part === UrlPartCode.Query ? QUESTION_MARK : HASH;
  at = findAny(at, end, mark, HASH, HASH);
  if (charAt(at, end) !== mark) return ABSENT;
  const stop = skipSet(at + 1, end, partSet);
  return stop === end || (mark !== HASH && i32(load<u8>(stop)) === HASH) ? span(at + 1, stop) : UNDECIDED;
}

/**
 * Copies one part of each plain URL, and marks the rows that need a full parser as `undecided`. `sets` holds two sets
 * for `skipSet`: the characters of a plain label of a host, and those that the part keeps as they are.
 */
export function copyUrlParts(
  target: usize,
  ends: usize,
  found: usize,
  undecided: usize,
  validity: usize,
  values: usize,
  offsets: usize,
  part: UrlPartCode,
  sets: usize,
  count: u32,
): void {
  const labelSet = v128.load(sets);
  const partSet = v128.load(sets, 16);
  for (let row: u32 = 0, size: u32 = 0; row < count; row++) {
    const text = isValid(validity, row)
      ? plainPart(part, values + u32At(offsets, row), values + u32At(offsets, row + 1), labelSet, partSet)
      : ABSENT;
    if (text === UNDECIDED) setBit(undecided, row);
    else if (text !== ABSENT) {
      const length = u32(text) - u32(text >> 32);
      copyPadded(target + size, usize(text >> 32), length);
      size += length;
      setBit(found, row);
    }
    setU32(ends, row + 1, size);
  }
}

/** The byte that the `%` at `at` starts the escape of, or a negative number. */
// @inline
function escapedByte(at: usize, end: usize): i32 {
  return (hexDigit(charAt(at + 1, end)) << 4) | hexDigit(charAt(at + 2, end));
}

/** Decodes percent escapes, and returns where the result ends. A `%` that starts no escape stands for itself. */
function decodeEscapes(out: usize, at: usize, end: usize, plusIsSpace: bool): usize {
  const plus = plusIsSpace ? Char.Plus : Char.Percent;
  while (at < end) {
    const special = findAny(at, end, Char.Percent, plus, plus);
    copyPadded(out, at, special - at);
    out += special - at;
    if (special === end) break;
    const isPlus = i32(load<u8>(special)) === Char.Plus;
    const byte = isPlus ? -1 : escapedByte(special, end);
    store<u8>(out++, byte >= 0 ? byte : isPlus ? Char.Space : Char.Percent);
    at = special + (byte >= 0 ? 3 : 1);
  }
  return out;
}

/** Decodes the percent escapes of each text. The results need not be UTF-8. */
export function decodeUrlTexts(target: usize, ends: usize, values: usize, offsets: usize, count: u32): void {
  setU32(ends, 0, 0);
  for (let row: u32 = 0, out = target; row < count; row++) {
    out = decodeEscapes(out, values + u32At(offsets, row), values + u32At(offsets, row + 1), false);
    setU32(ends, row + 1, u32(out - target));
  }
}

/** Where the key of a parameter ends, if it decodes to the name, or else 0. */
// @inline
function skipKey(at: usize, end: usize, name: usize, nameEnd: usize): usize {
  for (; name < nameEnd; name++) {
    const char = charAt(at, end);
    const byte = char === Char.Percent ? escapedByte(at, end) : -1;
    const decoded = byte >= 0 ? byte : char === Char.Plus ? Char.Space : char;
    if (char === Char.Equals || decoded !== i32(load<u8>(name))) return 0;
    at += byte >= 0 ? 3 : 1;
  }
  return at === end || i32(load<u8>(at)) === Char.Equals ? at : 0;
}

/** Decodes the value of the first parameter of each text's query that has the row's name. It need not be UTF-8. */
export function decodeUrlParameters(
  target: usize,
  ends: usize,
  found: usize,
  validity: usize,
  values: usize,
  offsets: usize,
  names: usize,
  nameOffsets: usize,
  nameCodes: usize,
  count: u32,
): void {
  for (let row: u32 = 0, out = target; row < count; row++) {
    const end = values + u32At(offsets, row + 1);
    const name = startOf(names, nameOffsets, nameCodes, row);
    const nameEnd = endOf(names, nameOffsets, nameCodes, row);
    let at = isValid(validity, row) ? findAny(values + u32At(offsets, row), end, QUESTION_MARK, HASH, HASH) : end;
    while (at < end && i32(load<u8>(at)) !== HASH) {
      const pair = at + 1;
      at = findAny(pair, end, AMPERSAND, HASH, HASH);
      const keyEnd = at === pair ? 0 : skipKey(pair, at, name, nameEnd);
      if (keyEnd === 0) continue;
      out = decodeEscapes(out, keyEnd + 1, at, true);
      setBit(found, row);
      break;
    }
    setU32(ends, row + 1, u32(out - target));
  }
}
