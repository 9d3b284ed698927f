import { isDate, isMap, isUint8Array } from 'node:util/types';
import type { Arena } from '../../memory/arena.js';
import {
  BINARY,
  BOOL,
  childFields,
  type DataType,
  FLOAT64,
  INT64,
  isNested,
  NULL,
  namesOf,
  type Schema,
  type Slot,
  STRING,
  TIMESTAMP,
} from '../../types/data-type.js';
import { byName, withDeclared } from '../../types/declared-columns.js';
import { MAX_DEPTH } from '../../types/type-names.js';
import { fitsType, type RowLayout } from './build.js';
import { ConversionError, describe, inField, inItems, type PlaceOf, placing } from './conversion-error.js';
import { fieldsOf, isAbsent, itemsOf, type Values } from './parts.js';
import { PreciseDate } from './precise-date.js';
import { isRecord, type RowTable } from './row-table.js';

/** What is known of the columns before any row is seen. */
export interface ExpectedRows {
  /** Some or all of the columns. They are taken as they are, whether or not the sample has them. */
  readonly declared?: Schema | undefined;
  /** The columns that the rows were made from. A key of one of these names keeps its type if the sample fits it. */
  readonly earlier?: Schema | undefined;
}

const UNKNOWN: Slot = { type: NULL, nullable: true };
const TIMESTAMP_NS: DataType = { kind: 'timestamp', unit: 'ns', zone: 'UTC' };

/**
 * The columns for rows like those of the sample. Each key's first value decides its kind, so the sample itself may
 * still fail to be built. `scratch` is for trying out earlier types, and is reset.
 */
export function inferLayout(
  scratch: Arena,
  sample: RowTable,
  { declared = [], earlier = [] }: ExpectedRows,
  placeOf: PlaceOf,
): RowLayout {
  const fields = placing(placeOf, () => inferFields(scratch, sample, earlier, 0, { declared }));
  return { schema: withDeclared(fields, declared), declared: namesOf(declared) };
}

function inferFields(
  scratch: Arena,
  table: RowTable,
  earlier: Schema,
  depth: number,
  { declared = [], owners }: { readonly declared?: Schema; readonly owners?: Values },
): Schema {
  const [chosen, before] = [byName(declared), byName(earlier)];
  return inEarlierOrder(table.names, earlier).map((name) => {
    const infer = (): Slot => inferSlot(scratch, table.valuesOf(name), before.get(name), depth, owners);
    return chosen.get(name) ?? { ...before.get(name), name, ...inField(name, infer) };
  });
}

/** Objects list keys such as "2024" first. Where only that has moved the earlier columns, they are moved back. */
function inEarlierOrder(names: readonly string[], earlier: Schema): readonly string[] {
  const present = new Set(names);
  const kept = earlier.map(({ name }) => name).filter((name) => present.has(name));
  const asListed = Object.keys(Object.fromEntries(kept.map((name) => [name, true])));
  const isKept = new Set(kept);
  if (names.filter((name) => isKept.has(name)).some((name, index) => name !== asListed[index])) return names;
  return names.map((name) => (isKept.has(name) ? kept.shift()! : name));
}

function inferSlot(scratch: Arena, values: Values, earlier: Slot | undefined, depth: number, owners?: Values): Slot {
  const type = inferType(scratch, values, earlier?.type, depth);
  if (earlier?.type.kind !== type.kind) return { type, nullable: true };
  const isNull = (value: unknown, row: number): boolean => isAbsent(value) && !(owners && isAbsent(owners[row]));
  return { type, nullable: earlier.nullable || (type.kind !== 'variant' && values.some(isNull)) };
}

function inferType(scratch: Arena, values: Values, earlier: DataType | undefined, depth: number): DataType {
  const row = values.findIndex((value) => !isAbsent(value));
  if (row < 0) return earlier ?? NULL;
  if (earlier && !isNested(earlier) && fitsType(scratch, values, earlier, false)) return earlier;
  const first = values[row];
  if (typeof first === 'boolean') return BOOL;
  if (typeof first === 'number') return FLOAT64;
  if (typeof first === 'bigint') return INT64;
  if (typeof first === 'string') return STRING;
  if (isUint8Array(first)) return BINARY;
  if (isDate(first)) return values.some(needsNanoseconds) ? TIMESTAMP_NS : TIMESTAMP;
  if (depth >= MAX_DEPTH) {
    const problem = `it is nested over ${MAX_DEPTH} deep. Declare the column as "variant" in the schema option.`;
    throw new ConversionError(row, problem, 'INVALID_VALUE');
  }
  const inferItems = (container: DataType): Slot => {
    const { items, offsets } = itemsOf(values, container);
    const before = earlier?.kind === container.kind ? childFields(earlier)[0] : undefined;
    return inItems(offsets, () => inferSlot(scratch, items, before, depth + 1));
  };
  if (Array.isArray(first)) return { kind: 'list', item: inferItems({ kind: 'list', item: UNKNOWN }) };
  if (isMap(first)) {
    const entries = inferItems({ kind: 'map', key: NULL, value: UNKNOWN });
    const [key = UNKNOWN, { type, nullable } = UNKNOWN] = childFields(entries.type);
    return { kind: 'map', key: key.type, value: { type, nullable } };
  }
  if (isRecord(first)) {
    const table = fieldsOf(values, { kind: 'struct', fields: [] });
    const before = earlier?.kind === 'struct' ? earlier.fields : [];
    return { kind: 'struct', fields: inferFields(scratch, table, before, depth + 1, { owners: values }) };
  }
  const problem = `no column holds ${describe(first)}. Convert it to a plain value, an array or a plain object.`;
  throw new ConversionError(row, problem, 'INVALID_VALUE');
}

function needsNanoseconds(value: unknown): boolean {
  return value instanceof PreciseDate && value.epochNanoseconds % 1000n !== 0n;
}
