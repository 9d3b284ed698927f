// The columns whose values are strings or bytes in rows. A null row is left empty, for the caller to mark.
import { isUint8Array } from 'node:util/types';
import { selectBits } from '../../compute/column/bitmap.js';
import { type Column, makeColumn, withValidity } from '../../compute/column/column.js';
import { allocateOffsets } from '../../compute/column/strings.js';
import { checkColumnBytes } from '../../compute/column/take.js';
import { parseColumn } from '../../compute/text/parse.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type DataType, TICKS_PER_SECOND, type TypeOf, VARIANT } from '../../types/data-type.js';
import { ConversionError, notA } from './conversion-error.js';
import { isAbsent, type Values } from './parts.js';
import { encodeVariant } from './variant-encoder.js';

/** The types that can be written as text. */
export type ParsedType = TypeOf<'int' | 'integer' | 'decimal' | 'uuid' | 'time' | 'date' | 'timestamp'>;

const SURROGATE = /\p{Surrogate}/u;
const DAY = String.raw`(?:\d{4}|[+-]\d{6})-\d\d-\d\d`;

export function buildStrings(arena: Arena, values: Values, type: DataType): Column {
  const { length } = values;
  const offsets = allocateOffsets(arena, length);
  const ends = arena.heap.view(Uint32Array, offsets, length + 1);
  let end = 0;
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (typeof value === 'string') end += value.length;
    else if (!isAbsent(value)) throw notA(type, values, row);
    ends[row + 1] = end;
  }
  // Encoding costs most per call. `join` leaves out nulls.
  const text = values.join('');
  const size = checkColumnBytes(Buffer.byteLength(text));
  if (size !== end) measureUtf8(values as readonly (string | null | undefined)[], ends);
  const bytes = arena.allocate(size);
  arena.heap.bytes(bytes, size).write(text, size === end ? 'latin1' : 'utf8');
  return makeColumn(StorageType.Bytes, length, 0, bytes, offsets);
}

function measureUtf8(strings: readonly (string | null | undefined)[], ends: Uint32Array): void {
  for (let row = 0; row < strings.length; row++) {
    const string = strings[row] ?? '';
    const size = Buffer.byteLength(string);
    if (size !== string.length && SURROGATE.test(string)) {
      const problem = 'the text has half of a surrogate pair, which UTF-8 cannot hold. Mend it with toWellFormed().';
      throw new ConversionError(row, problem, 'INVALID_VALUE');
    }
    ends[row + 1] = ends[row]! + size;
  }
}

export function buildBytes(arena: Arena, values: Values, type: DataType): Column {
  const { length } = values;
  const offsets = allocateOffsets(arena, length);
  const ends = arena.heap.view(Uint32Array, offsets, length + 1);
  let end = 0;
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (isUint8Array(value)) end += value.length;
    else if (!isAbsent(value)) throw notA(type, values, row);
    ends[row + 1] = end;
  }
  const address = arena.allocate(checkColumnBytes(end));
  const bytes = arena.heap.bytes(address, end);
  for (let row = 0; row < length; row++) if (values[row]) bytes.set(values[row] as Uint8Array, ends[row]);
  return makeColumn(StorageType.Bytes, length, 0, address, offsets);
}

/** Null is encoded too, since a column that cannot be null may still hold a variant's null. */
export function buildVariants(arena: Arena, values: Values): Column {
  const encoded = values.map((value, row) => {
    try {
      return encodeVariant(value);
    } catch (error) {
      throw error instanceof SpillwayError ? new ConversionError(row, error.message, 'INVALID_VALUE') : error;
    }
  });
  return buildBytes(arena, encoded, VARIANT);
}

/** The text that stands for exactly one value. The parser takes more, and would round it. */
function patternOf(type: ParsedType): RegExp {
  const digits = 'unit' in type ? Math.log10(TICKS_PER_SECOND[type.unit]) : 'scale' in type ? type.scale : 0;
  const fraction = String.raw`(?:\.\d{0,${digits}}0*)?`;
  const clock = String.raw`\d\d:\d\d(?::\d\d${fraction})?`;
  switch (type.kind) {
    case 'int':
    case 'integer':
    case 'decimal':
      return new RegExp(String.raw`^[+-]?\d+${fraction}$`);
    case 'uuid':
      return /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
    case 'time':
      return new RegExp(`^${clock}$`);
    case 'date':
      return new RegExp(`^${DAY}(?:[T ]00:00:00${fraction}Z?)?$`);
    case 'timestamp':
      return new RegExp(String.raw`^${DAY}(?:[T ]${clock}(?:Z|[+-]\d\d(?::?\d\d)?)?)?$`);
  }
}

/** Reads values from `texts`, their text forms. A timestamp is in UTC unless it has an offset. */
export function buildFromText(
  arena: Arena,
  values: Values,
  validity: Address,
  type: ParsedType,
  texts = values,
): Column {
  const pattern = patternOf(type);
  for (let row = 0; row < texts.length; row++) {
    const text = texts[row];
    if (typeof text === 'string' ? !pattern.test(text) : !isAbsent(text)) throw notA(type, values, row);
  }
  const strings = withValidity(buildStrings(arena, texts, type), validity);
  const { column, failed } = parseColumn(arena, strings, type.kind === 'timestamp' ? { ...type, zone: 'UTC' } : type);
  if (failed !== 0) throw notA(type, values, arena.heap.u32(selectBits(arena, failed, column.length).rows));
  return column;
}
