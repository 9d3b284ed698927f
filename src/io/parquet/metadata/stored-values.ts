// From values as Parquet stores them to their storage types. Byte strings stay spans of the page for now.
import { makeColumn, storageOf, widthOf } from '../../../compute/column/column.js';
import { allWithin, validRange } from '../../../compute/column/value-ranges.js';
import { SpillwayError } from '../../../errors/spillway-error.js';
import { Packed, StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { type DataType, MAX_PRECISION, TICKS_PER_SECOND, typeName } from '../../../types/data-type.js';
import { corrupt, timestampOverflow } from '../faults.js';
import { Physical } from '../format.js';
import type { LeafType } from './leaf-type.js';

/** The bytes of a span: an address and a length. */
export const SPAN = 8;

const STORED_WIDTHS = [0, 4, 8, 12, 4, 8];

/** The bytes of one PLAIN value, or 0 for bits and for strings of any length. */
export function storedWidth({ physical, fixedLength }: LeafType): number {
  return STORED_WIDTHS[physical] ?? fixedLength;
}

/** The storage type that a leaf is decoded to. It may be narrower than its type's. */
export function decodedStorage({ physical, type }: LeafType): StorageType {
  return type.kind === 'decimal' && physical <= Physical.INT64 ? StorageType.I64 : storageOf(type);
}

/** Whether a leaf's PLAIN values are those of its storage type already. */
export function isStoredAsDecoded(leaf: LeafType): boolean {
  return (
    leaf.physical < Physical.BYTE_ARRAY && !leaf.durationTick && storedWidth(leaf) === widthOf(decodedStorage(leaf))
  );
}

/** Where to list `count` spans that `fromSpans` will then be given: in place, if that is their storage type. */
export function spansFor(arena: Arena, leaf: LeafType, target: Address, start: number, count: number): Address {
  return decodedStorage(leaf) === StorageType.Bytes ? target + start * SPAN : arena.allocate(count * SPAN);
}

export function fromSpans(
  arena: Arena,
  leaf: LeafType,
  spans: Address,
  target: Address,
  start: number,
  count: number,
): void {
  const storage = decodedStorage(leaf);
  if (storage === StorageType.Bytes) return;
  if (leaf.type.kind !== 'decimal') {
    const joined = arena.allocate(count * leaf.fixedLength);
    arena.kernels.copySpans(joined, spans, count);
    fromFixed(arena, leaf, joined, target, start, count);
    return;
  }
  const to = target + start * widthOf(storage);
  if (!arena.kernels.spansToIntegers(widthOf(storage), to, spans, count)) throw failure(leaf.type);
  checkValues(arena, leaf, to, count);
}

function failure(type: DataType): SpillwayError {
  const canWiden = type.kind === 'decimal' && type.precision < MAX_PRECISION;
  const advice = canWiden ? `. To read it, declare "decimal(${MAX_PRECISION},${type.scale})" in the schema option` : '';
  return corrupt(`a value does not fit ${typeName(type)}${advice}`);
}

/** Kernels and the planner take it that every value is one of its type, which what is stored need not be. */
export function checkValues(arena: Arena, leaf: LeafType, values: Address, count: number): void {
  const { type } = leaf;
  const isLimited = type.kind === 'decimal' || type.kind === 'time' || (type.kind === 'int' && type.bits < 32);
  if (isLimited && !allWithin(arena, makeColumn(decodedStorage(leaf), count, 0, values), validRange(type)))
    throw failure(type);
}

/** Converts `count` PLAIN values of a fixed width, and writes them from position `start` on. */
export function fromFixed(
  arena: Arena,
  leaf: LeafType,
  source: Address,
  target: Address,
  start: number,
  count: number,
): void {
  const { kernels } = arena;
  const { physical, type } = leaf;
  const storage = decodedStorage(leaf);
  const width = storedWidth(leaf);
  const to = target + start * widthOf(storage);
  if (storage === StorageType.Bytes || (physical === Physical.FIXED_LEN_BYTE_ARRAY && type.kind === 'decimal')) {
    const spans = spansFor(arena, leaf, target, start, count);
    kernels.fixedSpans(spans, source, width, count);
    fromSpans(arena, leaf, spans, target, start, count);
    return;
  }
  if (leaf.durationTick) {
    if (kernels.widenDurations(to, source, 0, leaf.durationTick, count)) return;
    throw new SpillwayError(
      'OVERFLOW',
      'a duration is over 292 years, which the nanoseconds of an interval cannot hold. To read it in its own unit, ' +
        'declare "int64" in the schema option.',
    );
  }
  if (isStoredAsDecoded(leaf)) kernels.copy(to, source, count * width);
  else if (physical === Physical.INT32)
    kernels.unpack(type.kind === 'int' ? Packed.U32 : Packed.I32, to, source, count);
  else if (physical === Physical.INT64) kernels.unpack(Packed.U64, to, source, count);
  else if (type.kind === 'interval') kernels.readIntervals(to, source, count);
  else if (type.kind !== 'timestamp') kernels.unpack(width === 4 ? Packed.F32 : Packed.F16, to, source, count);
  else if (!kernels.readInt96(to, source, TICKS_PER_SECOND.ns / TICKS_PER_SECOND[type.unit], count))
    throw timestampOverflow(type);
  checkValues(arena, leaf, to, count);
}
