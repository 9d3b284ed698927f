import { asc, desc, type WindowOptions } from '../../src/index.js';
import { isExact, scaleOf, TICKS_PER_SECOND } from '../../src/types/data-type.js';
import type { Random } from './random.js';
import type { ResultColumn } from './step.js';
import { decimalText } from './values.js';

interface OrderKey {
  readonly column: ResultColumn;
  readonly descending: boolean;
  readonly nulls: 'first' | 'last';
}

export interface Keys {
  readonly partitionBy: readonly ResultColumn[];
  readonly orderBy: readonly OrderKey[];
}

/** A window in both languages. */
export interface Window {
  readonly options: WindowOptions;
  readonly sql: string;
  /** Without a frame. */
  readonly peers: string;
  /** Without a frame, and with ties broken by the order of the input. */
  readonly strict: string;
  /** The keys that put a frame's rows in that order. */
  readonly order: string;
}

/** An offset as Spillway takes it, and in the key's stored units. */
type Offset = readonly [given: unknown, stored: bigint | number] | null;

export function randomKeys(random: Random, columns: readonly ResultColumn[]): Keys {
  const few = columns.filter(({ samples }) => new Set(samples).size <= 8);
  const partitionBy = random.subset(random.chance(0.85) ? few : columns, 0, random.pick([0, 1, 1, 2]));
  const count = random.pick([0, 1, 1, 1, 1, 2]);
  const orderBy = random.subset(columns, count, count).map((column) => ({
    column,
    descending: random.chance(0.4),
    nulls: random.pick(['first', 'last'] as const),
  }));
  return { partitionBy, orderBy };
}

/** A distance that some of the key's values are likely to be apart, so that bounds fall exactly on rows. */
function rangeOffset(random: Random, { type, samples = [] }: ResultColumn): Offset {
  const [from, to] = [random.pick([...samples, null]) ?? 0, random.pick([...samples, null]) ?? 0];
  if (type.kind === 'float') {
    const distance = Math.round(4 * (Number(to) - Number(from))) / 4;
    return Math.abs(distance) < 1e9 ? [distance, distance] : [0.5, 0.5];
  }
  const stored = random.chance(0.6) ? BigInt(to as bigint) - BigInt(from as bigint) : BigInt(random.between(-3, 3));
  if (type.kind === 'date') return [random.chance(0.5) ? { days: Number(stored) } : Number(stored), stored];
  if (type.kind !== 'timestamp') return [type.kind === 'decimal' ? decimalText(stored, type.scale) : stored, stored];
  const ticks = BigInt(TICKS_PER_SECOND[type.unit]);
  const nanoseconds = Number(((stored % ticks) * 1_000_000_000n) / ticks);
  return Number.isSafeInteger(Number(stored / ticks))
    ? [{ seconds: Number(stored / ticks), nanoseconds }, stored]
    : null;
}

/** Whether DuckDB can add offsets to the key's values, once they are 128-bit integers or doubles. */
function hasDistances({ type }: ResultColumn): boolean {
  if (type.kind === 'decimal') return type.precision < 38;
  return isExact(type) || ['float', 'date', 'timestamp'].includes(type.kind);
}

function boundSql(offset: Offset, unbounded: string): string {
  if (!offset) return `unbounded ${unbounded}`;
  const [, stored] = offset;
  if (Number(stored) === 0) return 'current row';
  return stored < 0 ? `${-stored} preceding` : `${stored} following`;
}

export function randomWindow(random: Random, { partitionBy, orderBy }: Keys): Window {
  const keySql = ({ descending, nulls }: OrderKey, sql: string) =>
    `${sql} ${descending ? 'desc' : 'asc'} nulls ${nulls}`;
  const partition = partitionBy.length > 0 ? `partition by ${partitionBy.map(({ name }) => name)}` : '';
  const clause = (keys: readonly string[]) => `${partition} ${keys.length > 0 ? `order by ${keys}` : ''}`;
  const keys = orderBy.map((key) => keySql(key, key.column.name));
  const strict = clause([...keys, 'place']);
  const options = {
    partitionBy: partitionBy.map(({ name }) => name),
    orderBy: orderBy.map(({ column, descending, nulls }) => (descending ? desc : asc)(column.name, { nulls })),
  };
  const window = { options, sql: clause(keys), peers: clause(keys), strict, order: `${[...keys, 'place']}` };

  function framed(unit: 'rows' | 'range', over: string, offset: () => Offset): Window {
    const bound = (): Offset => (random.chance(0.25) ? null : random.chance(0.25) ? [0, 0] : offset());
    let [start, end] = [bound(), bound()];
    if (start && end && start[1] > end[1]) [start, end] = [end, start];
    const sql = `${over} ${unit} between ${boundSql(start, 'preceding')} and ${boundSql(end, 'following')}`;
    return { ...window, options: { ...options, [unit]: [start?.[0] ?? null, end?.[0] ?? null] }, sql };
  }

  if (random.chance(0.2)) return window;
  const [key] = orderBy;
  if (key && orderBy.length === 1 && hasDistances(key.column) && random.chance(0.6)) {
    const { name, type } = key.column;
    const digits = scaleOf(type) > 0 ? `replace(${name}::varchar, '.', '')` : name;
    const stored = type.kind === 'float' ? `${name}::double` : `${digits}::hugeint`;
    return framed('range', clause([keySql(key, stored)]), () => rangeOffset(random, key.column));
  }
  if (random.chance(0.2)) return framed('range', window.sql, () => [0, 0]);
  return framed('rows', strict, () => {
    const rows = random.pick([-1, 1]) * random.pick([1, 1, 2, 3, 7, 20, 60, 1000]);
    return [rows, rows];
  });
}
