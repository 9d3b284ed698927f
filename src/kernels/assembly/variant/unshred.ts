// Encodes shredded values. `values` come in as the checked spans of a `value` column, and `typed` marks the rows that
// have a `typed_value`. The encoders write those rows at `target`, point `values` at them, and return their size. With
// `target` 0 they only measure.
import { VariantFault, VariantType } from '../../codes';
import { getBit, isValid } from '../shared/inline/bits';
import { copyPadded, setU32, u32At } from '../shared/inline/bytes';
import { findName, orderSpans } from '../shared/variant/keys';
import {
  Basic,
  childCount,
  childOf,
  hasLength,
  idOf,
  isContainer,
  isDecimal,
  isObject,
  keyCount,
  keyOf,
  lengthOf,
  makeSpan,
  nullValue,
  payloadBytes,
  setSpan,
  spanAt,
  startOf,
} from '../shared/variant/layout';

const MAX_SHORT_STRING: u32 = 63;
const MAX_SMALL_COUNT: u32 = 255;
const NO_ID = u32.MAX_VALUE;

/** Gives the Variant null to each `live` row that has no value. */
export function fillMissingVariants(values: usize, live: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(live, row) && spanAt(values, row) === 0) setSpan(values, row, nullValue());
  }
}

/** Whether any span, checked or not, starts as an object or an array does. */
export function hasVariantContainers(values: usize, count: u32): bool {
  for (let row: u32 = 0; row < count; row++) {
    if (lengthOf(spanAt(values, row)) > 0 && isContainer(spanAt(values, row))) return true;
  }
  return false;
}

/** Gives each item its list's span, or none if the list is not `typed`. */
export function spreadSpans(target: usize, spans: usize, offsets: usize, typed: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const span: u64 = isValid(typed, row) ? spanAt(spans, row) : 0;
    for (let item = u32At(offsets, row); item < u32At(offsets, row + 1); item++) setSpan(target, item, span);
  }
}

/** Whether an integer keeps its value in the payload of a type. */
// @inline
function fits(type: VariantType, value: i64): bool {
  if (type === VariantType.Int8) return value === i64(i8(value));
  if (type === VariantType.Int16) return value === i64(i16(value));
  return type !== VariantType.Decimal4 || value === i64(i32(value));
}

/** Writes all of a primitive but the content of a string, of binary or of a UUID. Returns where that goes. */
// @inline
function writeScalar(at: usize, type: VariantType, scale: u32, source: usize, row: u32): usize {
  store<u8>(at, type << 2);
  if (type === VariantType.True) store<u8>(at, (getBit(source, row) ? VariantType.True : VariantType.False) << 2);
  else if (type === VariantType.Float) store<f32>(at, f32(load<f64>(source + (row << 3))), 1);
  else if (hasLength(type)) store<u32>(at, lengthOf(spanAt(source, row)), 1);
  else if (!isDecimal(type)) store<u64>(at, load<u64>(source + (row << 3)), 1);
  else {
    store<u8>(at, scale, 1);
    v128.store(at, v128.load(source + (row << (type === VariantType.Decimal16 ? 4 : 3))), 2);
  }
  return at + (hasLength(type) ? 5 : 1);
}

/** `source` holds bits for `True`, spans for strings, binary and UUIDs, i128 for `Decimal16`, or else f64 or i64. */
export function encodeVariantScalars(
  target: usize,
  values: usize,
  typed: usize,
  type: VariantType,
  scale: u32,
  source: usize,
  count: u32,
): f64 {
  const hasContent = hasLength(type) || type === VariantType.Uuid;
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(typed, row)) continue;
    const word: u64 = type === VariantType.True ? 0 : load<u64>(source + (row << 3));
    const short = type === VariantType.String && lengthOf(word) <= MAX_SHORT_STRING;
    const length: u32 = 1 + (short ? 0 : payloadBytes(type)) + (hasLength(type) ? lengthOf(word) : 0);
    if (target === 0) {
      if (spanAt(values, row) !== 0) return -f64(VariantFault.Conflict);
      if (!fits(type, i64(word))) return -f64(VariantFault.Range);
    } else {
      const at = target + usize(size);
      if (short) store<u8>(at, (lengthOf(word) << 2) | u32(Basic.ShortString));
      const content = short ? at + 1 : writeScalar(at, type, scale, source, row);
      if (hasContent) copyPadded(content, startOf(word), lengthOf(word));
      setSpan(values, row, makeSpan(at, length));
    }
    size += u64(length);
  }
  return f64(size);
}

/** The bytes that it takes to write any number up to `greatest`. */
// @inline
function widthFor(greatest: u32): u32 {
  return (39 - clz(greatest | 1)) >> 3;
}

/** It writes four bytes whatever the width, so numbers must be written in order. */
// @inline
function writeUnsigned(at: usize, value: u32, width: u32): usize {
  store<u32>(at, value);
  return at + width;
}

/** Encodes lists of values as arrays, or with their u32 key `ids` as objects. */
export function encodeVariantContainers(
  target: usize,
  values: usize,
  typed: usize,
  offsets: usize,
  ids: usize,
  items: usize,
  count: u32,
): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(typed, row)) continue;
    if (ids === 0 && spanAt(values, row) !== 0) return -f64(VariantFault.Conflict);
    const first = u32At(offsets, row);
    const end = u32At(offsets, row + 1);
    let bytes: u64 = 0;
    let idBits: u32 = 0;
    for (let item = first; item < end; item++) {
      bytes += u64(lengthOf(spanAt(items, item)));
      if (ids !== 0) idBits |= u32At(ids, item);
    }
    const large = u32(end - first > MAX_SMALL_COUNT);
    const idWidth: u32 = ids === 0 ? 0 : widthFor(idBits);
    const width = widthFor(u32(bytes));
    const start = target + usize(size);
    size += u64(2 + 3 * large + width) + u64(end - first) * u64(idWidth + width) + bytes;
    if (target === 0) continue;

    const shape: u32 =
      ids === 0 ? (large << 4) | u32(Basic.Array) : (large << 6) | ((idWidth - 1) << 4) | u32(Basic.Object);
    let at = writeUnsigned(writeUnsigned(start, shape | ((width - 1) << 2), 1), end - first, 1 + 3 * large);
    if (ids !== 0) for (let item = first; item < end; item++) at = writeUnsigned(at, u32At(ids, item), idWidth);
    at = writeUnsigned(at, 0, width);
    for (let item = first, offset: u32 = 0; item < end; item++) {
      offset += lengthOf(spanAt(items, item));
      at = writeUnsigned(at, offset, width);
    }
    for (let item = first; item < end; item++) {
      const child = spanAt(items, item);
      copyPadded(at, startOf(child), lengthOf(child));
      at += lengthOf(child);
    }
    setSpan(values, row, makeSpan(start, at - start));
  }
  return f64(size);
}

function findIds(ids: usize, names: usize, nameCount: u32, metadata: u64): void {
  for (let field: u32 = 0; field < nameCount; field++) setU32(ids, field, NO_ID);
  for (let id: u32 = 0, count = keyCount(metadata); id < count; id++) {
    const field = findName(names, nameCount, keyOf(metadata, id));
    if (field >= 0) setU32(ids, field, id);
  }
}

/**
 * Lists each `typed` row's fields, for `encodeVariantContainers`: the shredded ones that it has, merged by name with
 * those left in its `value`. A shredded name that is wrongly there too is dropped, so that it makes no difference
 * whether `value` is read. `names` are sorted, `fields` has the address of each one's spans, and `scratch` a u32 for
 * each.
 */
export function mergeVariantFields(
  offsets: usize,
  ids: usize,
  items: usize,
  metadata: usize,
  values: usize,
  typed: usize,
  names: usize,
  fields: usize,
  scratch: usize,
  nameCount: u32,
  count: u32,
): VariantFault {
  let keys: u64 = 0;
  let next: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    setU32(offsets, row, next);
    if (!isValid(typed, row)) continue;
    const rest = spanAt(values, row);
    if (rest !== 0 && !isObject(rest)) return VariantFault.NotObject;
    if (spanAt(metadata, row) !== keys) {
      keys = spanAt(metadata, row);
      findIds(scratch, names, nameCount, keys);
    }
    const restCount: u32 = rest === 0 ? 0 : childCount(rest);
    for (let field: u32 = 0, index: u32 = 0; field < nameCount || index < restCount; ) {
      const key: u64 = index < restCount ? keyOf(keys, idOf(rest, index)) : 0;
      if (key !== 0 && (field === nameCount || orderSpans(key, spanAt(names, field)) < 0)) {
        if (findName(names, field, key) < 0) {
          setU32(ids, next, idOf(rest, index));
          setSpan(items, next++, childOf(rest, index));
        }
        index++;
        continue;
      }
      if (field === nameCount) return VariantFault.Key;
      const shredded = spanAt(u32At(fields, field), row);
      if (shredded !== 0) {
        if (u32At(scratch, field) === NO_ID) return VariantFault.Key;
        setU32(ids, next, u32At(scratch, field));
        setSpan(items, next++, shredded);
      }
      field++;
    }
  }
  setU32(offsets, count, next);
  return VariantFault.None;
}
