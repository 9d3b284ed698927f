// Variants of one type are an ordinary column, so sorting them by type lets casts, text and rows use the code that
// columns have. Objects and arrays give up their children, a level at a time, as further variants.
import { StorageType, VariantType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  decimal,
  FLOAT64,
  INT32,
  INT64,
  MAX_PRECISION,
  STRING,
  TIMESTAMP,
  type TypeOf,
} from '../../types/data-type.js';
import { filledBits } from '../column/bitmap.js';
import { concat } from '../column/builder.js';
import { bitmapBytes, bytesOf, type Column, makeColumn, type Selection, storageOf } from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { take } from '../column/take.js';
import { checkDepth, checkFault } from './faults.js';
import { copySpans, SPAN_BYTES, type Spans, takeSpans, type Variants } from './spans.js';

/** The column type of each primitive but null and the decimals. */
export const SCALAR_TYPES: ReadonlyMap<VariantType, DataType> = new Map<VariantType, DataType>([
  [VariantType.True, BOOL],
  [VariantType.False, BOOL],
  [VariantType.Int8, { kind: 'int', bits: 8, signed: true }],
  [VariantType.Int16, { kind: 'int', bits: 16, signed: true }],
  [VariantType.Int32, INT32],
  [VariantType.Int64, INT64],
  [VariantType.Float, { kind: 'float', bits: 32 }],
  [VariantType.Double, FLOAT64],
  [VariantType.Date, DATE],
  [VariantType.Time, { kind: 'time', unit: 'us' }],
  [VariantType.Timestamp, TIMESTAMP],
  [VariantType.LocalTimestamp, { kind: 'timestamp', unit: 'us', zone: null }],
  [VariantType.TimestampNanos, { kind: 'timestamp', unit: 'ns', zone: 'UTC' }],
  [VariantType.LocalTimestampNanos, { kind: 'timestamp', unit: 'ns', zone: null }],
  [VariantType.Binary, BINARY],
  [VariantType.String, STRING],
  [VariantType.Uuid, { kind: 'uuid' }],
]);

const GROUP_COUNT = VariantType.Scaled + MAX_PRECISION + 1;

type ScalarType = Exclude<DataType, TypeOf<'variant' | 'list' | 'map' | 'struct'>>;

/** The rows that hold one type of value. Null rows go with the Variant nulls. */
export type TypeGroup = { readonly rows: Selection } & (
  | { readonly kind: 'null' }
  | { readonly kind: 'scalar'; readonly type: ScalarType; readonly column: Column }
  | { readonly kind: 'object' | 'array'; readonly variants: Variants }
);

export interface TypeGroups {
  readonly groups: readonly TypeGroup[];
  /** Where each row stands among the groups' rows laid end to end. */
  readonly places: Selection;
}

export function groupByType(arena: Arena, variants: Variants): TypeGroups {
  const { length } = variants;
  const ends = arena.filled(4 * GROUP_COUNT, 0);
  const [sorted, places] = [arena.allocate(4 * length), arena.allocate(4 * length)];
  arena.kernels.groupVariants(ends, sorted, places, variants.values, length);
  const groups: TypeGroup[] = [];
  let start = 0;
  for (const [id, end] of arena.heap.view(Uint32Array, ends, GROUP_COUNT).entries()) {
    if (end > start) groups.push(groupOf(arena, variants, id, { rows: sorted + 4 * start, count: end - start }));
    start = end;
  }
  return { groups, places: { rows: places, count: length } };
}

/** A column of a type for each group, as one column in the order of the rows. */
export function ungroup(arena: Arena, columns: readonly Column[], places: Selection, type: DataType): Column {
  if (columns.length > 1) return take(arena, concat(arena, columns), places);
  return columns[0] ?? nullColumn(arena, type, 0);
}

function groupOf(arena: Arena, all: Variants, id: VariantType, rows: Selection): TypeGroup {
  if (id === VariantType.Null) return { kind: 'null', rows };
  const length = rows.count;
  const values = takeSpans(arena, all.values, rows);
  if (id === VariantType.Object || id === VariantType.Array) {
    const variants = { length, metadata: takeSpans(arena, all.metadata, rows), values };
    return { kind: id === VariantType.Object ? 'object' : 'array', rows, variants };
  }
  const type = (SCALAR_TYPES.get(id) as ScalarType | undefined) ?? decimal(MAX_PRECISION, id - VariantType.Scaled);
  return { kind: 'scalar', rows, type, column: readScalars(arena, id, storageOf(type), values, length) };
}

function readScalars(arena: Arena, id: VariantType, storage: StorageType, values: Spans, length: number): Column {
  if (storage === StorageType.Bit)
    return makeColumn(storage, length, 0, filledBits(arena, length, id === VariantType.True));
  const target = arena.allocate(storage === StorageType.Bytes ? SPAN_BYTES * length : bytesOf(storage, length));
  arena.kernels.readVariantScalars(id, target, values, length);
  return storage === StorageType.Bytes ? copySpans(arena, target, length) : makeColumn(storage, length, 0, target);
}

/** How many children each object or array has, and their sum. Other rows are null. */
export function countChildren(arena: Arena, { length, values }: Variants): { sizes: Column; total: number } {
  const [sizes, validity] = [arena.allocate(8 * length), arena.allocate(bitmapBytes(length))];
  const total = arena.kernels.countVariantChildren(sizes, validity, values, length);
  return { sizes: makeColumn(StorageType.I64, length, validity, sizes), total };
}

/** What a group of objects or arrays holds, divided among them by `offsets` as a list's items are. */
export interface Children extends Variants {
  readonly offsets: Address;
  /** 0 for arrays. */
  readonly keys: Spans;
}

/** `depth` counts the containers around the group's own. */
export function childrenOf(arena: Arena, group: Extract<TypeGroup, { variants: Variants }>, depth: number): Children {
  checkDepth(depth);
  const parents = group.variants;
  const length = countChildren(arena, parents).total;
  const offsets = arena.allocate(4 * (parents.length + 1));
  const [metadata, values] = [arena.allocate(SPAN_BYTES * length), arena.allocate(SPAN_BYTES * length)];
  const keys = group.kind === 'object' ? arena.allocate(SPAN_BYTES * length) : 0;
  const source = [parents.metadata, parents.values, parents.length] as const;
  checkFault(arena.kernels.listVariantChildren(offsets, keys, metadata, values, ...source));
  return { length, metadata, values, offsets, keys };
}
