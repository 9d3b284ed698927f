import fc from 'fast-check';
import {
  BOOL,
  type DataType,
  decimal,
  INT32,
  INT64,
  rangeOf,
  STRING,
  scaleOf,
  TICKS_PER_SECOND,
} from '../../src/types/data-type.js';
import { parseType } from '../../src/types/type-names.js';
import { TYPE_NAMES } from '../support/typed-values.js';

/** A value without loss. Exact numbers, dates and times are their stored integers, UUIDs their bytes, and lists and structs arrays. */
export type Value = null | boolean | bigint | number | string | Uint8Array | readonly Value[];

export const TYPES: readonly DataType[] = [
  ...TYPE_NAMES,
  ...['decimal(9,0)', 'decimal(12,2)', 'decimal(18,4)', 'decimal(19,2)', 'decimal(38,6)', 'decimal(38,38)'],
].map(parseType);

const listOf = (type: DataType): DataType => ({ kind: 'list', item: { type, nullable: true } });
const structOf = (...types: DataType[]): DataType => ({
  kind: 'struct',
  fields: types.map((type, index) => ({ name: `f${index}`, type, nullable: true })),
});

/** Columns of these types are passed on, but not computed with. */
export const NESTED_TYPES: readonly DataType[] = [
  listOf(STRING),
  listOf(listOf(INT32)),
  structOf(BOOL, listOf(INT64), STRING),
  listOf(structOf(STRING, structOf(decimal(38, 6)))),
];

/** The text of a stored integer with `scale` digits after the point. */
export function decimalText(stored: bigint, scale: number): string {
  const digits = String(stored < 0n ? -stored : stored).padStart(scale + 1, '0');
  const point = digits.length - scale;
  return `${stored < 0n ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`;
}

/** The nearest float16, with ties to even. */
export function nearestHalf(value: number): number {
  if (!Number.isFinite(value)) return value;
  const step = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -14) - 10);
  const steps = Math.abs(value) / step;
  const magnitude = step * (steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps));
  return Math.sign(value) * (magnitude > 65_504 ? Infinity : magnitude);
}

const WORDS = [
  '',
  'a',
  'ab',
  'b',
  'north',
  '0',
  '1',
  '-7',
  ' 12 ',
  '2.5',
  '300',
  '1e3',
  'true',
  'é',
  '日本',
  '😀',
  '\uffff',
];
const PREFIXES = ['', '', 'a', 'eight by', 'sixteen bytes ..', 'long '.repeat(60)];
const FLOATS = [
  Number.NaN,
  Infinity,
  -Infinity,
  0,
  -0,
  0.5,
  2.5,
  2 ** 24,
  2 ** 31,
  2 ** 53,
  2 ** 63,
  -(2 ** 63),
  2 ** 64,
];

const tails = fc.string({ unit: fc.constantFrom('\0', '\x01', '\x02', 'a', '\x7f', 'é'), maxLength: 4 });
const awkwardText = fc.tuple(fc.constantFrom(...PREFIXES), tails).map((parts) => parts.join(''));
// Decoders drop a leading byte order mark, DuckDB's client among them.
const anyText = fc.string({ unit: 'binary' }).filter((text) => !text.startsWith('\ufeff'));

function integers(type: DataType, extreme: boolean): fc.Arbitrary<bigint> {
  const [min, max] = type.kind === 'time' ? [0n, BigInt(86_400 * TICKS_PER_SECOND[type.unit]) - 1n] : rangeOf(type);
  const clamp = (value: bigint) => (value < min ? min : value > max ? max : value);
  const unit = 10n ** BigInt(scaleOf(type));
  const modest = fc.oneof(
    fc.bigInt(-3n, 12n).map((whole) => whole * unit),
    fc.bigInt(-40n, 200n).map((quarters) => (quarters * unit) / 4n),
    fc.bigInt(-100n, 999n),
  );
  if (!extreme) return modest.map(clamp);
  const edges = fc
    .tuple(fc.constantFrom(7n, 8n, 15n, 24n, 31n, 32n, 53n, 62n, 63n, 64n, 96n), fc.bigInt(-1n, 1n), fc.boolean())
    .map(([bits, step, negative]) => (negative ? -1n : 1n) * ((1n << bits) + step));
  const anySize = fc.tuple(fc.bigInt(min, max), fc.nat(max.toString(2).length)).map(([a, b]) => a >> BigInt(b));
  return fc.oneof(modest, edges, anySize, fc.constantFrom(min, min + 1n, max - 1n, max)).map(clamp);
}

/** Values that are not null. Modest ones seldom overflow, and extreme ones reach for every edge of the type. */
export function valuesOf(type: DataType, extreme: boolean): fc.Arbitrary<Value> {
  switch (type.kind) {
    case 'null':
      return fc.constant(null);
    case 'bool':
      return fc.boolean();
    case 'float': {
      const modest = fc.integer({ min: -100, max: 900 }).map((count) => count / (count % 2 === 0 ? 8 : 10));
      const floats = extreme ? fc.oneof(modest, fc.constantFrom(...FLOATS), fc.float(), fc.double()) : modest;
      return floats.map(type.bits === 64 ? Number : type.bits === 32 ? Math.fround : nearestHalf);
    }
    case 'string':
      return extreme ? fc.oneof(fc.constantFrom(...WORDS), awkwardText, anyText) : fc.constantFrom(...WORDS);
    case 'binary':
      return fc.oneof(
        awkwardText.map((text) => new TextEncoder().encode(text)),
        fc.uint8Array({ maxLength: 3 }),
        fc.uint8Array({ minLength: 16, maxLength: 16 }),
      );
    case 'uuid':
      return fc.uint8Array({ minLength: 16, maxLength: 16, max: extreme ? 255 : 1 });
    case 'list':
      return fc.array(fc.option(valuesOf(type.item.type, extreme)), { maxLength: 3 });
    case 'struct':
      return fc.tuple(...type.fields.map((field) => fc.option(valuesOf(field.type, extreme))));
    default:
      return integers(type, extreme);
  }
}

/** Text that differs for different values of one type. */
export function show(value: Value, signedZero = true): string {
  if (Array.isArray(value)) return `[${value.map((part) => show(part, signedZero))}]`;
  if (value instanceof Uint8Array) return `0x${Buffer.from(value).toString('hex')}`;
  if (typeof value === 'string') return JSON.stringify(value);
  return signedZero && Object.is(value, -0) ? '-0' : String(value);
}
