import { quote } from '../errors/spillway-error.js';

export type TimeUnit = 'ms' | 'us' | 'ns';

/**
 * An Arrow type as plain data, so that it survives JSON and reaches workers, which do not load apache-arrow.
 * `integer` is an Int64 that promises to fit a JavaScript number.
 */
export type DataType =
  /** A column is `assumed` if only the steps that name it say that it exists. See assumed-columns.ts. */
  | { readonly kind: 'null'; readonly assumed?: 'named' | 'likely' }
  | { readonly kind: 'bool' }
  | { readonly kind: 'int'; readonly bits: 8 | 16 | 32 | 64; readonly signed: boolean }
  | { readonly kind: 'integer' }
  | { readonly kind: 'float'; readonly bits: 16 | 32 | 64 }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  /** An annotation is carried from the file that was read to the file that is written, and changes nothing between. */
  | { readonly kind: 'string'; readonly annotation?: 'json' | 'enum' }
  | {
      readonly kind: 'binary';
      readonly annotation?: 'bson' | 'geometry' | 'geography';
      readonly crs?: string;
      readonly edges?: number;
    }
  | { readonly kind: 'uuid' }
  | { readonly kind: 'date' }
  | { readonly kind: 'time'; readonly unit: TimeUnit }
  | { readonly kind: 'timestamp'; readonly unit: TimeUnit; readonly zone: string | null }
  /** Months, days and nanoseconds. Intervals are equal only if all three are, and have no order. */
  | { readonly kind: 'interval' }
  /** In a scan's schema, `paths` may say that only the values at these paths of object keys will be looked at. */
  | { readonly kind: 'variant'; readonly paths?: readonly (readonly string[])[] }
  | { readonly kind: 'list'; readonly item: Slot }
  | { readonly kind: 'map'; readonly key: DataType; readonly keyId?: number | undefined; readonly value: Slot }
  | { readonly kind: 'struct'; readonly fields: Schema };

export type TypeOf<Kind extends DataType['kind']> = Extract<DataType, { kind: Kind }>;

/** A place for a value. */
export interface Slot {
  readonly type: DataType;
  readonly nullable: boolean;
  /** The id that a table format such as Iceberg knows it by. */
  readonly id?: number;
}

export interface Field extends Slot {
  readonly name: string;
}

/** The columns of a table, in order. Names are unique. */
export type Schema = readonly Field[];

export function namesOf(schema: Schema): ReadonlySet<string> {
  return new Set(schema.map(({ name }) => name));
}

/** The field with this name, or else the only one that differs from it in letter case alone. */
export function findField<Each extends Field>(fields: readonly Each[], name: string): Each | undefined {
  const alike = fields.filter((field) => field.name.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : alike.find((field) => field.name === name);
}

export const MAX_PRECISION = 38;

export const NULL: DataType = { kind: 'null' };
export const BOOL: DataType = { kind: 'bool' };
export const INT32: DataType = { kind: 'int', bits: 32, signed: true };
export const INT64: DataType = { kind: 'int', bits: 64, signed: true };
export const INTEGER: DataType = { kind: 'integer' };
export const FLOAT64: DataType = { kind: 'float', bits: 64 };
export const STRING: DataType = { kind: 'string' };
export const BINARY: DataType = { kind: 'binary' };
export const VARIANT: DataType = { kind: 'variant' };
export const DATE: DataType = { kind: 'date' };
export const TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us', zone: 'UTC' };

export const TICKS_PER_SECOND: Readonly<Record<TimeUnit, number>> = { ms: 1e3, us: 1e6, ns: 1e9 };

export function decimal(precision: number, scale: number): TypeOf<'decimal'> {
  return { kind: 'decimal', precision, scale };
}

/** Whether the type's values are integers, perhaps with a decimal scale. */
export function isExact(type: DataType): type is TypeOf<'int' | 'integer' | 'decimal'> {
  return type.kind === 'int' || type.kind === 'integer' || type.kind === 'decimal';
}

export function isTemporal(type: DataType): type is TypeOf<'date' | 'time' | 'timestamp'> {
  return type.kind === 'date' || type.kind === 'time' || type.kind === 'timestamp';
}

export function isNested(type: DataType): type is TypeOf<'list' | 'map' | 'struct'> {
  return type.kind === 'list' || type.kind === 'map' || type.kind === 'struct';
}

export function isNestedOrVariant(type: DataType): boolean {
  return isNested(type) || type.kind === 'variant';
}

/** What each child column of a type holds. As in Arrow, a map is a list of structs of a key and a value. */
export function childFields(type: DataType): Schema {
  if (type.kind === 'struct') return type.fields;
  if (type.kind === 'list') return [{ ...type.item, name: 'element' }];
  if (type.kind !== 'map') return [];
  const fields = [
    { name: 'key', type: type.key, nullable: false, ...(type.keyId !== undefined && { id: type.keyId }) },
    { ...type.value, name: 'value' },
  ];
  return [{ name: 'entries', type: { kind: 'struct', fields }, nullable: false }];
}

/** A struct, list or map whose `childFields` are these. */
export function withChildren(kind: DataType['kind'], fields: Schema): DataType {
  const slotOf = ({ type, nullable }: Slot): Slot => ({ type, nullable });
  if (kind === 'struct') return { kind, fields };
  if (kind === 'list') return { kind, item: slotOf(fields[0]!) };
  const [key, value] = childFields(fields[0]!.type);
  return { kind: 'map', key: key!.type, value: slotOf(value!) };
}

export function scaleOf(type: DataType): number {
  return type.kind === 'decimal' ? type.scale : 0;
}

/** The least and greatest stored integer of an exact or temporal type. */
export function rangeOf(type: DataType): readonly [min: bigint, max: bigint] {
  const symmetric = (max: bigint) => [-max, max] as const;
  const signed = (bits: number) => [-(1n << BigInt(bits - 1)), (1n << BigInt(bits - 1)) - 1n] as const;
  if (type.kind === 'int') return type.signed ? signed(type.bits) : [0n, (1n << BigInt(type.bits)) - 1n];
  if (type.kind === 'integer') return symmetric(BigInt(Number.MAX_SAFE_INTEGER));
  if (type.kind === 'decimal') return symmetric(10n ** BigInt(type.precision) - 1n);
  return signed(type.kind === 'date' ? 32 : 64);
}

/** The type as users write it, such as `decimal(12,2)`. Types with one name are the same, nullability apart. */
export function typeName(type: DataType): string {
  switch (type.kind) {
    case 'int':
      return `${type.signed ? 'int' : 'uint'}${type.bits}`;
    case 'float':
      return `float${type.bits}`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'time':
      return type.unit === 'us' ? 'time' : `time(${type.unit})`;
    case 'timestamp':
      if (type.zone === 'UTC') return type.unit === 'us' ? 'timestamp' : `timestamp(${type.unit})`;
      return `timestamp(${type.unit},${type.zone ?? 'local'})`;
    case 'list':
      return `list<${typeName(type.item.type)}>`;
    case 'map':
      return `map<${typeName(type.key)}, ${typeName(type.value.type)}>`;
    case 'struct':
      return `struct<${type.fields.map(({ name, type }) => `${/^\w+$/.test(name) ? name : quote(name)}: ${typeName(type)}`).join(', ')}>`;
    default:
      return type.kind;
  }
}

export function sameType(left: DataType, right: DataType): boolean {
  return left === right || typeName(left) === typeName(right);
}

/** The place in a schema of each of some of its columns. */
export function positionsIn(schema: Schema, fields: Schema): number[] {
  const positions = new Map(schema.map(({ name }, position) => [name, position]));
  return fields.map(({ name }) => positions.get(name)!);
}
