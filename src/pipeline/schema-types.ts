import type { TimeUnit } from '../plan/types.js';
import type { Decimal } from './value-types.js';

type TimeName = 'time' | `time(${TimeUnit})`;
type TimestampName = 'timestamp' | `timestamp(${TimeUnit})` | `timestamp(${TimeUnit},${string})`;
type DecimalName = `decimal(${number},${number})`;

interface SimpleTypes {
  null: null;
  bool: boolean;
  int8: number;
  int16: number;
  int32: number;
  int64: bigint;
  uint8: number;
  uint16: number;
  uint32: number;
  uint64: bigint;
  integer: number;
  float16: number;
  float32: number;
  float64: number;
  string: string;
  binary: Uint8Array;
  uuid: string;
  date: Date;
}

/** The name of a type, as `cast` and schemas take it. */
export type TypeName = keyof SimpleTypes | DecimalName | TimeName | TimestampName;

/** What values of the named type are in rows. */
export type ValueOfType<Name> = Name extends keyof SimpleTypes
  ? SimpleTypes[Name]
  : Name extends DecimalName
    ? Decimal
    : Name extends TimeName
      ? string
      : Name extends TimestampName
        ? Date
        : unknown;

/**
 * A schema as a plain object of type names. A trailing `!` declares a column not null.
 *
 * @example
 * const schema = { id: 'int64!', price: 'decimal(12,2)' } satisfies PlainSchema;
 */
export type PlainSchema = Readonly<Record<string, TypeName | `${TypeName}!`>>;

/** Rejects misspelt type names, yet lets through those that are only known at run time. */
export type CheckedSchema<Schema> = {
  readonly [Name in keyof Schema]: string extends Schema[Name] ? string : PlainSchema[string];
};

/**
 * The row type of a plain schema.
 *
 * @example
 * type Sale = RowOf<{ id: 'int64!'; region: 'string' }>; // { id: bigint; region: string | null }
 */
export type RowOf<Schema> = {
  -readonly [Name in keyof Schema]: Schema[Name] extends `${infer Required}!`
    ? ValueOfType<Required>
    : ValueOfType<Schema[Name]> | null;
} & {};
