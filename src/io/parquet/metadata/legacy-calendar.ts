// Spark and Hive counted time as java.util.GregorianCalendar does: in the Julian calendar before 1582-10-15, and at a
// zone's present standard offset before 1900. To rebase such a value is to find the one that shows the same date and
// clock time in the Gregorian calendar, at the offset that the zone really had.

import { type Column, makeColumn, widthOf } from '../../../compute/column/column.js';
import type { Arena } from '../../../memory/arena.js';
import { TICKS_PER_SECOND } from '../../../types/data-type.js';
import { timestampOverflow } from '../faults.js';
import type { LeafType } from './leaf-type.js';
import { historyOf } from './legacy-zones.js';

/** A leaf's decoded values in the Gregorian calendar. */
export function rebase(arena: Arena, column: Column, { type, legacyCalendar }: LeafType): Column {
  if (!legacyCalendar) return column;
  const { storage, length, validity, values } = column;
  const target = arena.allocate(widthOf(storage) * length);
  if (type.kind === 'timestamp') {
    const { standard, changes } = historyOf(legacyCalendar.zone);
    const table = arena.copyOf(new Uint8Array(changes.buffer));
    if (!arena.kernels.rebaseInstants(target, values, validity, TICKS_PER_SECOND[type.unit], standard, table, length))
      throw timestampOverflow(type);
  } else arena.kernels.rebaseDates(target, values, length);
  return makeColumn(storage, length, validity, target);
}
