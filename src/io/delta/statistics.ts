// The bounds in a data file's statistics. Writers round and cut them, so each is moved outward as far as that can reach.
import type { Ordered } from '../../plan/statistics/pruning.js';
import { resolutionOf } from '../../types/casts.js';
import { type DataType, isExact, scaleOf } from '../../types/data-type.js';
import { floor } from '../../types/fractions.js';
import { parseInstant } from '../../types/iso-text.js';
import { type FileBounds, pastPrefix } from '../lakehouse/bounds.js';
import { memberOf } from '../lakehouse/shapes.js';

/** How far a number may be from its text. A double's may be that of a float, if the column has been widened. */
const RELATIVE_ERROR = { double: 1e-15, float: 1e-6 };
/** delta-rs clamps the bounds of whole decimals to those of an int64. */
const CLAMPED = 2 ** 63;
/** Timestamps are cut to milliseconds. */
const CUT_TICKS = 999n;
/** Before 1972 some zones had offsets with seconds, which Spark leaves out. */
const OLD_OFFSETS = { before: BigInt(Date.UTC(1973, 0)) * 1000n, ticks: 60_000_000n };
/** Where text was cut within a character, or has been marked as cut. */
const CUT_TEXT = /[\p{Surrogate}\ufffd].*/su;

/** A file's statistics, or undefined if it has none that can be parsed. */
export function parseStatistics(text: unknown): unknown {
  try {
    return typeof text === 'string' ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

export function rowsIn(statistics: unknown): number | undefined {
  const rows = memberOf(statistics, 'numRecords');
  return typeof rows === 'number' && Number.isSafeInteger(rows) && rows >= 0 ? rows : undefined;
}

/** The bounds of the field that `storedPath` leads to. */
export function boundsIn(statistics: unknown, storedPath: readonly string[], type: DataType): FileBounds {
  const [min, max, nulls] = ['minValues', 'maxValues', 'nullCount'].map((part) =>
    storedPath.reduce(memberOf, memberOf(statistics, part)),
  );
  return {
    min: boundOf(min, type, -1),
    max: boundOf(max, type, 1),
    mayBeNull: nulls !== 0,
    mayHaveValue: nulls === undefined || nulls !== rowsIn(statistics) || (min ?? max ?? null) !== null,
    mayBeNaN: type.kind === 'float',
  };
}

function boundOf(value: unknown, type: DataType, side: -1 | 1): Ordered | undefined {
  if (typeof value === 'boolean') return type.kind === 'bool' ? BigInt(value) : undefined;
  if (typeof value === 'number') return numberBound(value, type, side);
  if (typeof value !== 'string') return undefined;
  if (type.kind === 'string') {
    const prefix = Buffer.from(value.replace(CUT_TEXT, ''));
    return side < 0 ? prefix : pastPrefix(prefix);
  }
  const seconds = type.kind === 'date' || type.kind === 'timestamp' ? parseInstant(value) : undefined;
  if (!seconds) return undefined;
  const { numerator, denominator } = resolutionOf(type);
  const ticks = floor({ numerator: seconds.numerator * numerator, denominator: seconds.denominator * denominator });
  if (type.kind === 'date') return ticks;
  const mayLackSeconds = ticks < OLD_OFFSETS.before && /[+-]\d\d:\d\d$/.test(value);
  // Cutting a time before 1970 may move it forward.
  return ticks + BigInt(side) * (mayLackSeconds ? OLD_OFFSETS.ticks : side > 0 || ticks <= 0n ? CUT_TICKS : 0n);
}

function numberBound(value: number, type: DataType, side: -1 | 1): Ordered | undefined {
  const outward = (number: number, error: number): number => number + side * Math.abs(number) * error;
  if (!Number.isFinite(value)) return undefined;
  if (type.kind === 'decimal' && Math.abs(value) === CLAMPED) return undefined;
  if (type.kind === 'float') return outward(value, RELATIVE_ERROR.float) + side * (value && 2 ** -149);
  if (type.kind === 'int' && Number.isSafeInteger(value)) return BigInt(value);
  const scaled = isExact(type) ? outward(value * 10 ** scaleOf(type), RELATIVE_ERROR.double) : Number.NaN;
  return Number.isFinite(scaled) ? BigInt(side < 0 ? Math.floor(scaled) : Math.ceil(scaled)) : undefined;
}
