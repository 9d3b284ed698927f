import { fromRows } from '../../../src/index.js';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

function plain(_key, value) {
  const original = this[_key];
  if (original instanceof Date) return `${original.epochNanoseconds ?? BigInt(original.getTime()) * 1_000_000n} ns`;
  if (original instanceof Uint8Array) return Buffer.from(original).toString('hex');
  if (typeof value === 'string' && UUID.test(value)) return value.replaceAll('-', '');
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  return value instanceof Map ? [...value] : value;
}

/** Rows as texts in a fixed order, since a table's rows have none. A UUID equals its bytes. */
export const canonical = (rows) => rows.map((row) => JSON.stringify(row, plain)).sort();

export const EVERY_TYPE = {
  id: 'int32',
  flag: 'bool',
  big: 'int64',
  single: 'float32',
  double: 'float64',
  price: 'decimal(9,2)',
  wide: 'decimal(38,10)',
  text: 'string',
  bytes: 'binary',
  day: 'date',
  at: 'timestamp',
  local: 'timestamp(us,local)',
  tags: 'list<string>',
  counts: 'map<string, int32>',
  user: { name: 'string', scores: 'list<struct<value: float64>>' },
};

/** Three rows of `EVERY_TYPE`: a usual one, one of extremes, and one of nulls. */
export function everyType() {
  const usual = {
    id: 1,
    flag: true,
    big: 5n,
    single: 1.5,
    double: 0.1,
    price: '19.99',
    wide: '1.0000000001',
    text: 'a/b=c %41 + é',
    bytes: Uint8Array.of(1, 2),
    day: new Date('2026-01-31'),
    at: new Date('2026-01-31T09:30:00.123Z'),
    local: new Date('2026-01-31T09:30:00Z'),
    tags: ['a', null],
    counts: new Map([['a', 1]]),
    user: { name: 'Ann', scores: [{ value: 1 }] },
  };
  const extreme = {
    id: -(2 ** 31),
    flag: false,
    big: 2n ** 63n - 1n,
    single: -Infinity,
    double: Number.NaN,
    price: '-0.01',
    wide: '-9999999999999999999999999999.9999999999',
    text: '😀'.repeat(100),
    bytes: new Uint8Array(70).fill(255),
    day: new Date('1969-12-31'),
    at: new Date('1969-12-31T23:59:59.999Z'),
    local: new Date('9999-12-31T23:59:59Z'),
    tags: [],
    counts: new Map(),
    // pyiceberg reads any null list of structs as an empty one, so there is none here.
    user: { name: null, scores: [] },
  };
  return fromRows([usual, extreme, { id: 3 }], { schema: EVERY_TYPE });
}
