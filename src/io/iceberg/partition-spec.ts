// A partition spec, with the types that a schema gives its fields. It reads what manifests say of partitions.

import { quote } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { fromOrdered, type Ordered } from '../../plan/statistics/pruning.js';
import type { DataType } from '../../types/data-type.js';
import { typeName } from '../../types/data-type.js';
import { type FileBounds, intersectBounds } from '../lakehouse/bounds.js';
import { type LogField, pathsBelow } from '../lakehouse/fields.js';
import { asObject, damaged, type JsonObject, memberOf } from '../lakehouse/shapes.js';
import type { FileBucket } from '../table/pinned.js';
import { type Manifest, propertyOf } from './manifests.js';
import type { IcebergMetadata, PartitionField } from './metadata.js';
import type { IcebergField } from './schema.js';
import { type PartitionTransform, parseTransform, resultOf, sourceBounds } from './transforms.js';
import { decodeBounds, partitionValue } from './values.js';

/** A partition field whose transform is known, and whose source the schema has. */
export interface TypedPartitionField extends Omit<PartitionField, 'transform'> {
  /** Its place in the spec. */
  readonly place: number;
  readonly property: string;
  /** The fields from a column down to its source. */
  readonly path: readonly IcebergField[];
  readonly transform: PartitionTransform;
  readonly type: DataType;
}

export class PartitionSpec {
  readonly id: number;
  readonly fields: readonly PartitionField[];
  readonly typed: readonly TypedPartitionField[];

  constructor(id: number, fields: readonly PartitionField[], schema: readonly IcebergField[]) {
    const paths = new Map(pathsBelow(schema).map((path) => [path.at(-1)!.id, path]));
    this.id = id;
    this.fields = fields;
    this.typed = fields.flatMap((field, place) => {
      const [path, transform] = [paths.get(field.sourceId), parseTransform(field.transform)];
      const type = path && transform && transform.kind !== 'void' && resultOf(transform, path.at(-1)!.type);
      return type ? [{ ...field, place, property: propertyOf(field.id), path, transform, type }] : [];
    });
  }

  get isPartitioned(): boolean {
    return this.fields.some(({ transform }) => transform !== 'void');
  }

  /** The partition field that is a column itself, if there is one. */
  identityOf(column: LogField): TypedPartitionField | undefined {
    return this.typed.find(({ sourceId, transform }) => sourceId === column.id && transform.kind === 'identity');
  }

  /** A column's value throughout a file, if the file's partition is by that value. */
  constantOf(column: LogField, file: JsonObject): Scalar | undefined {
    const field = this.identityOf(column);
    const value = field && valueIn(file, field);
    return value === undefined || value === null ? value : fromOrdered(value, field!.type);
  }

  /** A file's buckets of whole columns, if it has any. Integers of every width hash alike. */
  bucketsOf(file: JsonObject): FileBucket[] | undefined {
    const buckets = this.typed.flatMap((field): FileBucket[] => {
      const { transform, path } = field;
      const value = transform.kind === 'bucket' && path.length === 1 ? valueIn(file, field) : undefined;
      if (value === undefined || transform.kind !== 'bucket') return [];
      const { name, type } = path[0]!;
      return [[name, type.kind === 'int' ? 'int' : typeName(type), transform.width, Number(value ?? -1)]];
    });
    return buckets.length > 0 ? buckets : undefined;
  }

  /** Text that is equal for the files of one partition. */
  keyOf(file: JsonObject): string {
    const values = this.fields.map(({ id, name, transform }, place) => {
      const field = this.typed.find((typed) => typed.place === place);
      const value = field ? valueIn(file, field) : memberOf(file.partition, propertyOf(id));
      if (transform === 'void') return null;
      if (value === undefined) throw damaged(`A file's partition lacks the field ${quote(name)}`);
      return value instanceof Uint8Array ? Buffer.from(value).toString('hex') : value === null ? null : String(value);
    });
    return JSON.stringify([this.id, ...values]);
  }

  /** What a file's partition says of a field. */
  boundsIn(file: JsonObject, source: LogField): FileBounds | undefined {
    return this.#bounds(source, (field) => {
      const value = valueIn(file, field);
      if (value === undefined) return undefined;
      const [isNull, isNotANumber] = [value === null, Number.isNaN(value)];
      const bound = isNotANumber ? undefined : (value ?? undefined);
      return { min: bound, max: bound, mayBeNull: isNull, mayHaveValue: !isNull, mayBeNaN: isNotANumber };
    });
  }

  /** What the summaries of a manifest's partitions say of a field. */
  boundsAcross({ record: { partitions } }: Manifest, source: LogField): FileBounds | undefined {
    if (!Array.isArray(partitions) || partitions.length !== this.fields.length) return undefined;
    return this.#bounds(source, ({ place, type }) => {
      const summary = asObject(partitions[place], "A manifest's summary");
      const mayBeNaN = type.kind === 'float' && summary.contains_nan !== false;
      const mayHaveValue = mayBeNaN || summary.contains_null !== true || !!(summary.lower_bound ?? summary.upper_bound);
      const mayBeNull = summary.contains_null !== false;
      return { ...decodeBounds(summary.lower_bound, summary.upper_bound, type), mayBeNull, mayHaveValue, mayBeNaN };
    });
  }

  #bounds(source: LogField, boundsOf: (field: TypedPartitionField) => FileBounds | undefined): FileBounds | undefined {
    let all: FileBounds | undefined;
    for (const field of this.typed) {
      const bounds = field.sourceId === source.id ? boundsOf(field) : undefined;
      all = intersectBounds(all, bounds && sourceBounds(field.transform, source.type, bounds));
    }
    return all;
  }
}

function valueIn({ partition }: JsonObject, { property, type }: TypedPartitionField): Ordered | null | undefined {
  const value = memberOf(partition, property);
  return value === undefined || value === null ? value : partitionValue(value, type);
}

/** All the specs of a table, for one of its schemas. */
export class PartitionSpecs {
  readonly all: readonly PartitionSpec[];

  constructor(metadata: IcebergMetadata, schema: readonly IcebergField[]) {
    this.all = [...metadata.specs].map(([id, fields]) => new PartitionSpec(id, fields, schema));
  }

  get(id: number): PartitionSpec {
    const spec = this.all.find((each) => each.id === id);
    if (spec) return spec;
    throw damaged(`There is no partition spec with the id ${id}`);
  }
}
