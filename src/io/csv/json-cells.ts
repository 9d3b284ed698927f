import type { Column } from '../../compute/column/column.js';
import { bitAt } from '../../compute/column/scalars.js';
import { decodeStrings } from '../../compute/column/strings.js';
import type { Arena } from '../../memory/arena.js';
import { isNested, type Slot } from '../../types/data-type.js';
import { parseJson } from '../json/parse.js';
import { jsonBuilder } from '../json/values.js';
import { ConversionError } from '../rows/conversion-error.js';

/** Reads cells that hold JSON, hex or a duration. One that does not fit is a `ConversionError`. */
export function readJsonCells(arena: Arena, text: Column, slot: Slot, isPart: boolean): Column {
  const isJson = isNested(slot.type) || slot.type.kind === 'variant';
  const values = decodeStrings(arena, text).map((cell, row): unknown => {
    if (text.validity !== 0 && !bitAt(arena.heap, text.validity, row)) return null;
    try {
      return isJson ? parseJson(cell) : cell;
    } catch {
      throw new ConversionError(row, 'the field is not valid JSON, as a nested value or a variant must be.');
    }
  });
  return jsonBuilder(slot, { isDeclared: true, isPart })(arena, values);
}
