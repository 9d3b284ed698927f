// Text to values, with none of the rounding that a cast allows itself.
import { filledBits, selectBits } from '../../compute/column/bitmap.js';
import { bytesOf, type Column, makeColumn, storageOf } from '../../compute/column/column.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { take } from '../../compute/column/take.js';
import { keepsDigits } from '../../compute/text/float-text.js';
import { parseColumn } from '../../compute/text/parse.js';
import { DateOrder, StorageType, Trait } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type DataType, scaleOf, TICKS_PER_SECOND, type TypeOf } from '../../types/data-type.js';

/** How the writer of a file spelled numbers and dates, as far as that is known. */
export interface TextConventions {
  readonly decimal?: string | undefined;
  readonly thousands?: string | undefined;
  readonly dayFirst?: boolean | undefined;
}

/** How a column's text becomes its values. */
export interface TextReading extends TextConventions {
  readonly type: DataType;
  /** The `Trait`s that make a value a conversion error, besides those that its type cannot hold. */
  readonly forbidden: number;
  /** Whether the column is text only because its sample had no values. A number or a date does not fit it then. */
  readonly isUnsampled?: boolean;
}

/** Texts where they lie: each between two neighbouring u32 offsets into `data`. */
export interface TextSlices {
  readonly data: Address;
  readonly offsets: Address;
  /** How many bytes lie from one text's offsets to the next's. */
  readonly stride: number;
  /** How many bytes after its first offset a text starts. */
  readonly gap: number;
  readonly validity: Address;
  readonly length: number;
}

/** A column's values, or the first row found whose text is not one. */
export type ParsedColumn = { readonly column: Column; readonly failure?: undefined } | { readonly failure: number };

/** What kernels take for a character that no text has. */
export const NO_CHARACTER = -2;

/** `t`, `no` and `1` are booleans only by declaration. */
const SHORTEST_BOOL = 'true'.length;
const RESPELLING_GROWTH = 16;

export function codeOf(character: string | undefined): number {
  return character === undefined ? NO_CHARACTER : character.charCodeAt(0);
}

/** Whether `readValues` takes the type. */
export function hasTextForm({ kind }: DataType): boolean {
  return !['null', 'binary', 'interval', 'variant', 'list', 'map', 'struct'].includes(kind);
}

/** Reads strings that have no dictionary and start at offset 0. */
export function readValues(arena: Arena, text: Column, reading: TextReading): ParsedColumn {
  const { type, forbidden } = reading;
  const { values: data, offsets, validity, length } = text;
  const plain = readPlain(arena, { data, offsets, stride: 4, gap: 0, validity, length }, reading);
  if (plain) return { column: plain };
  switch (type.kind) {
    case 'int':
    case 'integer':
    case 'decimal':
    case 'float':
      return readNumbers(arena, text, reading);
    case 'date':
    case 'time':
    case 'timestamp':
      return readTimes(arena, text, reading, type);
    case 'bool': {
      const least = forbidden & Trait.Doubtful ? SHORTEST_BOOL : 0;
      const failure = arena.kernels.findShorter(text.offsets, text.validity, text.length, least);
      return failure < text.length ? { failure } : parse(arena, text, type);
    }
    case 'string': {
      const failure = reading.isUnsampled ? arena.kernels.findValueLike(data, offsets, validity, length) : length;
      return failure < length ? { failure } : { column: text };
    }
    default:
      return parse(arena, text, type);
  }
}

export function hasPlainForm(type: DataType): boolean {
  const isWide = 'bits' in type && type.bits === 64 && (type.kind === 'float' || type.signed);
  return isWide || ['integer', 'date', 'timestamp', 'bool'].includes(type.kind);
}

/** The values, if the type is a common one and all are in its plainest form, which has no trait worth forbidding. */
export function readPlain(arena: Arena, text: TextSlices, { type, decimal = '.' }: TextReading): Column | undefined {
  if (!hasPlainForm(type)) return undefined;
  const { kernels } = arena;
  const { data, offsets, stride, gap, validity, length } = text;
  const storage = storageOf(type);
  const values = arena.allocate(bytesOf(storage, length));
  const slices = [values, data, offsets, stride, gap, validity, length] as const;
  let isPlain: number;
  if (type.kind === 'float') isPlain = kernels.readPlainFloats(...slices, codeOf(decimal));
  else if (type.kind === 'date') isPlain = kernels.readPlainDates(...slices);
  else if (type.kind === 'bool') isPlain = kernels.readPlainBools(...slices);
  else if (type.kind !== 'timestamp') isPlain = kernels.readPlainIntegers(...slices);
  else isPlain = kernels.readPlainTimestamps(...slices, TICKS_PER_SECOND[type.unit], type.zone !== null);
  return isPlain ? makeColumn(storage, length, validity, values) : undefined;
}

function parse(arena: Arena, text: Column, type: DataType): ParsedColumn {
  const { column, failed } = parseColumn(arena, text, type);
  return failed === 0 ? { column } : { failure: arena.heap.u32(selectBits(arena, failed, text.length).rows) };
}

/** Room for each string of `text` and `growth` bytes more, and the arguments that `respell` kernels start with. */
function prepare(arena: Arena, text: Column, growth: number) {
  const { length, validity, values, offsets } = text;
  const room = arena.allocate(arena.heap.u32(offsets + 4 * length) + growth * length);
  const respelled = makeColumn(StorageType.Bytes, length, validity, room, arena.allocate(4 * (length + 1)));
  return { respelled, strings: [room, respelled.offsets, values, offsets, validity, length] as const };
}

function readNumbers(
  arena: Arena,
  text: Column,
  { type, forbidden, decimal = '.', thousands }: TextReading,
): ParsedColumn {
  const isFloat = type.kind === 'float';
  const { respelled, strings } = prepare(arena, text, 0);
  const long = filledBits(arena, text.length, false);
  const traits = forbidden | Trait.Malformed | (isFloat ? 0 : Trait.TooFine);
  const failure = arena.kernels.respellNumbers(
    ...strings,
    traits,
    codeOf(decimal),
    codeOf(thousands),
    scaleOf(type),
    long,
  );
  if (failure < text.length) return { failure };
  const outcome = parse(arena, respelled, type);
  // Whoever declares a float has agreed to its rounding.
  const mayRound = !isFloat || (forbidden & Trait.Doubtful) === 0;
  return mayRound || outcome.failure !== undefined ? outcome : unlessRounded(arena, respelled, outcome.column, long);
}

function unlessRounded(arena: Arena, numerals: Column, column: Column, long: Address): ParsedColumn {
  const selection = selectBits(arena, long, column.length);
  if (selection.count === 0) return { column };
  const rows = arena.heap.view(Uint32Array, selection.rows, selection.count);
  const floats = arena.heap.view(Float64Array, column.values, column.length);
  const index = decodeStrings(arena, take(arena, numerals, selection)).findIndex(
    (numeral, index) => !keepsDigits(numeral, floats[rows[index]!]!),
  );
  return index < 0 ? { column } : { failure: rows[index]! };
}

function readTimes(
  arena: Arena,
  text: Column,
  { forbidden, dayFirst }: TextReading,
  type: TypeOf<'date' | 'time' | 'timestamp'>,
): ParsedColumn {
  const { respelled, strings } = prepare(arena, text, RESPELLING_GROWTH);
  const isZoned = type.kind === 'timestamp' && type.zone !== null;
  const traits = forbidden | Trait.Malformed | Trait.TooFine | (isZoned || type.kind === 'date' ? 0 : Trait.Zone);
  const order = dayFirst === undefined ? DateOrder.Unknown : dayFirst ? DateOrder.DayFirst : DateOrder.MonthFirst;
  const scale = type.kind === 'date' ? -1 : Math.log10(TICKS_PER_SECOND[type.unit]);
  const failure = arena.kernels.respellTimes(...strings, traits, type.kind !== 'time', order, scale);
  return failure < text.length ? { failure } : parse(arena, respelled, type);
}
