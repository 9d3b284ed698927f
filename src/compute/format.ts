import { Lane } from '../kernels/codes.js';
import type { Arena } from '../memory/arena.js';
import type { Address } from '../memory/heap.js';
import { type DataType, scaleOf, TICKS_PER_SECOND, type TypeOf } from '../plan/types.js';
import { selectBits } from './bitmap.js';
import { type Column, makeColumn } from './column.js';
import { nullColumn } from './expression/operand.js';
import { shortestText } from './float-text.js';
import { encodeAscii } from './strings.js';
import { checkColumnBytes, flatten } from './take.js';

// The longest text that any bits can give, for it is written before its size is known.
const BOOL_LENGTH = 'false'.length;
const DATE_LENGTH = '-5877641-06-23'.length;
const TIME_LENGTH = '-2562047788015:12:55.808'.length;
const TIMESTAMP_LENGTH = '-292275055-05-16T16:47:04.192Z'.length;
const UUID_LENGTH = 36;

function exactLength(lane: Lane, scale: number): number {
  const digits = lane === Lane.I32 ? 10 : lane === Lane.I64 ? 19 : 39;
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
 * times ISO 8601 (in UTC, with `Z`, where there is a zone) and binary its hex. Only text keeps a dictionary.
 */
export function formatColumn(arena: Arena, source: Column, type: DataType): Column {
  if (type.kind === 'string') return source;
  const { heap, kernels } = arena;
  const column = flatten(arena, source);
  const { lane, length, validity } = column;

  const run = <Options extends unknown[]>(kernel: Formatter<Options>, bytes: number, ...options: Options): Column => {
    const text = arena.allocate(checkColumnBytes(bytes));
    const offsets = arena.allocate(4 * (length + 1));
    heap.setU32(offsets, 0);
    kernel(text, offsets, column.values, validity, length, ...options);
    return makeColumn(Lane.Bytes, length, validity, text, offsets);
  };

  switch (type.kind) {
    case 'null':
      return nullColumn(arena, { kind: 'string' }, length);
    case 'bool':
      return run(kernels.formatBools, length * BOOL_LENGTH);
    case 'int':
    case 'integer':
    case 'decimal':
      return run(kernels.formatExact, length * exactLength(lane, scaleOf(type)), lane, scaleOf(type));
    case 'float':
      return formatFloats(arena, column, type);
    case 'date':
      return run(kernels.formatDates, length * DATE_LENGTH);
    case 'time':
      return run(kernels.formatTimes, length * TIME_LENGTH, TICKS_PER_SECOND[type.unit]);
    case 'timestamp':
      return run(kernels.formatTimestamps, length * TIMESTAMP_LENGTH, TICKS_PER_SECOND[type.unit], type.zone !== null);
    case 'uuid':
      return run(kernels.formatBytes, length * UUID_LENGTH, column.offsets, true);
    case 'binary': {
      const bytes = heap.u32(column.offsets + 4 * length) - heap.u32(column.offsets);
      return run(kernels.formatBytes, 2 * bytes, column.offsets, false);
    }
  }
}

function formatFloats(arena: Arena, { length, validity, values }: Column, { bits }: TypeOf<'float'>): Column {
  const floats = arena.heap.view(Float64Array, values, length);
  const strings = new Array<string>(length).fill('');
  const { rows, count } = selectBits(arena, validity, length);
  for (const row of arena.heap.view(Uint32Array, rows, count)) strings[row] = shortestText(floats[row]!, bits);
  return encodeAscii(arena, strings, validity);
}
