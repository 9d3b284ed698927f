import { type DataType, decimal, isExact, sameType, scaleOf, typeName } from '../../src/types/data-type.js';
import { sqlType } from './duckdb.js';
import { isInstant, nanosecondsPerTick } from './literals.js';
import { modelled, storedOf } from './model.js';
import { failsIfNull, type Term } from './term.js';
import { decimalText, nearestHalf, show } from './values.js';

export function isNumber(type: DataType): boolean {
  return isExact(type) || type.kind === 'float';
}

/** Casts that DuckDB can vouch for. It writes floats, times and bytes differently, and those texts have their own tests. */
export function isComparableCast(from: DataType, to: DataType): boolean {
  const both = (test: (type: DataType) => boolean) => test(from) && test(to);
  if (to.kind === 'null') return false;
  if (from.kind === 'null' || (to.kind === 'time' && ['time', 'timestamp'].includes(from.kind))) return true;
  if (from.kind === 'string' && (isExact(to) || ['bool', 'float64'].includes(typeName(to)))) return true;
  if (to.kind === 'string' && (isExact(from) || from.kind === 'bool')) return true;
  return (
    both((type) => isNumber(type) || type.kind === 'bool') ||
    both(isInstant) ||
    both(({ kind }) => ['string', 'binary', 'uuid'].includes(kind))
  );
}

/** An exact number, or null if the type cannot hold it. */
export function narrowed(sql: string, type: DataType): string {
  const value = `try_cast(${sql} as ${sqlType(type)})`;
  if (type.kind !== 'integer') return value;
  return `(case when ${value} between -${Number.MAX_SAFE_INTEGER} and ${Number.MAX_SAFE_INTEGER} then ${value} end)`;
}

function toFloat(sql: string, from: DataType, to: DataType & { kind: 'float' }): string {
  // DuckDB rounds wide numbers more than once, but text only once.
  const float = `try_cast(${sql}${isExact(from) ? '::varchar' : ''} as ${to.bits === 32 ? 'float' : 'double'})`;
  if (to.bits > 16) return float;
  const toHalf = (text: string) => {
    if (/inf|nan/.test(text)) return text;
    const half = nearestHalf(Number(text));
    return Number.isFinite(half) ? show(half) : null;
  };
  return `${modelled(toHalf, float)}::double::float`;
}

function toTicks(sql: string, from: DataType, to: DataType): string {
  const [before, after] = [nanosecondsPerTick(from), nanosecondsPerTick(to)];
  const below = (value: bigint, step: bigint) => ((value % step) + step) % step;
  const convert = (text: string) => {
    const instant = BigInt(text) * before;
    const nanoseconds = to.kind === 'time' ? below(instant, 86_400_000_000_000n) : instant;
    return String((nanoseconds - below(nanoseconds, after)) / after);
  };
  return `try_cast(${modelled(convert, sql)} as ${sqlType(to)})`;
}

/** The value as another type, or null if it has none there. */
function castSql(sql: string, from: DataType, to: DataType): string {
  if (from.kind === 'null') return `null::${sqlType(to)}`;
  if (to.kind === 'float') return toFloat(sql, from, to);
  if (isInstant(to) || to.kind === 'time') return toTicks(sql, from, to);
  // DuckDB does not check that a decimal has room for true.
  if (isExact(to) && from.kind === 'bool') return narrowed(`${sql}::integer`, to);
  if (isExact(to)) return narrowed(from.kind === 'float' ? `${sql}::double` : sql, to);
  if (to.kind === 'binary') return from.kind === 'string' ? `encode(${sql})` : sql;
  if (to.kind === 'uuid') {
    return from.kind === 'string'
      ? `try_cast(${sql} as uuid)::blob`
      : `(case when octet_length(${sql}) = 16 then ${sql} end)`;
  }
  if (from.kind === 'binary') return `try(decode(${sql}))`;
  if (from.kind === 'uuid') return `${sql}::uuid::varchar`;
  // DuckDB leaves out the zero before the point when the type has no digits there.
  if (from.kind === 'decimal' && to.kind === 'string')
    return modelled((text) => decimalText(storedOf(text), from.scale), sql);
  return `try_cast(${sql} as ${sqlType(to)})`;
}

export function cast(term: Term, type: DataType, lenient: boolean): Term {
  const expression = term.expression[lenient ? 'tryCast' : 'cast'](typeName(type));
  if (sameType(term.type, type)) return { ...term, expression };
  const sql = castSql(term.sql, term.type, type);
  const code = ['string', 'binary'].includes(term.type.kind) ? 'INVALID_VALUE' : 'OVERFLOW';
  return {
    expression,
    sql,
    type,
    failures: [...term.failures, ...(lenient ? [] : [failsIfNull(code, sql, term.sql)])],
  };
}

/** The SQL side of a conversion that the binder adds. Decimals get enough digits, so only all 38 can be too few. */
export function converted(term: Term, type: DataType): Term {
  return cast(term, type.kind === 'decimal' ? widest(type) : type, false);
}

export function widest(type: DataType): DataType {
  return decimal(38, scaleOf(type));
}

/** Every value but bytes is read back from its own text. */
export function throughText(term: Term): Term {
  return { ...term, expression: term.expression.cast('string').cast(typeName(term.type)) };
}
