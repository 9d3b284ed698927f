// Rows as byte strings, so that a sort moves each with one copy however many columns it has. A record is
//
//   | its size: u32, if it is a list's item | a bit for each field that is null, in u32 | fixed parts | bytes |
//
// A field's fixed part is its value; for a byte string its length; for a struct its fields' fixed parts; and for a list
// its number of items and their length. A list's bytes are its items' records.
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { KIB } from '../../memory/sizes.js';
import { childFields, type Slot } from '../../types/data-type.js';
import {
  type Batch,
  bitmapBytes,
  type Column,
  makeColumn,
  makeList,
  makeStruct,
  storageOf,
  stringBuffers,
  widthOf,
} from './column.js';
import { checkColumnBytes, shifted, toStorage, trimList } from './take.js';

/** Each field takes a pass over the records, so they are written in pieces that stay in the cache. */
const PIECE_BYTES = 128 * KIB;

/** What is null inside a nested value is not known for sure, so its parts always have a bit for it. */
const partsOf = ({ type }: Slot): Slot[] => childFields(type).map((child) => ({ type: child.type, nullable: true }));

function fixedSize(slots: readonly Slot[]): number {
  return slots.reduce((sum, slot) => {
    const storage = storageOf(slot.type);
    if (storage === StorageType.Struct) return sum + fixedSize(partsOf(slot));
    return sum + (storage === StorageType.List ? 8 : widthOf(storage) || 1);
  }, 0);
}

function nullableCount(slots: readonly Slot[]): number {
  return slots.reduce(
    (sum, slot) => sum + Number(slot.nullable) + (slot.type.kind === 'struct' ? nullableCount(partsOf(slot)) : 0),
    0,
  );
}

const nullWords = (slots: readonly Slot[]): number => Math.ceil(nullableCount(slots) / 32);

function encode(arena: Arena, slots: readonly Slot[], { columns, length }: Batch, sized: boolean): Column {
  const { kernels } = arena;
  const fixed = (sized ? 4 : 0) + 4 * nullWords(slots) + fixedSize(slots);
  const sizes = shifted(arena, arena.filled(4 * (length + 1), 0), fixed, length + 1);
  const fields = Array.from({ length: nullWords(slots) }, () => ({ width: 4, values: arena.filled(4 * length, 0) }));
  let nullable = 0;
  const strings: { lengths: Address; values: Address; offsets: Address; codes: Address }[] = [];

  function addString(column: Column): void {
    const [lengths, [values, offsets, codes]] = [arena.allocate(4 * length), stringBuffers(column)];
    kernels.measureField(lengths, sizes, offsets, codes, column.validity, length);
    fields.push({ width: 4, values: lengths });
    strings.push({ lengths, values, offsets, codes });
  }

  function add(slot: Slot, column: Column): void {
    const storage = storageOf(slot.type);
    if (slot.nullable && column.validity !== 0)
      kernels.markNulls(fields[nullable >> 5]!.values, nullable & 31, column.validity, length);
    nullable += Number(slot.nullable);
    if (storage === StorageType.Bytes) addString(column);
    else if (storage === StorageType.Struct)
      for (const [position, part] of partsOf(slot).entries()) add(part, column.children[position]!);
    else if (storage === StorageType.List) {
      const { children, offsets, validity } = trimList(arena, column);
      const items = encode(arena, partsOf(slot), { columns: children, length: children[0]!.length }, true);
      const [counts, ends] = [arena.allocate(4 * length), arena.allocate(4 * (length + 1))];
      kernels.measureField(counts, arena.allocate(4 * length), offsets, 0, validity, length);
      kernels.take(4, ends, items.offsets, offsets, length + 1);
      fields.push({ width: 4, values: counts });
      addString(makeColumn(StorageType.Bytes, length, validity, items.values, ends));
    } else fields.push({ width: widthOf(storage), values: toStorage(arena, column, storage).values });
  }

  for (const [position, slot] of slots.entries()) add(slot, columns[position]!);
  if (sized) fields.unshift({ width: 4, values: shifted(arena, sizes, 0, length) });
  const total = checkColumnBytes(kernels.sizesToOffsets(sizes, length));
  const data = arena.allocate(total);
  const cursors = shifted(arena, sizes, fixed, length);
  // In whole bytes of a bitmap.
  const step = 8 * Math.ceil((length * PIECE_BYTES) / (8 * (total + 1)));
  for (let start = 0; start < length; start += step) {
    const [count, at] = [Math.min(step, length - start), 4 * start];
    // Strings come first, since they may run over into the next record's fixed parts.
    for (const { lengths, values, offsets, codes } of strings) {
      const [ends, entries] = [sizes + 4 + at, codes === 0 ? offsets + at : offsets];
      kernels.putBytes(data, cursors + at, ends, fixed, lengths + at, values, entries, codes && codes + at, count);
    }
    let place = 0;
    for (const { width, values } of fields) {
      kernels.putField(data, sizes + at, place, width, values + (width * start || start / 8), count);
      place += width || 1;
    }
  }
  return makeColumn(StorageType.Bytes, length, 0, data, sizes);
}

function decode(
  arena: Arena,
  slots: readonly Slot[],
  data: Address,
  starts: Address,
  length: number,
  sized: boolean,
): Column[] {
  const { kernels } = arena;
  let place = sized ? 4 : 0;
  const cursors = shifted(arena, starts, place + 4 * nullWords(slots) + fixedSize(slots), length);
  const nulls = Array.from({ length: nullWords(slots) }, () => field(4)).map((words) => ({
    words,
    any: kernels.anyBits(words, length),
  }));
  let nullable = 0;

  function field(width: number): Address {
    const values = arena.allocate(width * (length + 1));
    kernels.getField(values, data, starts, place, width, length);
    place += width;
    return values;
  }

  function bits(): Address {
    const target = arena.allocate(bitmapBytes(length));
    kernels.bytesToBits(target, field(1), length);
    return target;
  }

  function nextValidity(): Address {
    const [{ words, any }, bit] = [nulls[nullable >> 5]!, nullable++ & 31];
    if (((any >> bit) & 1) === 0) return 0;
    const validity = arena.allocate(bitmapBytes(length));
    kernels.unmarkNulls(validity, bit, words, length);
    return validity;
  }

  function read(slot: Slot): Column {
    const storage = storageOf(slot.type);
    const validity = slot.nullable ? nextValidity() : 0;
    if (storage === StorageType.Struct) return makeStruct(length, validity, partsOf(slot).map(read));
    if (storage < StorageType.Bytes)
      return makeColumn(storage, length, validity, storage === StorageType.Bit ? bits() : field(widthOf(storage)));
    const offsets = field(4);
    const total = kernels.sizesToOffsets(offsets, length);
    if (storage === StorageType.Bytes) {
      const values = arena.allocate(total);
      kernels.getBytes(values, offsets, data, cursors, length);
      return makeColumn(storage, length, validity, values, offsets);
    }
    const items = arena.allocate(4 * total);
    kernels.findItems(items, data, cursors, offsets, length);
    kernels.skipBytes(cursors, field(4), length);
    return makeList(length, validity, offsets, decode(arena, partsOf(slot), data, items, total, true)[0]!);
  }

  return slots.map(read);
}

export function toRecords(arena: Arena, schema: readonly Slot[], batch: Batch): Column {
  return encode(arena, schema, batch, false);
}

export function fromRecords(arena: Arena, schema: readonly Slot[], { values, offsets, length }: Column): Batch {
  return { length, columns: decode(arena, schema, values, offsets, length, false) };
}
