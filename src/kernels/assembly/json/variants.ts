// Encodes checked JSON as variants. A number gets the type that it would get from a row: it is a small integer or a
// double, unless it is an integer that a double could change. The layout is drawn in shared/variant/layout.ts.
//
// The values are those of a node of the parser's tree. If only some keys are needed, that node has the form of a struct,
// and its objects get only those keys. Its other values become the Variant null, which has no keys either.
import { JsonFault, JsonForm, JsonKind, JsonNode, JsonStop, MAX_VARIANT_DEPTH, VariantType } from '../../codes';
import { isValid, setBit } from '../shared/inline/bits';
import { copyPadded, setU32, u32At } from '../shared/inline/bytes';
import { addSmall, multiply, storeSigned, Wide } from '../shared/inline/wide';
import { childOf, tokenOf, wordOf } from '../shared/json/nodes';
import {
  Decimal,
  fitsLong,
  isNumber,
  isPlainNumeral,
  isSafe,
  nearestDouble,
  readDecimal,
  readShortFloat,
} from '../shared/json/numerals';
import {
  closerOf,
  fail,
  LOWER_F,
  LOWER_N,
  Scan,
  skipNumber,
  skipSeparator,
  skipString,
  skipValue,
} from '../shared/json/syntax';
import { setToken, tokenEnd, tokenKind, tokenLength, tokenStart, writeUnescaped } from '../shared/json/tokens';
import { Char, LOWER_CASE } from '../shared/text/characters';
import { Output } from '../shared/text/output';
import { orderSpans, sameBytes } from '../shared/variant/keys';
import { Basic, lengthOf, MAX_SCALE, makeSpan, setSpan, spanAt, startOf } from '../shared/variant/layout';
import { xxh64 } from '../shared/xxh64';
import { encodeVariantContainers } from '../variant/unshred';

/** What has been measured of one value, and the numerals that are listed for all. */
namespace Measure {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let bytes: u64 = 0;
  /** Keys count among the values too. */
  export let values: u32 = 0;
  export let keys: u32 = 0;
  export let numerals: usize = 0;
  export let listed: u32 = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

/** The scratch memory for one value, and how much of it is in use. */
namespace Work {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  /** A stack of the members of the containers that are open: the span of each, and the id of its key. */
  export let members: usize = 0;
  export let ids: usize = 0;
  export let height: u32 = 0;
  /** The span of each key by id, and its slot in a hash table of ids plus one. Their text ends at `keysEnd`. */
  export let keys: usize = 0;
  export let slots: usize = 0;
  export let keyCount: u32 = 0;
  export let keysEnd: usize = 0;
  export let table: usize = 0;
  export let mask: u32 = 0;
  /** The latest of the numerals that the caller worked out. */
  export let doubles: usize = 0;
  /** The arguments of `encodeVariantContainers` for one container. */
  export let call: usize = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

const MAX_SHORT_STRING: usize = 63;
/** A numeral that the caller works out is listed as its token, and then room for its double. */
const NUMERAL_BYTES: u32 = 16;
/** A long string has a header and a length. */
const STRING_HEAD_BYTES: u32 = 5;
/** A header and a double. */
const NUMBER_BYTES: u32 = 9;
/** The fraction of the golden ratio, in 64 bits. */
const GOLDEN_RATIO: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;
const METADATA_VERSION: u32 = 1;
/** The most that the header and the tables of a container or of metadata take, besides 4 bytes for each entry. */
const HEAD_BYTES: u32 = 9;

// @inline
function quotesOf(token: usize): usize {
  return usize(tokenKind(token) === JsonKind.String || tokenKind(token) === JsonKind.Escaped);
}

// @inline
function isLongInteger(): bool {
  return Decimal.isWhole && !isSafe() && u32(Decimal.count) <= MAX_SCALE;
}

// @inline
function isPicked(node: usize, row: u32): bool {
  return tokenKind(tokenOf(node, row)) !== JsonKind.Absent;
}

// @inline
function nameOf(node: usize, field: u32): u64 {
  return spanAt(wordOf(node, JsonNode.Names), field);
}

function measureText(at: usize, end: usize): void {
  let bytes: u64 = 0;
  let values: u32 = 0;
  let keys: u32 = 0;
  while (at < end) {
    const char = i32(load<u8>(at));
    let after = at + 1;
    if (char === Char.Colon) keys++;
    else if (char > Char.Space && char !== Char.Comma && (char | LOWER_CASE) !== Char.CloseBrace) {
      values++;
      if ((char | LOWER_CASE) === Char.OpenBrace) bytes += u64(HEAD_BYTES);
      else after = skipValue(at, end, 0);
      if (char === Char.Quote) bytes += u64(after - at - 2 + STRING_HEAD_BYTES);
      else if (char > Char.Colon) bytes++;
      else if (isPlainNumeral(at, after - at)) bytes += u64(after - at === 1 ? 2 : NUMBER_BYTES);
      else {
        readDecimal(at, after);
        bytes += u64(isLongInteger() ? 18 : NUMBER_BYTES);
        if (!isLongInteger() && !isNumber(nearestDouble(false))) {
          if (Measure.numerals !== 0)
            setToken(Measure.numerals + NUMERAL_BYTES * Measure.listed, JsonKind.Number, at, after - at);
          Measure.listed++;
        }
      }
    }
    at = after;
  }
  Measure.bytes += bytes;
  Measure.values += values;
  Measure.keys += keys;
}

function measureNode(node: usize, row: u32): void {
  const token = tokenOf(node, row);
  if (wordOf(node, JsonNode.Form) === JsonForm.Leaf) {
    const isString = quotesOf(token) !== 0;
    if (isString || (tokenKind(token) === JsonKind.Number && isPlainNumeral(tokenStart(token), tokenLength(token)))) {
      Measure.bytes += u64(isString ? tokenLength(token) + STRING_HEAD_BYTES : NUMBER_BYTES);
      Measure.values++;
    } else measureText(tokenStart(token), tokenEnd(token));
    return;
  }
  Measure.bytes += u64(HEAD_BYTES);
  Measure.values++;
  for (let field: u32 = 0; field < wordOf(node, JsonNode.NameCount); field++) {
    if (!isPicked(childOf(node, field), row)) continue;
    Measure.bytes += u64(lengthOf(nameOf(node, field)));
    Measure.values++;
    Measure.keys++;
    measureNode(childOf(node, field), row);
  }
}

/**
 * Writes four words at `sizes`: a bound on the bytes of all the variants, and on those of one, and the most values and
 * keys in one. Returns how many numbers the caller must work out, and lists them at `numerals` unless that is 0.
 */
export function measureJsonVariants(sizes: usize, numerals: usize, node: usize, validity: usize, count: u32): u32 {
  let total: u64 = 0;
  Measure.numerals = numerals;
  Measure.listed = 0;
  v128.store(sizes, i32x4.splat(0));
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    Measure.bytes = u64(HEAD_BYTES + 1);
    Measure.values = 0;
    Measure.keys = 0;
    measureNode(node, row);
    const bytes = Measure.bytes + 4 * u64(Measure.values + Measure.keys);
    total += bytes;
    setU32(sizes, 1, max(u32At(sizes, 1), u32(min<u64>(bytes, u32.MAX_VALUE))));
    setU32(sizes, 2, max(u32At(sizes, 2), Measure.values - Measure.keys));
    setU32(sizes, 3, max(u32At(sizes, 3), Measure.keys));
  }
  setU32(sizes, 0, u32(min<u64>(total, u32.MAX_VALUE)));
  return Measure.listed;
}

// @inline
function emitPrimitive(type: VariantType, payload: u64, bytes: usize): void {
  store<u8>(Output.at, type << 2);
  store<u64>(Output.at, payload, 1);
  Output.at += 1 + bytes;
}

function encodeLongInteger(at: usize, end: usize): void {
  if (fitsLong()) {
    emitPrimitive(VariantType.Int64, Decimal.negative ? 0 - Decimal.digits : Decimal.digits, 8);
    return;
  }
  Wide.low = 0;
  Wide.high = 0;
  for (at += usize(Decimal.negative); at < end; at++) {
    multiply(Wide.low, Wide.high, 10, 0);
    addSmall(u64(i32(load<u8>(at)) - Char.Zero));
  }
  emitPrimitive(VariantType.Decimal16, 0, 1);
  storeSigned(Output.at, Decimal.negative);
  Output.at += 16;
}

function encodeNumber(at: usize, after: usize): usize {
  let value = readShortFloat(at, after - at);
  if (value < 0) {
    readDecimal(at, after);
    if (isLongInteger()) {
      encodeLongInteger(at, after);
      return after;
    }
    value = nearestDouble(false);
  }
  if (!isNumber(value)) {
    // A row that failed has left some unread.
    while (tokenStart(Work.doubles) !== at) Work.doubles += NUMERAL_BYTES;
    value = load<f64>(Work.doubles, 8);
    if (!isNumber(value)) return fail(at, JsonFault.Digits);
  }
  const whole = i32(value);
  if (reinterpret<u64>(f64(whole)) !== reinterpret<u64>(value))
    emitPrimitive(VariantType.Double, reinterpret<u64>(value), 8);
  else if (whole === i32(i8(whole))) emitPrimitive(VariantType.Int8, whole, 1);
  else if (whole === i32(i16(whole))) emitPrimitive(VariantType.Int16, whole, 2);
  else emitPrimitive(VariantType.Int32, whole, 4);
  return after;
}

function encodeString(at: usize, end: usize): usize {
  const after = skipString(at, end);
  const isShort = after - at - 2 <= MAX_SHORT_STRING;
  const head = Output.at;
  const text = head + (isShort ? 1 : STRING_HEAD_BYTES);
  Output.at = writeUnescaped(text, at + 1, after - 1);
  store<u8>(head, isShort ? ((Output.at - text) << 2) | Basic.ShortString : VariantType.String << 2);
  if (!isShort) store<u32>(head, Output.at - text, 1);
  return after;
}

/** Most keys fit one word, which a multiplication mixes well enough. */
// @inline
function hashOfKey(key: u64): u32 {
  if (lengthOf(key) - 1 >= 8) return u32(xxh64(startOf(key), lengthOf(key)));
  const word = (load<u64>(startOf(key)) << u64(64 - 8 * lengthOf(key))) >> u64(64 - 8 * lengthOf(key));
  return u32(((word ^ (word >> 32)) * GOLDEN_RATIO) >> 32);
}

/** The id of the key that has just been written after the others, up to `end`. */
function idOfKey(end: usize): u32 {
  const key = makeSpan(Work.keysEnd, end - Work.keysEnd);
  let slot = hashOfKey(key) & Work.mask;
  for (; u32At(Work.table, slot) !== 0; slot = (slot + 1) & Work.mask) {
    if (sameBytes(key, spanAt(Work.keys, u32At(Work.table, slot) - 1))) return u32At(Work.table, slot) - 1;
  }
  setSpan(Work.keys, Work.keyCount, key);
  setU32(Work.slots, Work.keyCount, slot);
  setU32(Work.table, slot, ++Work.keyCount);
  Work.keysEnd += lengthOf(key);
  return Work.keyCount - 1;
}

/** Members go by their keys, and those with one key as they were written. */
// @inline
function precedes(left: u32, right: u32): bool {
  const order = orderSpans(spanAt(Work.keys, u32At(Work.ids, left)), spanAt(Work.keys, u32At(Work.ids, right)));
  return order === 0 ? startOf(spanAt(Work.members, left)) < startOf(spanAt(Work.members, right)) : order < 0;
}

// @inline
function swapMembers(left: u32, right: u32): void {
  const member = spanAt(Work.members, left);
  const id = u32At(Work.ids, left);
  setSpan(Work.members, left, spanAt(Work.members, right));
  setU32(Work.ids, left, u32At(Work.ids, right));
  setSpan(Work.members, right, member);
  setU32(Work.ids, right, id);
}

function siftDown(first: u32, parent: u32, count: u32): void {
  for (let child: u32 = 2 * parent + 1; child < count; child = 2 * parent + 1) {
    if (child + 1 < count && precedes(first + child, first + child + 1)) child++;
    if (!precedes(first + parent, first + child)) return;
    swapMembers(first + parent, first + child);
    parent = child;
  }
}

/** Heap-sorts the members from `first` on, and keeps the last of each key. */
function sortMembers(first: u32): void {
  const count = Work.height - first;
  for (let parent = count >> 1; parent > 0; parent--) siftDown(first, parent - 1, count);
  for (let rest = count; rest > 1; rest--) {
    swapMembers(first, first + rest - 1);
    siftDown(first, 0, rest - 1);
  }
  const end = Work.height;
  Work.height = first;
  for (let member = first; member < end; member++) {
    if (member + 1 === end || u32At(Work.ids, member) !== u32At(Work.ids, member + 1))
      swapMembers(Work.height++, member);
  }
}

/** Notes the member that has just been encoded at `start`. */
// @inline
function pushMember(id: u32, start: usize): void {
  setU32(Work.ids, Work.height, id);
  setSpan(Work.members, Work.height++, makeSpan(start, Output.at - start));
}

/** The members from `first` on lie at `start`. The container is made after them, and moved back over them. */
function closeContainer(isObject: bool, first: u32, start: usize): void {
  setSpan(Work.call, 0, 0);
  setU32(Work.call, 2, first);
  setU32(Work.call, 3, Work.height);
  encodeVariantContainers(Output.at, Work.call, 0, Work.call + 8, isObject ? Work.ids : 0, Work.members, 1);
  const bytes = lengthOf(spanAt(Work.call, 0));
  memory.copy(start, Output.at, bytes);
  Output.at = start + bytes;
  Work.height = first;
}

function encodeContainer(at: usize, end: usize, depth: i32): usize {
  if (depth >= MAX_VARIANT_DEPTH) return fail(at, JsonFault.Depth);
  const closer = closerOf(at);
  const isObject = closer === Char.CloseBrace;
  const first = Work.height;
  const start = Output.at;
  for (at = skipSeparator(at + 1, end); i32(load<u8>(at)) !== closer; at = skipSeparator(at, end)) {
    let id: u32 = 0;
    if (isObject) {
      const after = skipString(at, end);
      id = idOfKey(writeUnescaped(Work.keysEnd, at + 1, after - 1));
      at = skipSeparator(after, end);
    }
    const member = Output.at;
    at = encodeValue(at, end, depth + 1);
    if (at === 0) return 0;
    pushMember(id, member);
  }
  if (isObject) sortMembers(first);
  closeContainer(isObject, first, start);
  return at + 1;
}

function encodeValue(at: usize, end: usize, depth: i32): usize {
  const char = i32(load<u8>(at));
  if (char === Char.Quote) return encodeString(at, end);
  if (char < Char.Colon) return encodeNumber(at, skipNumber(at, end));
  if ((char | LOWER_CASE) === Char.OpenBrace) return encodeContainer(at, end, depth);
  emitPrimitive(char === LOWER_N ? VariantType.Null : char === LOWER_F ? VariantType.False : VariantType.True, 0, 0);
  return at + 4 + usize(char === LOWER_F);
}

/** Leaves any fault in `Scan`. A node's names are in order, as an object's members must be. */
function encodeNode(node: usize, row: u32, depth: i32): void {
  const token = tokenOf(node, row);
  const isLeaf = wordOf(node, JsonNode.Form) === JsonForm.Leaf;
  if (isLeaf ? tokenKind(token) === JsonKind.Absent : tokenKind(token) !== JsonKind.Object)
    emitPrimitive(VariantType.Null, 0, 0);
  else if (tokenKind(token) === JsonKind.Number) encodeNumber(tokenStart(token), tokenEnd(token));
  else if (isLeaf) encodeValue(tokenStart(token) - quotesOf(token), tokenEnd(token) + quotesOf(token), depth);
  else if (depth >= MAX_VARIANT_DEPTH) fail(tokenStart(token), JsonFault.Depth);
  else {
    const first = Work.height;
    const start = Output.at;
    for (let field: u32 = 0; field < wordOf(node, JsonNode.NameCount); field++) {
      if (!isPicked(childOf(node, field), row)) continue;
      const name = nameOf(node, field);
      copyPadded(Work.keysEnd, startOf(name), lengthOf(name));
      const id = idOfKey(Work.keysEnd + lengthOf(name));
      const member = Output.at;
      encodeNode(childOf(node, field), row, depth + 1);
      if (Scan.fault !== JsonFault.None) return;
      pushMember(id, member);
    }
    closeContainer(true, first, start);
  }
}

/** Writes the metadata of the keys, whose text starts at `text`, and empties their table. Returns where it ends. */
function writeMetadata(at: usize, text: usize): usize {
  const bytes = u32(Work.keysEnd - text);
  const width = (39 - clz(max(bytes, Work.keyCount) | 1)) >> 3;
  store<u8>(at++, METADATA_VERSION | ((width - 1) << 6));
  store<u32>(at, Work.keyCount);
  for (let id: u32 = 0; id < Work.keyCount; id++) {
    at += width;
    store<u32>(at, startOf(spanAt(Work.keys, id)) - text);
    setU32(Work.table, u32At(Work.slots, id), 0);
  }
  store<u32>(at + width, bytes);
  copyPadded(at + 2 * width, text, bytes);
  return at + 2 * width + bytes;
}

/**
 * Encodes each valid row, and an absent value as the Variant null. A row that cannot be encoded becomes that too, and
 * is marked in `failed`. Returns the first such row, with the reason at `stop`, or else `count`.
 *
 * `doubles` has the numbers that were listed, or NaN for one that loses digits.
 * By the sizes for one variant, `value` has twice its bytes and `text` its bytes, `stack` has 12 bytes for each value
 * and 16 more, and `keys` has 12 for each key. `table` is `mask + 1` words of zeros, at least two for each key.
 */
export function encodeJsonVariants(
  stop: usize,
  failed: usize,
  target: usize,
  offsets: usize,
  node: usize,
  validity: usize,
  count: u32,
  doubles: usize,
  value: usize,
  text: usize,
  stack: usize,
  mostValues: u32,
  keys: usize,
  mostKeys: u32,
  table: usize,
  mask: u32,
): u32 {
  Work.doubles = doubles;
  Work.call = stack;
  Work.members = stack + 16;
  Work.ids = Work.members + 8 * mostValues;
  Work.keys = keys;
  Work.slots = keys + 8 * mostKeys;
  Work.table = table;
  Work.mask = mask;
  let failure = count;
  let at = target;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      Scan.fault = JsonFault.None;
      Work.height = 0;
      Work.keyCount = 0;
      Work.keysEnd = text;
      Output.at = value;
      encodeNode(node, row, 0);
      if (Scan.fault !== JsonFault.None) {
        if (failure === count) {
          setU32(stop, JsonStop.Fault, Scan.fault);
          setU32(stop, JsonStop.FaultAt, Scan.faultAt);
          failure = row;
        }
        setBit(failed, row);
        Output.at = value;
        emitPrimitive(VariantType.Null, 0, 0);
      }
      at = writeMetadata(at, text);
      copyPadded(at, value, Output.at - value);
      at += Output.at - value;
    }
    setU32(offsets, row + 1, at - target);
  }
  return failure;
}
