// A dictionary is usually small, and is copied whole so that text stays encoded. But one may serve a whole table, and
// copying that for every run would take quadratic time and more memory than the run: then only the rows' strings come.
import type * as arrow from 'apache-arrow';
import { both, countBits } from '../../compute/column/bitmap.js';
import { concat } from '../../compute/column/builder.js';
import { type Column, makeColumn, storageOf, withValidity } from '../../compute/column/column.js';
import { clearNulls } from '../../compute/column/nulls.js';
import { integerConstant, nullColumn } from '../../compute/column/operand.js';
import { codesOf, take, takeBits, toStorage } from '../../compute/column/take.js';
import { compare, compareWithZero } from '../../compute/elementwise/compare.js';
import type { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { DataType } from '../../types/data-type.js';
import { type ForeignRows, invalidValue, isNull } from './buffers.js';
import { importPlain } from './import-plain.js';
import {
  checkStrings,
  gatherStrings,
  measureEach,
  measureStrings,
  type StringReader,
  stringReader,
} from './import-strings.js';
import { fromArrowType } from './schema.js';

/** A dictionary is copied whole while it takes no more than this for each row of the run. */
const DICTIONARY_BYTES_PER_ROW = 64;

/** The dictionary's entries. It comes in several parts when it has been sent as deltas. */
export function partsOf({ dictionary }: arrow.Data): ForeignRows[] {
  return (dictionary?.data ?? []).map((data) => ({ data, start: 0, count: data.length }));
}

function badCode(): SpillwayError {
  return invalidValue('The Arrow data is malformed: a code points outside its dictionary.');
}

/** The size of a dictionary of byte strings, if it is to be copied whole. */
function wholeSize({ data, count }: ForeignRows): number | undefined {
  if ((data.dictionary?.length ?? 0) > count) return undefined;
  const bytes = partsOf(data).reduce((sum, part) => sum + measureStrings(part), 0);
  return bytes <= DICTIONARY_BYTES_PER_ROW * count ? bytes : undefined;
}

function entryReader(data: arrow.Data): StringReader {
  const parts = partsOf(data).map((part) => ({ count: part.count, read: stringReader(part.data) }));
  return (row) => {
    if (isNull(data, row)) return null;
    let code = Number(data.values[row]);
    for (const { count, read } of parts) {
      if (code >= 0 && code < count) return read(code);
      code -= count;
    }
    throw badCode();
  };
}

/** The bytes that a run of dictionary-encoded byte strings takes in the heap. */
export function measureDictionary(run: ForeignRows): number {
  const whole = wholeSize(run);
  return whole === undefined ? measureEach(entryReader(run.data), run.start, run.count) : whole + 4 * run.count;
}

/** Copies in a dictionary-encoded run, with `copy` for its entries. A row is null if its code is, or its entry. */
export function importDictionary(
  arena: Arena,
  run: ForeignRows,
  type: DataType,
  copy: (entries: ForeignRows) => Column,
): Column {
  const { data, start, count } = run;
  const storage = storageOf(type);
  if (storage === StorageType.Bytes && wholeSize(run) === undefined) {
    const strings = gatherStrings(arena, entryReader(data), start, count);
    return checkStrings(arena, withValidity(strings, both(arena, strings.validity, run.live ?? 0, count)), type);
  }
  const stored = importPlain(arena, run, fromArrowType((data.type as arrow.Dictionary).indices));
  if (countBits(arena, stored.validity, count) === 0) return nullColumn(arena, type, count);
  const codes = checkCodes(arena, clearNulls(arena, stored), data.dictionary?.length ?? 0);
  const parts = partsOf(data).map(copy);
  const entries = parts.length === 1 ? parts[0]! : concat(arena, parts);
  const validity = both(arena, codes.validity, takeBits(arena, entries.validity, codesOf(codes)), count);
  if (storage === StorageType.Bytes)
    return makeColumn(storage, count, validity, codes.values, 0, withValidity(entries, 0));
  return withValidity(take(arena, entries, codesOf(codes)), validity);
}

function checkCodes(arena: Arena, codes: Column, entries: number): Column {
  const { length } = codes;
  const limit = integerConstant(arena, BigInt(entries), codes.storage);
  const outside = [compareWithZero(arena, 'lt', codes, length), compare(arena, 'gte', codes, limit, length)];
  if (outside.some(({ values }) => countBits(arena, values, length) > 0)) throw badCode();
  return toStorage(arena, codes, StorageType.I32);
}
