// The bounds of pages and chunks, in the order that the format defines for each type.
import { isUtf8 } from 'node:buffer';
import type { Column } from '../../../compute/column/column.js';
import { bytesAt, numberIn } from '../../../compute/column/scalars.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { DataType } from '../../../types/data-type.js';
import type { OutputLeaf } from './schema.js';
import type { ByteString } from './thrift-writer.js';

export interface StoredBound {
  /** As the file has it. */
  readonly bytes: ByteString;
  /** What `<` orders it by. */
  readonly key: number | bigint | ByteString;
  /** Whether it is one of the values, and not just beyond them. */
  readonly exact: boolean;
}

export interface Bounds {
  readonly min: StoredBound;
  readonly max: StoredBound;
}

/** What is known of a leaf over some pages. */
export interface LeafStatistics {
  readonly leaf: OutputLeaf;
  /** As stored. */
  readonly bytes: number;
  readonly entries: number;
  readonly nulls: number;
  readonly nans: number;
  readonly bounds: Bounds | undefined;
}

/** Longer bounds would swell the footer, and seldom rule out more. */
const BOUND_BYTES = 64;
const LAST_CODE_POINT = 0x10ffff;
const SURROGATES = { first: 0xd800, end: 0xe000 };

export function hasOrder(type: DataType): boolean {
  if (type.kind === 'binary') return type.annotation !== 'geometry' && type.annotation !== 'geography';
  return type.kind !== 'interval';
}

/** A short string above all that start with `prefix`, if there is one. Text stays valid text. */
function successor(prefix: Buffer, isText: boolean): Buffer | undefined {
  const encoding = isText ? 'utf8' : 'latin1';
  const units = Array.from(prefix.toString(encoding), (character) => character.codePointAt(0)!);
  const last = units.findLastIndex((unit) => unit < (isText ? LAST_CODE_POINT : 0xff));
  if (last < 0) return undefined;
  const next = units[last]! + 1 === SURROGATES.first ? SURROGATES.end : units[last]! + 1;
  return Buffer.from(String.fromCodePoint(...units.slice(0, last), next), encoding);
}

function stringBound(value: Buffer, type: DataType, side: keyof Bounds): StoredBound | undefined {
  const exact = value.length <= BOUND_BYTES;
  let bound: Buffer | undefined = value;
  if (!exact) {
    let end = BOUND_BYTES;
    if (type.kind === 'string') while (end > 0 && value[end]! >> 6 === 0b10) end--;
    const prefix = value.subarray(0, end);
    bound = side === 'min' ? prefix : successor(prefix, type.kind === 'string' && isUtf8(prefix));
  }
  const bytes = bound?.toString('latin1');
  return bytes === undefined ? undefined : { bytes, key: bytes, exact };
}

/**
 * The bounds of one or more values, given in their storage type, which orders them, and as they are stored. There are
 * none if all are NaN, or if nothing short is above the greatest.
 */
export function boundsOf(arena: Arena, values: Column, stored: Column, type: DataType): Bounds | undefined {
  const { heap, kernels } = arena;
  const rows = arena.allocate(8);
  kernels.findBounds(values.storage, rows, values.values, values.offsets, values.length);

  function boundAt(row: number, side: keyof Bounds): StoredBound | undefined {
    if (values.storage === StorageType.Bytes) return stringBound(bytesAt(heap, values, row), type, side);
    const key = numberIn(bytesAt(heap, values, row), values.storage);
    if (Number.isNaN(key)) return undefined;
    let bytes = bytesAt(heap, stored, row).toString('latin1');
    // The two zeros are equal, so either may hide the other. The bounds take in both.
    if (type.kind === 'float' && key === 0) bytes = (side === 'min' ? '\x80' : '\0').padStart(bytes.length, '\0');
    return { bytes, key, exact: true };
  }

  const [min, max] = [boundAt(heap.u32(rows), 'min'), boundAt(heap.u32(rows + 4), 'max')];
  return min && max && { min, max };
}

export function mergeBounds(left: Bounds, right: Bounds): Bounds {
  return {
    min: right.min.key < left.min.key ? right.min : left.min,
    max: right.max.key > left.max.key ? right.max : left.max,
  };
}

/** The counts and bounds of several runs of values together. There are no bounds if a run has values and none. */
export function mergeStatistics(
  parts: readonly Omit<LeafStatistics, 'leaf' | 'bytes'>[],
): Omit<LeafStatistics, 'leaf' | 'bytes'> {
  const total = (count: 'entries' | 'nulls' | 'nans'): number => parts.reduce((sum, part) => sum + part[count], 0);
  const bounded = parts.filter(({ entries, nulls, nans }) => nulls + nans < entries).map(({ bounds }) => bounds);
  const bounds =
    bounded.length > 0 && bounded.every((some) => some !== undefined) ? bounded.reduce(mergeBounds) : undefined;
  return { entries: total('entries'), nulls: total('nulls'), nans: total('nans'), bounds };
}
