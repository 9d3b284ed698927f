import type { TimeUnit } from '../../types/data-type.js';
import type { Decimal, Interval } from './value-types.js';

type TimeName = 'time' | `time(${TimeUnit})`;
type TimestampName = 'timestamp' | `timestamp(${TimeUnit})` | `timestamp(${TimeUnit},${string})`;
type NestedName = `${'list' | 'map' | 'struct'}<${string}>`;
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
  interval: Interval;
  variant: unknown;
}

/** The name of a type, as `cast` and schemas take it. */
export type TypeName = keyof SimpleTypes | DecimalName | TimeName | TimestampName | NestedName;

/** What values of the named type are in rows. */
export type ValueOfType<Name> = Name extends keyof SimpleTypes
  ? SimpleTypes[Name]
  : Name extends DecimalName
    ? Decimal
    : Name extends TimeName
      ? string
      : Name extends TimestampName
        ? Date
        : ValueOfNested<Name>;

type ValueOfNested<Name> = Name extends `list<${infer Item}>`
  ? (ValueOfType<Trimmed<Item>> | null)[]
  : Name extends `map<${infer Inside}>`
    ? Parts<Inside> extends [infer Key, infer Item]
      ? Map<ValueOfType<Key>, ValueOfType<Item> | null>
      : unknown
    : Name extends `struct<${infer Inside}>`
      ? ValueOfStruct<Parts<Inside>[number]>
      : unknown;

/** The compiler does not read names that need quotes. */
type ValueOfStruct<Fields extends string> = [Extract<Fields, `"${string}`>] extends [never]
  ? {
      [Field in Fields as Field extends `${infer Name}:${string}`
        ? Trimmed<Name>
        : never]: Field extends `${string}:${infer Type}` ? ValueOfType<Trimmed<Type>> | null : never;
    }
  : unknown;

/** The text without the spaces around it. */
export type Trimmed<Text> = Text extends ` ${infer Rest}` | `${infer Rest} ` ? Trimmed<Rest> : Text & string;

/** Splits at the commas that are outside all brackets. `Open` has an element for each bracket that is open. */
export type Parts<
  Text,
  Part extends string = '',
  Open extends unknown[] = [],
  Done extends string[] = [],
> = Text extends `${infer Next}${infer Rest}`
  ? [Next, Open] extends [',', []]
    ? Parts<Rest, '', [], [...Done, Trimmed<Part>]>
    : Parts<Rest, `${Part}${Next}`, OpenAfter<Next, Open>, Done>
  : [...Done, Trimmed<Part>];

type OpenAfter<Character, Open extends unknown[]> = Character extends '<' | '('
  ? [Character, ...Open]
  : [Character, Open] extends ['>' | ')', [unknown, ...infer Outer]]
    ? Outer
    : Open;

/**
 * A schema as a plain object of type names. An array of one type is a list, and an object is a struct. A trailing `!`
 * declares a column, an item or a field not null.
 *
 * @example
 * const schema = { id: 'int64!', tags: ['string'], user: { name: 'string' } } satisfies PlainSchema;
 */
export type PlainSchema = { readonly [name: string]: SlotName | PlainList | PlainSchema };

type SlotName = TypeName | `${TypeName}!`;
type PlainList = readonly [PlainSchema[string]];

/** What has the shape of a plain schema, whatever its type names are. */
export type LooseSchema = { readonly [name: string]: LooseSlot };

/** What has the shape of a type in a plain schema. */
export type LooseSlot = string | readonly LooseSlot[] | LooseSchema;

/** Rejects misspelt type names, yet lets through those that are only known at run time. */
export type CheckedSchema<Schema> = {
  readonly [Name in keyof Schema]: CheckedSlot<Schema[Name]>;
};

/** As `CheckedSchema`, for one column, item or field. */
export type CheckedSlot<Slot> = string extends Slot
  ? string
  : Slot extends readonly unknown[]
    ? number extends Slot['length']
      ? readonly CheckedSlot<Slot[number]>[]
      : readonly [CheckedSlot<Slot[0]>]
    : Slot extends object
      ? CheckedSchema<Slot>
      : SlotName;

/**
 * The row type of a plain schema.
 *
 * @example
 * type Sale = RowOf<{ id: 'int64!'; region: 'string' }>; // { id: bigint; region: string | null }
 */
export type RowOf<Schema> = { -readonly [Name in keyof Schema]: ValueOfSlot<Schema[Name]> } & {};

/** What the values of a column, an item or a field of a plain schema are in rows. */
export type ValueOfSlot<Slot> = Slot extends `${infer Required}!`
  ? ValueOfType<Required>
  : Slot extends readonly (infer Item)[]
    ? ValueOfSlot<Item>[] | null
    : Slot extends object
      ? RowOf<Slot> | null
      : ValueOfType<Slot> | null;
