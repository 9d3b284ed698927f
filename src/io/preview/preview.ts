import type { Batch } from '../../compute/column/column.js';
import { nullRows } from '../../compute/column/nulls.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { formatColumn } from '../../compute/text/format.js';
import type { Arena } from '../../memory/arena.js';
import { isExact, isNestedOrVariant, type Schema, typeName } from '../../types/data-type.js';
import { displayWidth, showJson, showText } from './terminal-text.js';

const NULL_CELL = 'null';

/**
 * Rows as a table for a terminal. Text that could be mistaken for null, or that hides characters, is in quotes.
 *
 *     ┌────────┬───────────────┐
 *     │ region │       revenue │
 *     │ string │ decimal(12,2) │
 *     ├────────┼───────────────┤
 *     │ north  │       1204.50 │
 *     │ null   │         87.00 │
 *     └────────┴───────────────┘
 */
export class PreviewTable {
  readonly #schema: Schema;
  readonly #rows: string[][] = [];

  constructor(schema: Schema) {
    this.#schema = schema;
  }

  /** Appends a batch's rows. Nothing of the batch is kept. */
  add(arena: Arena, batch: Batch): void {
    const columns = this.#schema.map(({ type }, index) => {
      const text = formatColumn(arena, batch.columns[index]!, type);
      const isJson = isNestedOrVariant(type);
      const cells = decodeStrings(arena, text).map((cell) =>
        isJson ? showJson(cell) : showText(cell, cell === NULL_CELL),
      );
      for (const row of nullRows(arena, text)) cells[row] = NULL_CELL;
      return cells;
    });
    for (let row = 0; row < batch.length; row++) this.#rows.push(columns.map((cells) => cells[row]!));
  }

  toString(): string {
    const schema = this.#schema;
    if (schema.length === 0) return `(no columns, ${this.#rows.length} ${this.#rows.length === 1 ? 'row' : 'rows'})`;
    const header = [schema.map(({ name }) => showText(name)), schema.map(({ type }) => showText(typeName(type)))];
    const all = [...header, ...this.#rows];
    const widths = schema.map((_, index) =>
      all.reduce((most, cells) => Math.max(most, displayWidth(cells[index]!)), 0),
    );

    const pad = (cell: string, index: number): string => {
      const { type } = schema[index]!;
      const gap = ' '.repeat(widths[index]! - displayWidth(cell));
      return isExact(type) || type.kind === 'float' ? gap + cell : cell + gap;
    };
    const line = (cells: readonly string[]): string => `│ ${cells.map(pad).join(' │ ')} │`;
    const rule = (left: string, middle: string, right: string): string =>
      left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;

    return [
      rule('┌', '┬', '┐'),
      ...header.map(line),
      rule('├', '┼', '┤'),
      ...this.#rows.map(line),
      rule('└', '┴', '┘'),
    ].join('\n');
  }
}
