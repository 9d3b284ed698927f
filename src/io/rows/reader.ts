import type { Batch } from '../../compute/column.js';
import { nullRows } from '../../compute/nulls.js';
import { locate, quote } from '../../errors.js';
import type { Arena } from '../../memory/arena.js';
import type { Schema } from '../../plan/types.js';
import { type RowOptions, valuesOf } from './values.js';

export type Row = Record<string, unknown>;

/** Turns batches into plain objects that refer neither to the heap nor to each other. */
export function rowReader(schema: Schema, options: RowOptions = {}): (arena: Arena, batch: Batch) => Row[] {
  const blank = blankRow(schema);
  return (arena, { length, columns }) => {
    const rows = new Array<Row>(length);
    for (let row = 0; row < length; row++) rows[row] = { ...blank };
    for (const [index, { name, type }] of schema.entries()) {
      const column = columns[index]!;
      try {
        assign(rows, name, valuesOf(arena, column, type, options));
      } catch (error) {
        throw locate(error, `Column ${quote(name)}`);
      }
      for (const row of nullRows(arena, column)) rows[row]![name] = null;
    }
    return rows;
  };
}

/**
 * The row that all others are copies of, so that they have one shape and every column is an own property before it is
 * assigned, `__proto__` too. `JSON.parse` makes room for the properties inside the object, which halves a copy's cost.
 */
function blankRow(schema: Schema): Row {
  return JSON.parse(`{${schema.map(({ name }) => `${JSON.stringify(name)}:null`).join()}}`);
}

function assign(rows: readonly Row[], name: string, values: ArrayLike<unknown>): void {
  for (let row = 0; row < rows.length; row++) rows[row]![name] = values[row];
}
