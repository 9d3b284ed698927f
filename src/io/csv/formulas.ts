// The rules of the guard against formulas are in kernels/assembly/csv/formulas.ts.
import { countBits, filledBits, selectBits } from '../../compute/column/bitmap.js';
import type { Column } from '../../compute/column/column.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { take } from '../../compute/column/take.js';
import type { Arena } from '../../memory/arena.js';
import type { Counters } from '../../memory/counters.js';
import type { Address } from '../../memory/heap.js';

/** The kernel has no table of Unicode's letters, so it leaves these few to a regular expression. */
const NOT_A_LETTER = /[^\p{ASCII}\p{L}\p{M}\p{Nd}]/u;

/** A bit for each text that needs the guard, or 0 if none does. They are counted in the counters. */
export function findFormulas(arena: Arena, text: Column, counters: Counters | undefined): Address {
  const { length, validity, dictionary } = text;
  const { values, offsets } = dictionary ?? text;
  const [guards, unsure] = [filledBits(arena, length, false), filledBits(arena, length, false)];
  const codes = dictionary ? text.values : 0;
  if (!arena.kernels.markFormulas(guards, unsure, values, offsets, codes, validity, length)) return 0;
  const selection = selectBits(arena, unsure, length);
  if (selection.count > 0) {
    const strings = decodeStrings(arena, take(arena, text, selection));
    const bits = arena.heap.bytes(guards, Math.ceil(length / 8));
    for (const [index, row] of arena.heap.view(Uint32Array, selection.rows, selection.count).entries()) {
      if (NOT_A_LETTER.test(strings[index]!)) bits[row >>> 3]! |= 1 << (row & 7);
    }
  }
  counters?.add('formulasEscaped', countBits(arena, guards, length));
  return guards;
}

/** Drops the guards from a column of text that has no dictionary, in place. */
export function unescapeFormulas(arena: Arena, text: Column): Column {
  arena.kernels.dropFormulaGuards(text.values, text.offsets, text.length);
  return text;
}
