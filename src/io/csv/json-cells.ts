import type { Column } from '../../compute/column.js';
import { bitAt } from '../../compute/scalars.js';
import { decodeStrings } from '../../compute/strings.js';
import type { Arena } from '../../memory/arena.js';
import { isNested, type Slot } from '../../plan/types.js';
import { Misfit } from '../rows/misfit.js';
import { parseJson } from '../text/json.js';
import { jsonBuilder } from '../text/json-values.js';

/** Reads cells that hold JSON, or a string that JSON would hold: hex, or a duration. One that does not fit is a `Misfit`. */
export function readJsonCells(arena: Arena, text: Column, slot: Slot, isPart: boolean): Column {
  const isJson = isNested(slot.type) || slot.type.kind === 'variant';
  const values = decodeStrings(arena, text).map((cell, row): unknown => {
    if (text.validity !== 0 && !bitAt(arena.heap, text.validity, row)) return null;
    try {
      return isJson ? parseJson(cell) : cell;
    } catch {
      throw new Misfit(row, 'the field is not valid JSON, as a nested value or a variant must be.');
    }
  });
  return jsonBuilder(slot, { isDeclared: true, isPart })(arena, values);
}
