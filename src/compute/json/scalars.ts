// From tokens to columns that are not nested. Each common type has a kernel for the form that programs write. For a
// declared type, any other value goes as text through the kernels of `cast`, but is refused if it would lose digits.
import { BitOp, DateOrder, JsonDigits, JsonKind, StorageType, Trait } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import {
  type DataType,
  FLOAT64,
  isExact,
  isTemporal,
  scaleOf,
  TICKS_PER_SECOND,
  type TypeOf,
} from '../../types/data-type.js';
import { cast } from '../cast/cast.js';
import { both, combineBits, except, filledBits, selectBits } from '../column/bitmap.js';
import { bitmapBytes, bytesOf, type Column, makeColumn, storageOf } from '../column/column.js';
import { type Checked, nullColumn } from '../column/operand.js';
import { allocateOffsets } from '../column/strings.js';
import { fit } from '../elementwise/arithmetic.js';
import { keepsDigits } from '../text/float-text.js';
import { parseColumn } from '../text/parse.js';
import { earlier, firstOf, HALF_A_PAIR, type JsonColumn, type JsonMisfit, misfitAt, notOfType } from './misfit.js';
import type { JsonTarget } from './target.js';
import {
  ANY_VALUE,
  type JsonKinds,
  type JsonTokens,
  kindsOf,
  MOMENT_BYTES,
  STRINGS,
  TOKEN_BYTES,
  textOf,
  tokenAt,
} from './tokens.js';

/** Tokens on their way to a target. Those that `validity` marks are of kinds that it takes. */
export interface JsonValues extends JsonTokens {
  readonly target: JsonTarget;
  readonly validity: Address;
  readonly seen: JsonKinds;
}

/** JSON has no such numbers, so the writers put them in quotes. */
const NOT_FINITE = /^(NaN|-?Infinity)$/;
const BOOLS = kindsOf(JsonKind.Bool);
const NUMBERS = kindsOf(JsonKind.Number);
/** What `respellTimes` may add to a value. */
const RESPELLING_GROWTH = 16;
const POINT = '.'.charCodeAt(0);
const NO_SEPARATOR = -2;

/** The kinds of value that may fit a target. */
export function kindsFor({ type, isDeclared }: JsonTarget): JsonKinds {
  switch (type.kind) {
    case 'null':
      return 0;
    case 'bool':
      return isDeclared ? BOOLS | NUMBERS | STRINGS : BOOLS;
    case 'int':
    case 'integer':
    case 'decimal':
      return isDeclared ? BOOLS | NUMBERS | STRINGS : NUMBERS;
    case 'float':
      return isDeclared ? BOOLS | NUMBERS | STRINGS : NUMBERS | STRINGS;
    case 'string':
      return isDeclared ? ANY_VALUE : STRINGS;
    case 'variant':
      return ANY_VALUE;
    case 'list':
      return kindsOf(JsonKind.Array);
    case 'map':
    case 'struct':
      return kindsOf(JsonKind.Object);
    default:
      return STRINGS;
  }
}

/** Reads plain text, without a dictionary, as if each value were a JSON string. */
export function readAsStrings(arena: Arena, text: Column, target: JsonTarget): JsonColumn {
  const { length, validity } = text;
  const address = arena.allocate(TOKEN_BYTES * length);
  arena.kernels.tokenizeStrings(address, text.values, text.offsets, length);
  const values = { address, length, validity, target, seen: STRINGS };
  if (kindsFor(target) & STRINGS) return readScalars(arena, values);
  const { rows, count } = selectBits(arena, validity, length);
  const misfit = count > 0 ? failureAt(arena, values, arena.heap.u32(rows)) : undefined;
  return { column: nullColumn(arena, target.type, length), misfit };
}

export function readScalars(arena: Arena, values: JsonValues): JsonColumn {
  const { type } = values.target;
  switch (type.kind) {
    case 'null':
      return { column: nullColumn(arena, type, values.length) };
    case 'bool':
      return readBools(arena, values);
    case 'int':
    case 'integer':
    case 'decimal':
      return readExact(arena, values);
    case 'float':
      return readFloats(arena, values);
    case 'date':
    case 'timestamp':
      return readMoments(arena, values);
    case 'string':
      return readText(arena, values);
    case 'binary':
    case 'interval':
      return readSpelled(arena, values);
    default:
      return castText(arena, values, type);
  }
}

/** Binary from hex, or intervals from the durations of ISO 8601, as the writers spell them. */
function readSpelled(arena: Arena, values: JsonValues): JsonColumn {
  const { column: text, misfit } = readText(arena, values);
  const { length, validity, offsets } = text;
  const isBinary = values.target.type.kind === 'binary';
  const column = isBinary ? text : emptyColumn(arena, values, StorageType.I128);
  const failed = filledBits(arena, length, false);
  const hasFailed = isBinary
    ? arena.kernels.decodeHexStrings(failed, text.values, offsets, length)
    : arena.kernels.parseDurations(failed, column.values, text.values, offsets, validity, length);
  const how = isBinary ? ', which is written in hex' : '';
  return { column, misfit: earlier(misfit, failureAmong(arena, values, hasFailed ? failed : 0, how)) };
}

function emptyColumn(arena: Arena, { length, validity }: JsonValues, storage: StorageType): Column {
  return makeColumn(storage, length, validity, arena.allocate(bytesOf(storage, length)));
}

/** Kernels give the first row that fails, or else the count. */
function failureAt(arena: Arena, values: JsonValues, row: number, how?: string): JsonMisfit | undefined {
  return row < values.length ? notOfType(arena.heap, values, row, values.target, how) : undefined;
}

function failureAmong(arena: Arena, values: JsonValues, failed: Address, how?: string): JsonMisfit | undefined {
  return firstOf(arena, failed, values.length, (row) => notOfType(arena.heap, values, row, values.target, how));
}

function checked(arena: Arena, values: JsonValues, { column, failed }: Checked): JsonColumn {
  return { column, misfit: failureAmong(arena, values, failed && both(arena, failed, values.validity, column.length)) };
}

function readText(arena: Arena, { address, length, validity }: JsonValues, digits = JsonDigits.None): JsonColumn {
  const [offsets, failed] = [allocateOffsets(arena, length), filledBits(arena, length, false)];
  const text = arena.allocate(arena.kernels.sumJsonLengths(offsets, address, validity, length));
  const hasFailed = arena.kernels.copyJsonTexts(failed, text, offsets, address, validity, length, digits);
  return {
    column: makeColumn(StorageType.Bytes, length, validity, text, offsets),
    misfit: firstOf(arena, hasFailed ? failed : 0, length, (row) => misfitAt(row, HALF_A_PAIR, 'INVALID_VALUE')),
  };
}

function castText(arena: Arena, values: JsonValues, type: DataType): JsonColumn {
  const { column: text } = readText(arena, values, type.kind === 'bool' ? JsonDigits.Numbers : JsonDigits.Bools);
  // An offset counts even where the type has no zone: the value is then the time in UTC.
  const parsed = parseColumn(arena, text, type.kind === 'timestamp' ? { ...type, zone: 'UTC' } : type);
  const { column, misfit } = checked(arena, values, parsed);
  if (!isExact(type) && !isTemporal(type)) return { column, misfit };
  const findRounded = roundingFinder(arena, text, type);
  const rounded = failureAt(arena, values, findRounded(0, text.validity));
  return {
    column,
    misfit: earlier(misfit, rounded && { ...rounded, marks: [() => markAll(arena, text, findRounded)] }),
  };
}

/** Finds the first row from `start` on that fails, or else the count. `validity` has the bits from `start` on. */
type Finder = (start: number, validity: Address) => number;

/** Finds rows with digits that the type would drop, or with a date that need not start with its year. */
function roundingFinder(
  arena: Arena,
  text: Column,
  type: TypeOf<'int' | 'integer' | 'decimal' | 'date' | 'time' | 'timestamp'>,
): Finder {
  const { heap, kernels } = arena;
  const { length, values, offsets } = text;
  const room = arena.allocate(heap.u32(offsets + 4 * length) + RESPELLING_GROWTH * length);
  const [ends, long] = [allocateOffsets(arena, length), filledBits(arena, length, false)];
  const forbidden = Trait.TooFine | Trait.Malformed;
  return (start, validity) => {
    const strings = [room, ends, values, offsets + 4 * start, validity, length - start, forbidden] as const;
    if (isExact(type)) return start + kernels.respellNumbers(...strings, POINT, NO_SEPARATOR, scaleOf(type), long);
    const scale = type.kind === 'date' ? -1 : Math.log10(TICKS_PER_SECOND[type.unit]);
    return start + kernels.respellTimes(...strings, type.kind !== 'time', DateOrder.Unknown, scale);
  };
}

/** A bit for each row that fails. A search goes on from the byte of the bitmap in which the last one stopped. */
function markAll(arena: Arena, { length, validity }: Column, find: Finder): Address {
  const passed = combineBits(arena, BitOp.And, validity, 0, length);
  const bytes = arena.heap.bytes(passed, bitmapBytes(length));
  for (let row = find(0, passed); row < length; row = find(row & ~7, passed + (row >> 3)))
    bytes[row >> 3]! &= ~(1 << (row & 7));
  return except(arena, validity, passed, length);
}

function readBools(arena: Arena, values: JsonValues): JsonColumn {
  if (values.target.isDeclared && values.seen & (NUMBERS | STRINGS)) return castText(arena, values, values.target.type);
  const column = emptyColumn(arena, values, StorageType.Bit);
  arena.kernels.readJsonBools(column.values, values.address, values.length);
  return { column };
}

function readExact(arena: Arena, values: JsonValues): JsonColumn {
  const { address, length, validity, target } = values;
  const column = emptyColumn(arena, values, StorageType.I64);
  if (!arena.kernels.readJsonIntegers(column.values, address, validity, length, scaleOf(target.type)))
    return castText(arena, values, target.type);
  return checked(arena, values, fit(arena, { column, failed: 0 }, target.type));
}

function readFloats(arena: Arena, values: JsonValues): JsonColumn {
  const doubles = readDoubles(arena, values);
  // Whoever declares a small float asks for rounding, but not for overflow.
  const { column, misfit } = checked(arena, values, cast(arena, doubles.column, FLOAT64, values.target.type));
  return { column, misfit: earlier(doubles.misfit, misfit) };
}

function readDoubles(arena: Arena, values: JsonValues): JsonColumn {
  const { heap, kernels } = arena;
  const { address, length, validity, target } = values;
  const column = emptyColumn(arena, values, StorageType.F64);
  const deferred = filledBits(arena, length, false);
  if (kernels.readJsonFloats(column.values, deferred, address, validity, length, target.isDeclared) === 0)
    return { column };
  const { rows, count } = selectBits(arena, deferred, length);
  for (const row of heap.view(Uint32Array, rows, count)) {
    const token = tokenAt(heap, values, row);
    const text = textOf(heap, token);
    if (token.kind !== JsonKind.Number && !NOT_FINITE.test(text))
      return target.isDeclared ? castText(arena, values, FLOAT64) : { column, misfit: failureAt(arena, values, row) };
    if (token.kind === JsonKind.Number && !target.isDeclared && !keepsDigits(text, Number(text)))
      return { column, misfit: failureAt(arena, values, row, ' with all its digits') };
    heap.setF64(column.values + 8 * row, Number(text));
  }
  return { column };
}

function readMoments(arena: Arena, values: JsonValues): JsonColumn {
  const { address, length, validity, target } = values;
  const { type, isDeclared } = target;
  const column = emptyColumn(arena, values, storageOf(type));
  const ticks = type.kind === 'timestamp' ? TICKS_PER_SECOND[type.unit] : 0;
  const scratch = arena.allocate(MOMENT_BYTES);
  const failure = arena.kernels.readJsonMoments(column.values, address, validity, length, ticks, scratch);
  if (failure < length && isDeclared) return castText(arena, values, type);
  return { column, misfit: failureAt(arena, values, failure) };
}
