// Takes variants apart. A batch of them is two arrays of spans, the metadata and the values, with none for a null row.
import { VariantFault, VariantType } from '../../codes';
import { isValid, putBit } from '../shared/inline/bits';
import { copyPadded, indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { sameBytes } from '../shared/variant/keys';
import {
  childBytes,
  childCount,
  childOf,
  contentOf,
  emptyMetadata,
  hasLength,
  idOf,
  isContainer,
  isDecimal,
  isObject,
  keyOf,
  lengthOf,
  MAX_SCALE,
  makeSpan,
  measureMetadata,
  measureValue,
  setSpan,
  spanAt,
  startOf,
  typeOf,
} from '../shared/variant/layout';

/** Lists byte strings, reached through `codes` unless that is 0. A null row gets no span. */
export function validSpans(spans: usize, data: usize, offsets: usize, codes: usize, validity: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const index = indexAt(codes, row);
    setSpan(spans, row, isValid(validity, row) ? makeSpan(data + u32At(offsets, index), lengthAt(offsets, index)) : 0);
  }
}

/** Sets a bit for each row that has a span, and returns their number. */
export function markSpans(bits: usize, spans: usize, count: u32): u32 {
  let marked: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const present = spanAt(spans, row) !== 0;
    putBit(bits, row, present);
    marked += u32(present);
  }
  return marked;
}

/** Sets a bit for each variant value other than a missing one or the Variant null, whose header is a zero byte. */
export function markPresentVariants(bits: usize, spans: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++, spans += 8) {
    putBit(bits, row, load<u32>(spans, 4) > 0 && load<u8>(load<usize>(spans)) !== 0);
  }
}

/** `values` come in as whole variants. An empty one, which is what clearing a null slot leaves, counts as null. */
export function splitVariants(metadata: usize, values: usize, count: u32): VariantFault {
  for (let row: u32 = 0; row < count; row++) {
    const bytes = spanAt(values, row);
    const keys = measureMetadata(bytes);
    const value = measureValue(makeSpan(startOf(bytes) + lengthOf(keys), lengthOf(bytes) - lengthOf(keys)));
    if (lengthOf(bytes) > 0 && keys === 0) return VariantFault.Metadata;
    if (lengthOf(bytes) > 0 && value === 0) return VariantFault.Value;
    setSpan(metadata, row, keys);
    setSpan(values, row, value);
  }
  return VariantFault.None;
}

/** Writes each value after its metadata, and returns their size. With `target` 0 it only measures. */
export function joinVariants(target: usize, offsets: usize, metadata: usize, values: usize, count: u32): f64 {
  let size: u64 = 0;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const value = spanAt(values, row);
    if (value !== 0) {
      const keys = spanAt(metadata, row);
      if (target !== 0) {
        copyPadded(target + usize(size), startOf(keys), lengthOf(keys));
        copyPadded(target + usize(size) + lengthOf(keys), startOf(value), lengthOf(value));
      }
      size += u64(lengthOf(keys)) + u64(lengthOf(value));
    }
    setU32(offsets, row + 1, u32(size));
  }
  return f64(size);
}

/** Moves a row on to its child at `index`, or to null if that is negative. A primitive leaves the keys behind. */
function descend(metadata: usize, values: usize, row: u32, index: i32): bool {
  const child: u64 = index < 0 ? 0 : childOf(spanAt(values, row), index);
  setSpan(values, row, child);
  if (child !== 0 && !isContainer(child)) setSpan(metadata, row, emptyMetadata());
  return index < 0 || child !== 0;
}

/**
 * Replaces each value with its field of a name. Bisecting would miss fields: some writers sort keys as UTF-16, and some
 * not at all.
 */
export function findVariantFields(metadata: usize, values: usize, name: usize, length: u32, count: u32): VariantFault {
  for (let row: u32 = 0; row < count; row++) {
    const value = spanAt(values, row);
    const keys = spanAt(metadata, row);
    let index = value !== 0 && isObject(value) ? i32(childCount(value)) - 1 : -1;
    for (; index >= 0; index--) {
      const key = keyOf(keys, idOf(value, index));
      if (key === 0) return VariantFault.Key;
      if (sameBytes(key, makeSpan(name, length))) break;
    }
    if (!descend(metadata, values, row, index)) return VariantFault.Value;
  }
  return VariantFault.None;
}

/** Replaces each value with its item at an f64 index, which counts from the end if it is negative. */
export function findVariantItems(
  metadata: usize,
  values: usize,
  indices: usize,
  validity: usize,
  count: u32,
): VariantFault {
  for (let row: u32 = 0; row < count; row++) {
    const value = spanAt(values, row);
    const size: f64 = value !== 0 && typeOf(value) === VariantType.Array ? f64(childCount(value)) : 0;
    const given = load<f64>(indices + (row << 3));
    const index = given < 0 ? given + size : given;
    const found = isValid(validity, row) && index >= 0 && index < size;
    if (!descend(metadata, values, row, found ? i32(index) : -1)) return VariantFault.Value;
  }
  return VariantFault.None;
}

/** Writes how many children each container has, as i64, and returns their sum. Other rows become null. */
export function countVariantChildren(target: usize, validity: usize, values: usize, count: u32): f64 {
  let total: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const value = spanAt(values, row);
    const counts = value !== 0 && isContainer(value);
    const size: u64 = counts ? u64(childCount(value)) : 0;
    store<u64>(target + (row << 3), size);
    putBit(validity, row, counts);
    total += size;
  }
  return f64(total);
}

/** Lists the children of values that all are containers, with their `count + 1` offsets. `keys` is 0 for arrays. */
export function listVariantChildren(
  offsets: usize,
  keys: usize,
  childMetadata: usize,
  children: usize,
  metadata: usize,
  values: usize,
  count: u32,
): VariantFault {
  let next: u32 = 0;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const value = spanAt(values, row);
    let room = childBytes(value);
    for (let index: u32 = 0, size = childCount(value); index < size; index++, next++) {
      const child = childOf(value, index);
      if (child === 0) return VariantFault.Value;
      if (lengthOf(child) > room) return VariantFault.Overlap;
      room -= lengthOf(child);
      setSpan(children, next, child);
      setSpan(childMetadata, next, spanAt(metadata, row));
      if (keys === 0) continue;
      const key = keyOf(spanAt(metadata, row), idOf(value, index));
      if (key === 0) return VariantFault.Key;
      setSpan(keys, next, key);
    }
    setU32(offsets, row + 1, next);
  }
  return VariantFault.None;
}

function groupOf(value: u64): VariantType {
  if (value === 0) return VariantType.Null;
  const type = typeOf(value);
  if (type === VariantType.Int8 || type === VariantType.Int16) return VariantType.Int32;
  return isDecimal(type) ? VariantType.Scaled + i32(load<u8>(startOf(value), 1)) : type;
}

/**
 * Sorts rows by the type of their value, into `rows`, and writes where each went to `places`. `ends` comes in as a zero
 * for each type and scale, and is left holding where each one's rows end.
 */
export function groupVariants(ends: usize, rows: usize, places: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const group = groupOf(spanAt(values, row));
    setU32(places, row, group);
    setU32(ends, group, u32At(ends, group) + 1);
  }
  for (let group: u32 = 0, start: u32 = 0; group <= u32(VariantType.Scaled) + MAX_SCALE; group++) {
    const size = u32At(ends, group);
    setU32(ends, group, start);
    start += size;
  }
  for (let row: u32 = 0; row < count; row++) {
    const group = u32At(places, row);
    const place = u32At(ends, group);
    setU32(ends, group, place + 1);
    setU32(rows, place, row);
    setU32(places, row, place);
  }
}

/** Reads a signed integer of up to 8 bytes. */
// @inline
function readSigned(at: usize, bytes: u32): i64 {
  const spare = i64(64 - 8 * bytes);
  return (load<i64>(at) << spare) >> spare;
}

/** Reads the values of one group into its storage type: decimals as i128, and strings, binary and UUIDs as spans. */
export function readVariantScalars(group: VariantType, target: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const value = spanAt(values, row);
    const payload = startOf(value) + 1;
    const bytes = lengthOf(value) - 1;
    if (group >= VariantType.Scaled) {
      const low = readSigned(payload + 1, min(bytes - 1, 8));
      store<i64>(target + (row << 4), low);
      store<i64>(target + (row << 4), bytes > 9 ? load<i64>(payload, 9) : low >> 63, 8);
    } else if (hasLength(group) || group === VariantType.Uuid) setSpan(target, row, contentOf(value));
    else if (group === VariantType.Float) store<f64>(target + (row << 3), f64(load<f32>(payload)));
    else if (group === VariantType.Int32 || group === VariantType.Date) {
      store<i32>(target + (row << 2), i32(readSigned(payload, bytes)));
    } else store<u64>(target + (row << 3), load<u64>(payload));
  }
}
