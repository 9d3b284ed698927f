import { countBits } from '../../compute/column/bitmap.js';
import { type Column, makeColumn, storageOf } from '../../compute/column/column.js';
import { nullColumn } from '../../compute/column/operand.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { DataType } from '../../types/data-type.js';
import { copyBitmap, copyValidity, type ForeignRows, hasValues } from './buffers.js';
import { importIntervals } from './import-intervals.js';
import { importNumbers } from './import-numbers.js';
import { checkStrings, copyStrings } from './import-strings.js';

/** Copies in a run that is not nested and has no dictionary. */
export function importPlain(arena: Arena, run: ForeignRows, type: DataType): Column {
  const { data, count } = run;
  const storage = storageOf(type);
  if (type.kind === 'null' || !hasValues(run)) return nullColumn(arena, type, count);
  const validity = copyValidity(arena, run);
  if (countBits(arena, validity, count) === 0) return nullColumn(arena, type, count);
  if (storage === StorageType.Bit) return makeColumn(storage, count, validity, copyBitmap(arena, run, data.values));
  if (storage === StorageType.Bytes) return checkStrings(arena, copyStrings(arena, run, validity), type);
  if (type.kind === 'interval') return importIntervals(arena, run, validity);
  return importNumbers(arena, run, type, validity);
}
