import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type DataType, scaleOf, TICKS_PER_SECOND, type TypeOf } from '../../types/data-type.js';
import { both, countBits, filledBits, selectBits } from '../column/bitmap.js';
import { bytesOf, type Column, makeColumn, storageOf } from '../column/column.js';
import type { Checked } from '../column/operand.js';
import { decodeStrings, fixedStrings } from '../column/strings.js';
import { take, toStorage } from '../column/take.js';
import { fit } from '../elementwise/arithmetic.js';
import { nearestFloat } from './float-text.js';

type Parser<Options extends unknown[]> = (
  target: Address,
  failed: Address,
  data: Address,
  offsets: Address,
  count: number,
  ...options: Options
) => void;

/**
 * Reads text without a dictionary as values in `storageOf(type)`, the way DuckDB's casts do. Rows that hold no such
 * value, or one that does not fit, are marked in `failed`; null rows never are.
 */
export function parseColumn(arena: Arena, text: Column, type: DataType): Checked {
  const { length, validity } = text;
  const marked = filledBits(arena, length, false);
  const column = parseValues(arena, text, type, marked);
  const failed = both(arena, marked, validity, length);
  return { column, failed: countBits(arena, failed, length) > 0 ? failed : 0 };
}

function parseValues(arena: Arena, text: Column, type: DataType, failed: Address): Column {
  const { kernels } = arena;
  const { length, validity } = text;

  const run = <Options extends unknown[]>(
    kernel: Parser<Options>,
    storage: StorageType,
    ...options: Options
  ): Column => {
    const values = arena.allocate(bytesOf(storage, length));
    kernel(values, failed, text.values, text.offsets, length, ...options);
    return makeColumn(storage, length, validity, values);
  };

  switch (type.kind) {
    case 'string':
    case 'binary':
      return text;
    case 'null':
    case 'interval':
    case 'variant':
    case 'list':
    case 'map':
    case 'struct':
      throw new Error(`There is no cast from string to ${type.kind}.`);
    case 'bool':
      return run(kernels.parseBools, StorageType.Bit);
    case 'int':
    case 'integer':
    case 'decimal': {
      const plain = arena.allocate(8 * length);
      const column = kernels.parsePlainExact(plain, validity, text.values, text.offsets, length, scaleOf(type))
        ? makeColumn(StorageType.I64, length, validity, plain)
        : run(kernels.parseExact, StorageType.I128, scaleOf(type));
      return toStorage(arena, fit(arena, { column, failed }, type).column, storageOf(type));
    }
    case 'float': {
      const deferred = filledBits(arena, length, false);
      const floats = run(kernels.parseFloats, StorageType.F64, type.bits, deferred);
      parseDeferredFloats(arena, floats.values, text, deferred, type);
      return floats;
    }
    case 'date':
      return run(kernels.parseDates, StorageType.I32);
    case 'time':
      return run(kernels.parseTimes, StorageType.I64, TICKS_PER_SECOND[type.unit]);
    case 'timestamp':
      return run(kernels.parseTimestamps, StorageType.I64, TICKS_PER_SECOND[type.unit], type.zone !== null);
    case 'uuid':
      return fixedStrings(arena, run(kernels.parseUuids, StorageType.I128).values, 16, length, validity);
  }
}

/** Fills in the floats that the kernel found well formed, but too long or too far from 1 to get exactly. */
function parseDeferredFloats(
  arena: Arena,
  target: Address,
  text: Column,
  deferred: Address,
  type: TypeOf<'float'>,
): void {
  const { heap } = arena;
  const selection = selectBits(arena, deferred, text.length);
  if (selection.count === 0) return;
  const rows = heap.view(Uint32Array, selection.rows, selection.count);
  for (const [index, string] of decodeStrings(arena, take(arena, text, selection)).entries()) {
    const double = type.bits === 64 ? Number(string) : Number.NaN;
    heap.setF64(target + 8 * rows[index]!, Number.isNaN(double) ? floatOf(string, type) : double);
  }
}

function floatOf(string: string, type: TypeOf<'float'>): number {
  const magnitude = nearestFloat(string.replace(/^\s*[+-]?|[\s_]/g, ''), type.bits);
  return string.trimStart().startsWith('-') ? -magnitude : magnitude;
}
