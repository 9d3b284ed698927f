export type TimeUnit = 'ms' | 'us' | 'ns';

/**
 * An Arrow type as plain data, so that it survives JSON and reaches workers, which do not load apache-arrow.
 * `integer` is an Int64 that promises to fit a JavaScript number.
 */
export type DataType =
  | { readonly kind: 'null' }
  | { readonly kind: 'bool' }
  | { readonly kind: 'int'; readonly bits: 8 | 16 | 32 | 64; readonly signed: boolean }
  | { readonly kind: 'integer' }
  | { readonly kind: 'float'; readonly bits: 16 | 32 | 64 }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'string' }
  | { readonly kind: 'binary' }
  | { readonly kind: 'uuid' }
  | { readonly kind: 'date' }
  | { readonly kind: 'time'; readonly unit: TimeUnit }
  | { readonly kind: 'timestamp'; readonly unit: TimeUnit; readonly zone: string | null };

export type TypeOf<Kind extends DataType['kind']> = Extract<DataType, { kind: Kind }>;

export interface Field {
  readonly name: string;
  readonly type: DataType;
  readonly nullable: boolean;
}

/** The columns of a table, in order. Names are unique. */
export type Schema = readonly Field[];

export const MAX_PRECISION = 38;

export const NULL: DataType = { kind: 'null' };
export const BOOL: DataType = { kind: 'bool' };
export const INT32: DataType = { kind: 'int', bits: 32, signed: true };
export const INT64: DataType = { kind: 'int', bits: 64, signed: true };
export const INTEGER: DataType = { kind: 'integer' };
export const FLOAT64: DataType = { kind: 'float', bits: 64 };
export const STRING: DataType = { kind: 'string' };
export const BINARY: DataType = { kind: 'binary' };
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

/** The type as users write it, such as `decimal(12,2)`. Two types are the same when their names are. */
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
    default:
      return type.kind;
  }
}

export function sameType(left: DataType, right: DataType): boolean {
  return left === right || typeName(left) === typeName(right);
}
