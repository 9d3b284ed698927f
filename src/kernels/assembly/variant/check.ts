// Checks variants in full, as they enter the engine. Each span is cut down to what it holds.
import { MAX_VARIANT_DEPTH, VariantFault, VariantType } from '../../codes';
import { sameBytes } from '../shared/variant/keys';
import {
  childBytes,
  childCount,
  childOf,
  contentOf,
  emptyMetadata,
  idOf,
  isContainer,
  isObject,
  keyCount,
  keyOf,
  lengthOf,
  measureMetadata,
  measureValue,
  setSpan,
  spanAt,
  startOf,
  typeOf,
} from '../shared/variant/layout';

/** Longer keys are told apart by id alone. A few bytes can name a key, so comparing them all could be quadratic. */
const COMPARED_KEY_BYTES: u32 = 256;

function isUtf8(text: u64): bool {
  const end = startOf(text) + lengthOf(text);
  for (let at = startOf(text); at < end; ) {
    const ascii = u32(ctz(i8x16.bitmask(v128.load(at)) | 0x10000));
    at += ascii;
    if (ascii === 16 || at >= end) continue;
    const lead = u32(load<u8>(at));
    const size = clz(~(lead << 24));
    if (size < 2 || size > 4 || size > end - at) return false;
    let point = lead & (0x7f >> size);
    for (let next: u32 = 1; next < size; next++) {
      const byte = u32(load<u8>(at + next));
      if ((byte & 0xc0) !== 0x80) return false;
      point = (point << 6) | (byte & 0x3f);
    }
    const least: u32 = size === 2 ? 0x80 : size === 3 ? 0x800 : 0x10000;
    if (point < least || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) return false;
    at += size;
  }
  return true;
}

/** The format's own examples write metadata without keys as two bytes, leaving out its one offset. */
function isAbbreviated(bytes: u64): bool {
  return lengthOf(bytes) === 2 && (load<u16>(startOf(bytes)) & 0xffcf) === 1;
}

/** A row whose metadata repeats the last row's gets the same span, so that later kernels see that at a glance. */
export function checkVariantMetadata(spans: usize, count: u32): VariantFault {
  let last: u64 = 0;
  let metadata: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const bytes = spanAt(spans, row);
    if (bytes === 0) continue;
    if (last === 0 || !sameBytes(bytes, last)) {
      last = bytes;
      metadata = isAbbreviated(bytes) ? emptyMetadata() : measureMetadata(bytes);
      if (metadata === 0) return VariantFault.Metadata;
      for (let id: u32 = 0, keys = keyCount(metadata); id < keys; id++) {
        const key = keyOf(metadata, id);
        if (key === 0) return VariantFault.Metadata;
        if (!isUtf8(key)) return VariantFault.Text;
      }
    }
    setSpan(spans, row, metadata);
  }
  return VariantFault.None;
}

/** Their order is not checked: writers disagree on it, and nothing here relies on it. */
function checkKeys(metadata: u64, object: u64): VariantFault {
  let last: u64 = 0;
  for (let index: u32 = 0, count = childCount(object); index < count; index++) {
    const key = keyOf(metadata, idOf(object, index));
    if (key === 0) return VariantFault.Key;
    if (key === last || (index > 0 && lengthOf(key) <= COMPARED_KEY_BYTES && sameBytes(key, last))) {
      return VariantFault.RepeatedKey;
    }
    last = key;
  }
  return VariantFault.None;
}

function checkValue(metadata: u64, value: u64, depth: i32): VariantFault {
  if (value === 0) return VariantFault.Value;
  if (!isContainer(value)) {
    return typeOf(value) !== VariantType.String || isUtf8(contentOf(value)) ? VariantFault.None : VariantFault.Text;
  }
  if (depth >= MAX_VARIANT_DEPTH) return VariantFault.Depth;
  let fault = isObject(value) ? checkKeys(metadata, value) : VariantFault.None;
  // Children that together fit their parent cannot multiply, however their offsets overlap.
  let room = childBytes(value);
  for (let index: u32 = 0, count = childCount(value); index < count && fault === VariantFault.None; index++) {
    const child = childOf(value, index);
    if (lengthOf(child) > room) return VariantFault.Overlap;
    room -= lengthOf(child);
    fault = checkValue(metadata, child, depth + 1);
  }
  return fault;
}

/** Every value must have checked metadata. `depth` counts the containers that the values will be put in. */
export function checkVariantValues(values: usize, metadata: usize, depth: i32, count: u32): VariantFault {
  for (let row: u32 = 0; row < count; row++) {
    if (spanAt(values, row) === 0) continue;
    const value = measureValue(spanAt(values, row));
    const fault = checkValue(spanAt(metadata, row), value, depth);
    if (fault !== VariantFault.None) return fault;
    setSpan(values, row, value);
  }
  return VariantFault.None;
}
