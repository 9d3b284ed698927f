import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import {
  type DataType,
  isExact,
  isNestedOrVariant,
  type Schema,
  scaleOf,
  TICKS_PER_SECOND,
  type TypeOf,
} from '../../types/data-type.js';
import { selectBits } from '../column/bitmap.js';
import { type Column, makeColumn, offsetSpan } from '../column/column.js';
import { compactList, maskedFields } from '../column/nulls.js';
import { nullColumn } from '../column/operand.js';
import { allocateOffsets, encodeAscii } from '../column/strings.js';
import { checkColumnBytes, flatten, toStorage } from '../column/take.js';
import { shortestText } from './float-text.js';
import { fillTemplate, joinItems, quoteStrings } from './nested-text.js';
import { variantToJson } from './variant-json.js';

// The longest text that any bits can give, for it is written before its size is known.
const BOOL_LENGTH = 'false'.length;
const DATE_LENGTH = '-5877641-06-23'.length;
const TIME_LENGTH = '-2562047788015:12:55.808'.length;
const TIMESTAMP_LENGTH = '-292275055-05-16T16:47:04.192Z'.length;
const INTERVAL_LENGTH = 'P-178956969Y-11M-2147483648DT-2562046H-59M-59.999999999S'.length;
const SHORT_DOUBLE_LENGTH = '-0.00000123456789012345'.length;
const UUID_LENGTH = 36;

function exactLength(storage: StorageType, scale: number): number {
  const digits = storage === StorageType.I32 ? 10 : storage === StorageType.I64 ? 19 : 39;
  return '-.'.length + Math.max(digits, scale + 1);
}

type Formatter<Options extends unknown[]> = (
  text: Address,
  offsets: Address,
  values: Address,
  validity: Address,
  count: number,
  ...options: Options
) => void;

/**
 * The values as text; nulls stay null. Decimals show their whole scale, floats their shortest exact form, dates and
 * times ISO 8601 (in UTC, with `Z`, where there is a zone) and binary its hex. Intervals are ISO 8601 durations, and
 * nested values and variants JSON. Only text keeps a dictionary.
 */
export function formatColumn(arena: Arena, source: Column, type: DataType): Column {
  if (type.kind === 'string') return source;
  const { heap, kernels } = arena;
  const column = type.kind === 'interval' ? toStorage(arena, source, StorageType.I128) : flatten(arena, source);
  const { storage, length, validity } = column;

  const run = <Options extends unknown[]>(kernel: Formatter<Options>, bytes: number, ...options: Options): Column => {
    const text = arena.allocate(checkColumnBytes(bytes));
    const offsets = allocateOffsets(arena, length);
    kernel(text, offsets, column.values, validity, length, ...options);
    return makeColumn(StorageType.Bytes, length, validity, text, offsets);
  };

  switch (type.kind) {
    case 'null':
      return nullColumn(arena, { kind: 'string' }, length);
    case 'bool':
      return run(kernels.formatBools, length * BOOL_LENGTH);
    case 'int':
    case 'integer':
    case 'decimal':
      return run(kernels.formatExact, length * exactLength(storage, scaleOf(type)), storage, scaleOf(type));
    case 'float':
      return formatFloats(arena, column, type.bits, (value) => shortestText(value, type.bits));
    case 'date':
      return run(kernels.formatDates, length * DATE_LENGTH);
    case 'time':
      return run(kernels.formatTimes, length * TIME_LENGTH, TICKS_PER_SECOND[type.unit]);
    case 'timestamp':
      return run(kernels.formatTimestamps, length * TIMESTAMP_LENGTH, TICKS_PER_SECOND[type.unit], type.zone !== null);
    case 'uuid':
      return run(kernels.formatBytes, length * UUID_LENGTH, column.offsets, true);
    case 'binary':
      return run(kernels.formatBytes, 2 * offsetSpan(heap, column), column.offsets, false);
    case 'interval':
      return run(kernels.formatIntervals, length * INTERVAL_LENGTH);
    case 'variant':
      return variantToJson(arena, column);
    case 'list': {
      const lists = compactList(arena, column);
      return joinItems(arena, lists, formatJson(arena, lists.children[0]!, type.item.type), '[]');
    }
    case 'map':
      return formatMaps(arena, compactList(arena, column), type);
    case 'struct':
      return formatStructs(arena, column, type.fields);
  }
}

/** The values as they stand inside JSON. Whatever JSON has no form for is a string of its text. */
export function formatJson(arena: Arena, column: Column, type: DataType): Column {
  if (type.kind === 'float') {
    return formatFloats(arena, column, type.bits, (value) =>
      Number.isFinite(value) ? shortestText(value, type.bits) : `"${value}"`,
    );
  }
  const text = flatten(arena, formatColumn(arena, column, type));
  const isJson = type.kind === 'bool' || isExact(type) || isNestedOrVariant(type);
  return isJson ? text : quoteStrings(arena, text);
}

function formatMaps(arena: Arena, maps: Column, { key, value }: TypeOf<'map'>): Column {
  const entries = maps.children[0]!;
  const [keys, values] = entries.children as [Column, Column];
  const names = quoteStrings(arena, flatten(arena, formatColumn(arena, keys, key)));
  const members = fillTemplate(arena, entries, ['', ':', ''], [names, formatJson(arena, values, value.type)]);
  return joinItems(arena, maps, members, '{}');
}

/** Each struct as a JSON object, followed by `ending`. */
export function formatStructs(arena: Arena, structs: Column, fields: Schema, ending = ''): Column {
  const labels = fields.map(({ name }, index) => `${index === 0 ? '{' : ','}${JSON.stringify(name)}:`);
  const values = maskedFields(arena, structs).map((field, index) => formatJson(arena, field, fields[index]!.type));
  return fillTemplate(arena, structs, [...labels, (fields.length === 0 ? '{}' : '}') + ending], values);
}

function formatFloats(
  arena: Arena,
  { length, validity, values }: Column,
  bits: number,
  spell: (value: number) => string,
): Column {
  if (bits === 64) {
    const [text, offsets] = [arena.allocate(length * SHORT_DOUBLE_LENGTH), allocateOffsets(arena, length)];
    if (arena.kernels.formatShortDoubles(text, offsets, values, validity, length))
      return makeColumn(StorageType.Bytes, length, validity, text, offsets);
  }
  const floats = arena.heap.view(Float64Array, values, length);
  const strings = new Array<string>(length).fill('');
  const { rows, count } = selectBits(arena, validity, length);
  for (const row of arena.heap.view(Uint32Array, rows, count)) strings[row] = spell(floats[row]!);
  return encodeAscii(arena, strings, validity);
}
