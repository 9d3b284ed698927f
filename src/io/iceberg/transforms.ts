// Iceberg's partition transforms, and what a partition's value says of the column that it comes from.
import type { Ordered } from '../../plan/statistics/pruning.js';
import { isInstant } from '../../types/casts.js';
import { type DataType, INT32, isExact, isTemporal, TICKS_PER_SECOND } from '../../types/data-type.js';
import { daysSinceEpoch, SECONDS_PER_DAY } from '../../types/iso-text.js';
import { type FileBounds, pastPrefix } from '../lakehouse/bounds.js';

const PERIODS = ['year', 'month', 'day', 'hour'] as const;
type Period = (typeof PERIODS)[number];

export type PartitionTransform =
  { readonly kind: 'identity' | 'void' | Period } | { readonly kind: 'bucket' | 'truncate'; readonly width: number };

export const EPOCH_YEAR = 1970;
export const SECONDS_PER_HOUR = 3600;
const MOST_WIDTH = 2 ** 31 - 1;

/** Undefined for a transform that is not known. */
export function parseTransform(text: string): PartitionTransform | undefined {
  const name = text.toLowerCase();
  const kind = (['identity', 'void', ...PERIODS] as const).find((known) => known === name);
  if (kind) return { kind };
  const [, sized, digits] = /^(bucket|truncate)\[\s*(\d+)\s*\]$/.exec(name) ?? [];
  const width = Number(digits);
  return width > 0 && width <= MOST_WIDTH ? { kind: sized as 'bucket' | 'truncate', width } : undefined;
}

/** The type of a transform's values, or undefined if it does not apply to the type of its source. */
export function resultOf({ kind }: PartitionTransform, source: DataType): DataType | undefined {
  const isBytes = source.kind === 'string' || (source.kind === 'binary' && !source.annotation);
  const hasBuckets = isExact(source) || isTemporal(source) || isBytes || source.kind === 'uuid';
  if (kind === 'void') return source;
  if (kind === 'identity') return hasBuckets || source.kind === 'bool' || source.kind === 'float' ? source : undefined;
  if (kind === 'truncate') return isExact(source) || isBytes ? source : undefined;
  const applies = kind === 'bucket' ? hasBuckets : kind === 'hour' ? source.kind === 'timestamp' : isInstant(source);
  return applies ? INT32 : undefined;
}

/** The first stored value of a year, month, day or hour, which is counted from 1970. */
function startOf(period: Period, number: number, source: DataType): bigint {
  const ticksPerSecond = 'unit' in source ? BigInt(TICKS_PER_SECOND[source.unit]) : undefined;
  if (period === 'hour') return BigInt(number * SECONDS_PER_HOUR) * ticksPerSecond!;
  const months = period === 'year' ? 12 * number : number;
  const years = Math.floor(months / 12);
  const days = BigInt(period === 'day' ? number : daysSinceEpoch(EPOCH_YEAR + years, months - 12 * years + 1, 1)!);
  return ticksPerSecond ? days * SECONDS_PER_DAY * ticksPerSecond : days;
}

/** Above all that is truncated to a value, if anything is. */
function pastTruncated(value: Ordered, width: number, source: DataType): Ordered | undefined {
  if (typeof value !== 'object') return BigInt(value) + BigInt(width - 1);
  if (source.kind === 'string') return pastPrefix(value);
  const last = value.findLastIndex((byte) => byte < 0xff);
  return last < 0 ? undefined : Buffer.of(...value.subarray(0, last), value[last]! + 1);
}

/** The bounds of a column, given those of its transform. This is the inclusive projection, seen from the data's side. */
export function sourceBounds(
  transform: PartitionTransform,
  source: DataType,
  bounds: FileBounds,
): FileBounds | undefined {
  const { min, max } = bounds;
  if (transform.kind === 'void') return undefined;
  if (transform.kind === 'identity') return bounds;
  const unbounded = { ...bounds, min: undefined, max: undefined };
  if (min === undefined || max === undefined) return unbounded;
  if ('width' in transform) {
    const { kind, width } = transform;
    if (kind === 'bucket') return { ...unbounded, buckets: [width, Number(min), Number(max)] };
    return { ...bounds, max: pastTruncated(max, width, source) };
  }
  // Early Java writers rounded times before 1970 up, into the next period.
  const first = Number(min) - Number(Number(min) <= 0);
  return {
    ...bounds,
    min: startOf(transform.kind, first, source),
    max: startOf(transform.kind, Number(max) + 1, source) - 1n,
  };
}
