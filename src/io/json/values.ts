// From parsed JSON to columns. What JSON has no form for is spelled as the writers spell it.
import type { Column } from '../../compute/column/column.js';
import { excerpt, isPlainObject } from '../../errors/messages.js';
import { MAX_VARIANT_DEPTH } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, type Slot, type TypeOf, typeName } from '../../types/data-type.js';
import { buildColumn } from '../rows/build.js';
import { ConversionError } from '../rows/conversion-error.js';
import { isAbsent } from '../rows/parts.js';
import { keepsDigits } from '../text/values.js';
import { Numeral } from './parse.js';

export interface ReviveOptions {
  /** Whether the caller chose the type, and so agreed to the rounding of floats. */
  readonly isDeclared: boolean;
  /** Whether the type is only the part of the column that the run needs, so that other keys are no surprise. */
  readonly isPart: boolean;
}

/** Makes a value that is not null into what a row would hold. What it cannot, it leaves for the builder to refuse. */
type Revive = (value: unknown) => unknown;

export const NOT_FINITE: ReadonlySet<unknown> = new Set(['NaN', 'Infinity', '-Infinity']);
export const UNKNOWN_KEY =
  'neither the schema nor the sample of first rows had this key. Declare it in schema, or raise sampleSize.';

const HEX = /^[\da-f]*$/i;
const DURATION =
  /^P(?=.)(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?(?:T(?=.)(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?)(\d+)(?:\.(\d{1,9}))?S)?)?$/;

/** The result makes a column of values, which it may change. A value that does not fit is a `ConversionError`. */
export function jsonBuilder(slot: Slot, options: ReviveOptions): (arena: Arena, values: unknown[]) => Column {
  const revive = reviverOf(slot.type, options);
  return (arena, values) => {
    let row = 0;
    try {
      for (; row < values.length; row++) if (!isAbsent(values[row])) values[row] = revive(values[row]);
    } catch (error) {
      if (error instanceof ConversionError) error.index = row;
      throw error;
    }
    return buildColumn(arena, values, slot, true);
  };
}

function reviverOf(type: DataType, options: ReviveOptions): Revive {
  switch (type.kind) {
    case 'float':
      return (value) => (typeof value === 'number' ? value : reviveFloat(value, type, options.isDeclared));
    case 'decimal':
      return (value) => (value instanceof Numeral ? value.plain : value);
    case 'binary':
      return (value) =>
        typeof value === 'string' && value.length % 2 === 0 && HEX.test(value) ? Buffer.from(value, 'hex') : value;
    case 'interval':
      return reviveInterval;
    case 'variant':
      return (value) => reviveVariant(value, 0);
    case 'list': {
      const revive = reviverOf(type.item.type, options);
      return (value) => (Array.isArray(value) ? value.map((item, index) => within(index, revive, item)) : value);
    }
    case 'map':
      return mapReviver(type, options);
    case 'struct':
      return structReviver(type, options);
    default:
      return (value) => (value instanceof Numeral ? reviveWhole(value, type) : value);
  }
}

function within(step: string | number, revive: Revive, value: unknown): unknown {
  try {
    return value === null ? null : revive(value);
  } catch (error) {
    throw error instanceof ConversionError ? error.within(step) : error;
  }
}

function refuse(numeral: string, type: DataType): never {
  const problem = `${excerpt(numeral)} does not fit ${typeName(type)} with all its digits.`;
  throw new ConversionError(0, `${problem} Declare a type that holds it in schema.`);
}

function reviveWhole(value: Numeral, type: DataType): bigint {
  const digits = /^(-?\d{1,40})(\.0*)?$/.exec(value.plain)?.[1];
  return digits === undefined ? refuse(value.text, type) : BigInt(digits);
}

function reviveFloat(value: unknown, type: DataType, mayRound: boolean): unknown {
  if (NOT_FINITE.has(value)) return Number(value);
  if (!(value instanceof Numeral || typeof value === 'bigint')) return value;
  const text = value instanceof Numeral ? value.text : String(value);
  return mayRound || keepsDigits(text, Number(text)) ? Number(text) : refuse(text, type);
}

function reviveInterval(value: unknown): unknown {
  const parts = typeof value === 'string' && DURATION.exec(value);
  if (!parts) return value;
  const [, years = 0, months = 0, days = 0, hours = 0, minutes = 0, sign = '', seconds = '0', fraction = ''] = parts;
  const clock = (60n * BigInt(hours) + BigInt(minutes)) * 60_000_000_000n;
  const nanoseconds = clock + BigInt(`${sign}${seconds}${fraction.padEnd(9, '0')}`);
  return { months: 12 * Number(years) + Number(months), days: Number(days), nanoseconds };
}

/** What lies too deep is left for the encoder to refuse. */
function reviveVariant(value: unknown, depth: number): unknown {
  if (value instanceof Numeral) return reviveFloat(value, { kind: 'variant' }, false);
  if (typeof value !== 'object' || value === null || depth > MAX_VARIANT_DEPTH) return value;
  const parts = value as Record<string, unknown>;
  for (const key of Object.keys(parts)) parts[key] = reviveVariant(parts[key], depth + 1);
  return parts;
}

function mapReviver({ key, value: slot }: TypeOf<'map'>, options: ReviveOptions): Revive {
  const [reviveKey, reviveValue] = [reviverOf(key, options), reviverOf(slot.type, options)];
  const isNumeric = key.kind === 'int' || key.kind === 'integer' || key.kind === 'float';
  const keyOf = (name: string): unknown => {
    if (key.kind === 'bool' && (name === 'true' || name === 'false')) return name === 'true';
    return reviveKey(isNumeric && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(name) ? new Numeral(name) : name);
  };
  return (value) =>
    isPlainObject(value)
      ? new Map(Object.entries(value).map(([name, item]) => [keyOf(name), within(name, reviveValue, item)]))
      : value;
}

function structReviver({ fields }: TypeOf<'struct'>, options: ReviveOptions): Revive {
  const revivers = new Map(fields.map(({ name, type }) => [name, reviverOf(type, options)]));
  return (value) => {
    if (!isPlainObject(value)) return value;
    const parts = value as Record<string, unknown>;
    for (const name in parts) {
      const revive = revivers.get(name);
      if (revive) parts[name] = within(name, revive, parts[name]);
      else if (options.isPart) delete parts[name];
      else throw new ConversionError(0, UNKNOWN_KEY).within(name);
    }
    return parts;
  };
}
