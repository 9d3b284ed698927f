// New data files as the entries of a manifest, and the summary of their partitions.

import { UUID_BYTES } from '../../../compute/column/column.js';
import type { Scalar } from '../../../plan/literals/scalars.js';
import { compareOrdered, type Ordered, toOrdered } from '../../../plan/statistics/pruning.js';
import { type DataType, INT32, type Schema } from '../../../types/data-type.js';
import type { JsonObject } from '../../lakehouse/shapes.js';
import { describedFields, type FieldMetrics, type NewDataFile } from '../../lakehouse/write/data-files.js';
import { dataFileFields, optional, recordOf } from '../manifest-schemas.js';
import { FileContent, propertyOf } from '../manifests.js';
import type { PartitionSpec, TypedPartitionField } from '../partition-spec.js';
import { decimalBytes, encodeValue } from '../values.js';

/** The fewest bytes that hold a decimal of so many digits. */
const sizeOfDecimal = (precision: number): number => decimalBytes(10n ** BigInt(precision) - 1n).length;

function avroType(type: DataType, id: number): unknown {
  const fixed = (size: number): object => ({ type: 'fixed', name: `fixed_${id}`, size });
  switch (type.kind) {
    case 'bool':
      return 'boolean';
    case 'int':
      return type.bits === 32 ? 'int' : 'long';
    case 'float':
      return type.bits === 32 ? 'float' : 'double';
    case 'decimal':
      return {
        ...fixed(sizeOfDecimal(type.precision)),
        logicalType: 'decimal',
        precision: type.precision,
        scale: type.scale,
      };
    case 'date':
      return { type: 'int', logicalType: 'date' };
    case 'time':
      return { type: 'long', logicalType: 'time-micros' };
    case 'timestamp':
      return { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': type.zone !== null };
    case 'uuid':
      return { ...fixed(UUID_BYTES), logicalType: 'uuid' };
    default:
      return type.kind === 'string' ? 'string' : 'bytes';
  }
}

function avroValue(scalar: Scalar, type: DataType): unknown {
  if (scalar === null || type.kind === 'bool' || type.kind === 'string') return scalar;
  if (type.kind === 'decimal') return decimalBytes(BigInt(scalar), sizeOfDecimal(type.precision));
  return type.kind === 'date' || (type.kind === 'int' && type.bits === 32) ? Number(scalar) : toOrdered(scalar, type);
}

/** Avro's names have only letters, digits and underscores. Iceberg spells any other character by its number. */
const avroName = (name: string): string =>
  name.replace(/^\d/, '_$&').replace(/\W/gu, (other) => `_x${other.codePointAt(0)!.toString(16).toUpperCase()}`);

/** The Avro type of a data file in a spec. Each of its fields is either typed or void. */
export function dataFileType(
  { fields, typed }: PartitionSpec,
  typeOfVoid: (sourceId: number | undefined) => DataType | undefined,
): object {
  const partition = fields.map(({ id, name, sourceId }) => {
    const field = typed.find((each) => each.id === id);
    const type =
      field?.transform.kind === 'day' ? ({ kind: 'date' } as const) : (field?.type ?? typeOfVoid(sourceId) ?? INT32);
    return optional(id, avroName(name), avroType(type, id));
  });
  return recordOf('r2', dataFileFields(partition));
}

/** A partition's values, which are in the order of the spec's typed fields, as a manifest has them. */
export function partitionRecord({ fields, typed }: PartitionSpec, values: readonly Scalar[]): JsonObject {
  const nulls = fields.map(({ id }) => [propertyOf(id), null]);
  return Object.fromEntries([
    ...nulls,
    ...typed.map(({ property, type }, place) => [property, avroValue(values[place]!, type)]),
  ]);
}

/** Makes the records of files in a folder, whose columns are `schema`. */
export function dataFileMaker(folder: string, spec: PartitionSpec, schema: Schema): (file: NewDataFile) => JsonObject {
  const fields = describedFields(schema).map((path) => path.at(-1)!);
  const bound = (value: Scalar, type: DataType): Buffer | null =>
    value === null ? null : encodeValue(toOrdered(value, type), type);
  return ({ name, size, details: { rows, partition, metrics } }) => {
    const byColumn = (pick: (metric: FieldMetrics, type: DataType) => unknown): object[] =>
      fields
        .map(({ id, type }, place) => ({ key: id, value: pick(metrics[place]!, type) }))
        .filter(({ value }) => value !== null);
    return {
      content: FileContent.Data,
      file_path: `${folder}/${name}`,
      file_format: 'PARQUET',
      partition: partitionRecord(spec, partition),
      record_count: rows,
      file_size_in_bytes: size,
      column_sizes: byColumn(([bytes]) => bytes),
      value_counts: byColumn(() => rows),
      null_value_counts: byColumn(([, nulls]) => nulls),
      nan_value_counts: byColumn(([, , nans], type) => (type.kind === 'float' ? nans : null)),
      lower_bounds: byColumn(([, , , min], type) => (type.kind === 'uuid' ? null : bound(min, type))),
      upper_bounds: byColumn(([, , , , max], type) => (type.kind === 'uuid' ? null : bound(max, type))),
    };
  };
}

function summaryOf({ type }: TypedPartitionField, values: Iterable<Scalar>): object {
  let [hasNull, hasNaN] = [false, false];
  let min: Ordered | undefined;
  let max: Ordered | undefined;
  for (const scalar of values) {
    const value = scalar === null ? undefined : toOrdered(scalar, type);
    hasNull ||= value === undefined;
    hasNaN ||= Number.isNaN(value);
    if (value === undefined || Number.isNaN(value)) continue;
    if (min === undefined || compareOrdered(value, min) < 0) min = value === 0 ? -0 : value;
    if (max === undefined || compareOrdered(value, max) > 0) max = value === 0 ? 0 : value;
  }
  const [lower, upper] = [min, max].map((value) => (value === undefined ? null : encodeValue(value, type)));
  return { contains_null: hasNull, contains_nan: hasNaN, lower_bound: lower, upper_bound: upper };
}

/** What a manifest list says of each partition field of some files. */
export function partitionSummaries({ fields, typed }: PartitionSpec, files: Iterable<NewDataFile>): object[] {
  function* valuesAt(place: number): Generator<Scalar> {
    for (const { details } of files) yield details.partition[place]!;
  }
  return fields.map(({ id }) => {
    const place = typed.findIndex((field) => field.id === id);
    return place < 0 ? { contains_null: true, contains_nan: false } : summaryOf(typed[place]!, valuesAt(place));
  });
}
