import { lit, PreciseDate } from '../../src/index.js';
import {
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  isExact,
  TICKS_PER_SECOND,
  typeName,
} from '../../src/types/data-type.js';
import { sqlValue } from './duckdb.js';
import type { Random } from './random.js';
import { NULL_LITERAL, type Term, type Untyped } from './term.js';
import { decimalText, type Value, valuesOf } from './values.js';

const NANOSECONDS_PER_DAY = 86_400_000_000_000n;
/** How far a `Date` reaches to either side of the epoch. */
const DATE_LIMIT = 100_000_000n * NANOSECONDS_PER_DAY;
/** Numbers that lie between the values of some types, or outside their range. */
const NUMBERS = ['0', '1', '-1', '2', '7', '100', '256', '-129', '3000000000', '0.5', '2.5', '-0.001', '0.1', '127.5'];
const FINEST: DataType = { kind: 'timestamp', unit: 'ns', zone: 'UTC' };

export function nanosecondsPerTick(type: DataType): bigint {
  return 'unit' in type ? BigInt(1e9 / TICKS_PER_SECOND[type.unit]) : NANOSECONDS_PER_DAY;
}

export function isInstant({ kind }: DataType): boolean {
  return kind === 'date' || kind === 'timestamp';
}

/** The value as a caller would write it. */
function plain(value: Value, type: DataType): Value | Date {
  if (value instanceof Uint8Array && type.kind === 'uuid') {
    return Buffer.from(value)
      .toString('hex')
      .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
  if (typeof value !== 'bigint') return value;
  if (type.kind === 'decimal') return decimalText(value, type.scale);
  if (isExact(type)) return type.kind === 'int' && type.bits === 64 ? value : Number(value);
  const instant = new PreciseDate(value * nanosecondsPerTick(type));
  return type.kind === 'time' ? instant.toJSON().slice('1970-01-01T'.length, -1) : instant;
}

function bare(value: Value, type: DataType, written = plain(value, type)): Term {
  return { expression: lit(written) as Untyped, sql: sqlValue(value, type), type, failures: [], bare: true };
}

function randomValue(random: Random, type: DataType, samples: readonly Value[] = []): Value {
  const sample = samples.length > 0 && random.chance(0.75) ? random.pick(samples) : null;
  const value = sample ?? random.draw(valuesOf(type, random.chance(0.3)));
  if (!isInstant(type)) return value;
  const nanoseconds = (value as bigint) * nanosecondsPerTick(type);
  return nanoseconds > DATE_LIMIT || nanoseconds < -DATE_LIMIT ? 0n : value;
}

/** A constant of exactly this type. */
export function randomConstant(random: Random, type: DataType): Term {
  const { expression, sql } = bare(random.chance(0.1) ? null : randomValue(random, type), type);
  return { expression: expression.cast(typeName(type)), sql, type, failures: [] };
}

export function nullBeside({ type }: Term): Term {
  return { ...bare(null, type), expression: NULL_LITERAL };
}

/** A decimal literal has only the digits that it needs. */
function bareDecimal(stored: bigint, scale: number): Term {
  if (scale > 0 && stored % 10n === 0n) return bareDecimal(stored / 10n, scale - 1);
  return bare(stored, decimal(38, scale));
}

/** A literal that may stand beside the term: mostly a value of its type, and otherwise one that its type may not hold. */
export function randomLiteral(random: Random, { type, samples }: Term): Term {
  const foreign = random.chance(0.3);
  if (foreign && type.kind === 'float') return bare(Number(random.pick(NUMBERS)), FLOAT64);
  if (foreign && isExact(type)) {
    const text = random.pick(NUMBERS);
    const scale = text.split('.')[1]?.length ?? 0;
    return bare(BigInt(text.replace('.', '')), scale === 0 ? INT64 : decimal(38, scale), Number(text));
  }
  if (foreign && isInstant(type)) return bare(BigInt(random.between(-3, 12)) * nanosecondsPerTick(type) + 1n, FINEST);
  const value = randomValue(random, type, samples);
  return type.kind === 'decimal' ? bareDecimal(value as bigint, type.scale) : bare(value, type);
}
