import { locate, quote, SpillwayError } from '../errors.js';
import { describeValue, invalidPlan, isPlainObject, suggest } from './mistakes.js';
import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  decimal,
  type Field,
  INTEGER,
  MAX_PRECISION,
  NULL,
  type Schema,
  STRING,
  TIMESTAMP,
  type TimeUnit,
  typeName,
} from './types.js';

const SIMPLE_TYPES: readonly DataType[] = [
  BOOL,
  STRING,
  INTEGER,
  DATE,
  TIMESTAMP,
  ...([64, 32, 16] as const).map((bits) => ({ kind: 'float', bits }) as const),
  ...[true, false].flatMap((signed) =>
    ([32, 64, 16, 8] as const).map((bits) => ({ kind: 'int', bits, signed }) as const),
  ),
  BINARY,
  { kind: 'uuid' },
  { kind: 'time', unit: 'us' },
  NULL,
];
const BY_NAME = new Map(SIMPLE_TYPES.map((type) => [typeName(type), type]));

/** What other systems call our types. These are not accepted, but make for a better message. */
const FOREIGN_NAMES = new Map([
  ['boolean', 'bool'],
  ['int', 'int32'],
  ['bigint', 'int64'],
  ['number', 'float64'],
  ['double', 'float64'],
  ['text', 'string'],
  ['varchar', 'string'],
  ['utf8', 'string'],
  ['datetime', 'timestamp'],
]);

/**
 * The type with this name: the inverse of `typeName`.
 *
 * @example
 * parseType('decimal(12,2)'); // { kind: 'decimal', precision: 12, scale: 2 }
 */
export function parseType(name: string): DataType {
  if (typeof name !== 'string') throw invalidPlan(`A type is a name such as "int32", not ${describeValue(name)}.`);
  const simple = BY_NAME.get(name);
  if (simple) return simple;
  if (name.startsWith('decimal')) return parseDecimal(name);

  const time = /^time\((ms|us|ns)\)$/.exec(name);
  if (time) return { kind: 'time', unit: time[1] as TimeUnit };
  const timestamp = /^timestamp\((ms|us|ns)(?:, *(.+))?\)$/.exec(name);
  if (timestamp) {
    const [, unit, zone = 'UTC'] = timestamp;
    return { kind: 'timestamp', unit: unit as TimeUnit, zone: zone === 'local' ? null : zone };
  }
  throw invalidPlan(`No type ${quote(name)}. ${adviceFor(name)}`);
}

function adviceFor(name: string): string {
  if (/^time(stamp)?\(/.test(name)) return 'The unit is ms, us or ns, as in "time(ms)" or "timestamp(ns,local)".';
  return suggest(FOREIGN_NAMES.get(name.toLowerCase()) ?? name, ['decimal(p,s)', ...BY_NAME.keys()]);
}

function parseDecimal(name: string): DataType {
  const match = /^decimal\( *(\d+) *, *(\d+) *\)$/.exec(name);
  const precision = Number(match?.[1]);
  const scale = Number(match?.[2]);
  if (precision >= 1 && precision <= MAX_PRECISION && scale <= precision) return decimal(precision, scale);
  throw invalidPlan(
    `No type ${quote(name)}. Write decimal(p,s), with p digits in all (1 to ${MAX_PRECISION}) and s of them after the point.`,
  );
}

/**
 * The schema that a plain object describes. A trailing `!` declares a column not null.
 *
 * @example
 * parseSchema({ id: 'int64!', price: 'decimal(12,2)' });
 */
export function parseSchema(columns: unknown): Schema {
  if (!isPlainObject(columns)) {
    throw invalidPlan(`A schema is an object such as { id: 'int64' }, not ${describeValue(columns)}.`);
  }
  const entries = Object.entries(columns);
  if (entries.length === 0) throw invalidPlan('A schema needs at least one column. Leave it out to read them all.');
  return entries.map(([name, description]) => {
    try {
      return parseField(name, description);
    } catch (error) {
      throw locate(error, `Column ${quote(name)} of the schema`);
    }
  });
}

function parseField(name: string, description: unknown): Field {
  if (Array.isArray(description) || isPlainObject(description)) {
    throw new SpillwayError('UNSUPPORTED', 'Lists and structs are not supported yet. Leave the column out.');
  }
  const required = typeof description === 'string' && description.endsWith('!');
  return { name, type: parseType(required ? description.slice(0, -1) : (description as string)), nullable: !required };
}
