// Values on their way from their storage type to a page. In between they are a *stored* column, which has no nulls and
// whose values have the bytes that PLAIN gives them: as bits, as words in the storage types I32 and I64, or else as
// byte strings.
import { bytesOf, type Column, makeColumn, offsetSpan, type Selection } from '../../../compute/column/column.js';
import { fixedStrings } from '../../../compute/column/strings.js';
import { codesOf, flatten, take, takeRows, toStorage } from '../../../compute/column/take.js';
import { checkBeforeEndOfDay } from '../../../compute/column/value-ranges.js';
import { SpillwayError } from '../../../errors/spillway-error.js';
import { Packed, StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Heap } from '../../../memory/heap.js';
import { Physical } from '../format.js';
import type { OutputLeaf } from './schema.js';

const INTERVAL_BYTES = 12;

function storeFixed(arena: Arena, values: Column, { type }: OutputLeaf): Column {
  if (type.kind === 'uuid') return values;
  const { kernels } = arena;
  const { length } = values;
  const width = type.kind === 'float' ? 2 : type.kind === 'interval' ? INTERVAL_BYTES : 16;
  const target = arena.allocate(width * length);
  if (type.kind === 'float') kernels.pack(Packed.F16, target, values.values, length);
  else if (type.kind === 'decimal')
    kernels.writeBigEndian(target, toStorage(arena, values, StorageType.I128).values, length);
  else if (kernels.writeIntervals(target, toStorage(arena, values, StorageType.I128).values, length) < length) {
    throw new SpillwayError(
      'INVALID_VALUE',
      'Parquet stores the time of an interval as whole milliseconds from 0 to 2^32 - 1, and one here is not.',
    );
  }
  return fixedStrings(arena, target, width, length, 0);
}

/** The stored form of values that have neither nulls nor a dictionary. */
export function toStored(arena: Arena, values: Column, leaf: OutputLeaf): Column {
  const { length } = values;
  if (leaf.type.kind === 'time') checkBeforeEndOfDay(arena, toStorage(arena, values, StorageType.I64), leaf.type);
  switch (leaf.physical) {
    case Physical.INT32:
      return toStorage(arena, values, StorageType.I32);
    case Physical.INT64:
      return toStorage(arena, values, StorageType.I64);
    case Physical.FLOAT: {
      const floats = arena.allocate(4 * length);
      arena.kernels.pack(Packed.F32, floats, values.values, length);
      return makeColumn(StorageType.I32, length, 0, floats);
    }
    case Physical.DOUBLE:
      return makeColumn(StorageType.I64, length, 0, values.values);
    case Physical.FIXED_LEN_BYTE_ARRAY:
      return storeFixed(arena, values, leaf);
    default:
      return values;
  }
}

/** The codes that a dictionary column uses, each once. */
export function usedCodes(arena: Arena, column: Column): Selection {
  const { length, values: codes, dictionary } = column;
  const [places, firstRows] = [arena.allocate(4 * length), arena.allocate(4 * length)];
  const count = arena.kernels.lookUpCodes(places, firstRows, arena.filled(4 * dictionary!.length, 0xff), codes, length);
  return takeRows(arena, codesOf(column), { rows: firstRows, count });
}

/**
 * The entries of its dictionary that a column uses, with the place of each row among them, so that a value is looked at
 * once and not for each row. Without a dictionary that is shorter than the column, they are just its values.
 */
export function usedEntries(arena: Arena, column: Column): { entries: Column; places?: Selection } {
  const { kernels } = arena;
  const { length, values: codes, dictionary } = column;
  if (!dictionary || dictionary.length > length) return { entries: flatten(arena, column) };
  const used = usedCodes(arena, column);
  const [places, placeOfCode] = [arena.allocate(4 * length), arena.allocate(4 * dictionary.length)];
  kernels.sequence(places, 0, used.count);
  kernels.scatter(placeOfCode, places, used.rows, used.count);
  kernels.take(4, places, placeOfCode, codes, length);
  return { entries: take(arena, dictionary, used), places: { rows: places, count: length } };
}

/** The bytes of a stored column's values, without the lengths of byte strings. */
export function dataBytes(heap: Heap, stored: Column): number {
  return stored.storage === StorageType.Bytes ? offsetSpan(heap, stored) : bytesOf(stored.storage, stored.length);
}
