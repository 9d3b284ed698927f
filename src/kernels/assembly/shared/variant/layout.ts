// The Variant encoding. Numbers are little-endian, and a header gives the width of those in its tables.
//
//   metadata   | header | count | count + 1 offsets | keys |
//   primitive  | header | payload |
//   array      | header | count | count + 1 offsets | values |
//   object     | header | count | count key ids | count + 1 offsets | values, in any order |
//
// A span is an address in the low half of a u64 and a length in the high half; 0 is none. Only `measureMetadata` and
// `measureValue` take unknown bytes. The rest take spans that those returned, and check whatever those did not.
import { VariantType } from '../../../codes';

/** The two lowest bits of a value's header. */
export enum Basic {
  Primitive,
  ShortString,
  Object,
  Array,
}

const VERSION: u32 = 1;
export const MAX_SCALE: u32 = 38;

/** By type id, the bytes after the header; for strings and binary, those of their length. */
const PAYLOAD_BYTES = memory.data<u8>([0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, 8, 8, 8, 16]);
const NO_KEYS = memory.data<u8>([1, 0, 0]);
const NULL = memory.data<u8>([0]);

// @inline
export function makeSpan(address: usize, length: u32): u64 {
  return u64(address) | (u64(length) << 32);
}

// @inline
export function startOf(span: u64): usize {
  return usize(span);
}

// @inline
export function lengthOf(span: u64): u32 {
  return u32(span >> 32);
}

// @inline
export function spanAt(spans: usize, index: u32): u64 {
  return load<u64>(spans + (index << 3));
}

// @inline
export function setSpan(spans: usize, index: u32, span: u64): void {
  store<u64>(spans + (index << 3), span);
}

// @inline
export function emptyMetadata(): u64 {
  return makeSpan(NO_KEYS, 3);
}

// @inline
export function nullValue(): u64 {
  return makeSpan(NULL, 1);
}

// @inline
function readUnsigned(at: usize, width: u32): u32 {
  return load<u32>(at) & (u32.MAX_VALUE >> (32 - 8 * width));
}

// @inline
export function headerOf(span: u64): u32 {
  return u32(load<u8>(startOf(span)));
}

// @inline
function metadataWidth(metadata: u64): u32 {
  return (headerOf(metadata) >> 6) + 1;
}

// @inline
export function keyCount(metadata: u64): u32 {
  return readUnsigned(startOf(metadata) + 1, metadataWidth(metadata));
}

/** The metadata that `bytes` start with, or none if it is malformed. */
export function measureMetadata(bytes: u64): u64 {
  const room = u64(lengthOf(bytes));
  if (room === 0 || (headerOf(bytes) & 15) !== VERSION) return 0;
  const width = metadataWidth(bytes);
  const tables: u64 = 1 + u64(width) * (u64(keyCount(bytes)) + 2);
  if (tables > room) return 0;
  const size = tables + u64(readUnsigned(startOf(bytes) + u32(tables) - width, width));
  return size > room ? 0 : makeSpan(startOf(bytes), u32(size));
}

/** The key with an id, or none if the metadata does not hold it. */
// @inline
export function keyOf(metadata: u64, id: u32): u64 {
  const width = metadataWidth(metadata);
  const count = keyCount(metadata);
  if (id >= count) return 0;
  const entry = startOf(metadata) + 1 + width * (id + 1);
  const start = readUnsigned(entry, width);
  const end = readUnsigned(entry + width, width);
  const tables: u32 = 1 + width * (count + 2);
  if (start > end || end > lengthOf(metadata) - tables) return 0;
  return makeSpan(startOf(metadata) + tables + start, end - start);
}

// @inline
export function typeOf(value: u64): VariantType {
  const basic = i32(headerOf(value) & 3);
  if (basic === Basic.Primitive) return i32(headerOf(value) >> 2);
  if (basic === Basic.ShortString) return VariantType.String;
  return basic === Basic.Object ? VariantType.Object : VariantType.Array;
}

// @inline
export function isContainer(value: u64): bool {
  return i32(headerOf(value) & 3) >= Basic.Object;
}

// @inline
export function isObject(value: u64): bool {
  return i32(headerOf(value) & 3) === Basic.Object;
}

// @inline
export function isDecimal(type: VariantType): bool {
  return type >= VariantType.Decimal4 && type <= VariantType.Decimal16;
}

// @inline
export function hasLength(type: VariantType): bool {
  return type === VariantType.String || type === VariantType.Binary;
}

// @inline
export function payloadBytes(type: VariantType): u32 {
  return u32(load<u8>(PAYLOAD_BYTES + type));
}

/** The bytes of a string, of binary or of a UUID. */
// @inline
export function contentOf(value: u64): u64 {
  const skipped: u32 = (headerOf(value) & 3) === 0 && hasLength(typeOf(value)) ? 5 : 1;
  return makeSpan(startOf(value) + skipped, lengthOf(value) - skipped);
}

// @inline
function countWidth(container: u64): u32 {
  return (headerOf(container) & (isObject(container) ? 0x40 : 0x10)) !== 0 ? 4 : 1;
}

// @inline
function idWidth(container: u64): u32 {
  return isObject(container) ? ((headerOf(container) >> 4) & 3) + 1 : 0;
}

// @inline
function offsetWidth(container: u64): u32 {
  return ((headerOf(container) >> 2) & 3) + 1;
}

// @inline
export function childCount(container: u64): u32 {
  return readUnsigned(startOf(container) + 1, countWidth(container));
}

/** The bytes before a container's values. */
// @inline
function tableBytes(container: u64): u64 {
  const width = offsetWidth(container);
  return u64(1 + countWidth(container) + width) + u64(childCount(container)) * u64(idWidth(container) + width);
}

/** The bytes that a container's values share. */
// @inline
export function childBytes(container: u64): u32 {
  return lengthOf(container) - u32(tableBytes(container));
}

/** The value that `bytes` start with, or none if it is malformed. What is inside a container is not looked at. */
// @inline
export function measureValue(bytes: u64): u64 {
  const at = startOf(bytes);
  const room = u64(lengthOf(bytes));
  if (room === 0) return 0;
  let size: u64 = 1;
  if (isContainer(bytes)) {
    size = tableBytes(bytes);
    if (size > room) return 0;
    size += u64(readUnsigned(at + u32(size) - offsetWidth(bytes), offsetWidth(bytes)));
  } else if (i32(headerOf(bytes) & 3) === Basic.ShortString) size += u64(headerOf(bytes) >> 2);
  else {
    const type = typeOf(bytes);
    if (type > VariantType.Uuid || (isDecimal(type) && u32(load<u8>(at, 1)) > MAX_SCALE)) return 0;
    size += u64(payloadBytes(type));
    if (hasLength(type)) size += u64(load<u32>(at, 1));
  }
  return size > room ? 0 : makeSpan(at, u32(size));
}

// @inline
export function idOf(object: u64, index: u32): u32 {
  return readUnsigned(startOf(object) + 1 + countWidth(object) + index * idWidth(object), idWidth(object));
}

/** A container's value at an index below its count, or none if that is malformed. */
export function childOf(container: u64, index: u32): u64 {
  const width = offsetWidth(container);
  const room = childBytes(container);
  const values = startOf(container) + lengthOf(container) - room;
  const offset = readUnsigned(values - (childCount(container) + 1 - index) * width, width);
  return offset < room ? measureValue(makeSpan(values + offset, room - offset)) : 0;
}
