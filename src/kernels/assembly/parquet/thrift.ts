// Passes over values in Thrift's compact protocol, which gives no lengths for structs and lists.
import { Wire } from '../../codes';

/** Where a varint ends, or 0 if it is too long or cut short. */
function endOfVarint(at: usize, end: usize): usize {
  for (const last = end - at > 10 ? at + 10 : end; at < last; ) if (load<u8>(at++) < 128) return at;
  return 0;
}

/** The value of a whole varint, or more than any heap holds if it is longer than five bytes. */
function sizeAt(at: usize, end: usize): u64 {
  if (end - at > 5) return u64.MAX_VALUE;
  let size: u64 = 0;
  while (end > at) size = (size << 7) | u64(load<u8>(--end) & 127);
  return size;
}

function endOfStruct(at: usize, end: usize, levels: i32): usize {
  while (at !== 0 && at < end) {
    const header = u32(load<u8>(at++));
    if (header === 0) return at;
    if (header >> 4 === 0) at = endOfVarint(at, end);
    if (at !== 0) at = endOfThrift(at, end, header & 15, levels - 1);
  }
  return 0;
}

function endOfList(at: usize, end: usize, levels: i32): usize {
  if (at === end) return 0;
  const header = u32(load<u8>(at++));
  let size = u64(header >> 4);
  if (size === 15) {
    const start = at;
    at = endOfVarint(start, end);
    if (at !== 0) size = sizeAt(start, at);
  }
  const item = i32(header & 15) <= Wire.False ? Wire.Byte : i32(header & 15);
  for (; size > 0 && at !== 0; size--) at = endOfThrift(at, end, item, levels - 1);
  return at;
}

/**
 * Where a value of type `wire` ends. Returns 0 if it is malformed, has more than `levels` levels below it, or holds a
 * type that Parquet's footers seldom have, such as a map.
 */
export function endOfThrift(at: usize, end: usize, wire: i32, levels: i32): usize {
  if (levels < 0) return 0;
  if (wire >= Wire.I16 && wire <= Wire.I64) return endOfVarint(at, end);
  if (wire === Wire.Struct) return endOfStruct(at, end, levels);
  if (wire === Wire.List) return endOfList(at, end, levels);
  if (wire === Wire.True || wire === Wire.False) return at;
  if (wire === Wire.Byte) return at < end ? at + 1 : 0;
  const bytes = wire === Wire.Binary ? endOfVarint(at, end) : 0;
  if (bytes === 0) return 0;
  const length = sizeAt(at, bytes);
  return length <= u64(end - bytes) ? bytes + usize(length) : 0;
}
