import type { Column } from '../../compute/column/column.js';
import { parseJsonColumn } from '../../compute/json/parse-json.js';
import { readAsStrings } from '../../compute/json/scalars.js';
import { jsonTarget } from '../../compute/json/target.js';
import type { Arena } from '../../memory/arena.js';
import { isNestedOrVariant, type Slot } from '../../types/data-type.js';
import { conversionErrorOf } from '../json/errors.js';

/** Reads cells that hold JSON, hex or a duration. One that does not fit is a `ConversionError`. */
export function readJsonCells(arena: Arena, text: Column, slot: Slot, isPart: boolean): Column {
  const isJson = isNestedOrVariant(slot.type);
  const target = jsonTarget(slot, { declared: slot.type, isOpen: isPart });
  const { column, misfit } = (isJson ? parseJsonColumn : readAsStrings)(arena, text, target);
  if (misfit) throw conversionErrorOf(misfit);
  return column;
}
