import type { Batch, Column } from '../../compute/column/column.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { slice } from '../../compute/column/take.js';
import type { Arena } from '../../memory/arena.js';
import { isTemporal, type Schema } from '../../types/data-type.js';
import { displayWidth } from '../preview/terminal-text.js';
import { TIME_FORMATS } from './styles.js';

/** Widths come before the first row, so they can only go by a sample. */
const SAMPLE_ROWS = 100;
/** In digits. A number that does not fit is shown as `####`, so there is room for larger ones than the sample has. */
const WIDTH = { least: 11, margin: 3, most: 60 };
/** The general format rounds a float to fit. */
const FLOAT_WIDTH = 11;

const TEXT_CELL = /<t[^>]*>([^<]*)/;
const NUMBER_CELL = /<v>([^<]*)/;

/** The width of each column, from its name and the first of its cells. */
export function columnWidths(arena: Arena, schema: Schema, cells: Batch | undefined): number[] {
  return schema.map(({ name, type }, index) => {
    const numberWidth = (numeral: string): number => {
      if (isTemporal(type)) return TIME_FORMATS[type.kind].replaceAll('\\', '').length;
      return type.kind === 'float' ? Math.min(numeral.length, FLOAT_WIDTH) : numeral.length;
    };
    const widths = sampleOf(arena, cells?.columns[index]).map((cell) => {
      const numeral = NUMBER_CELL.exec(cell)?.[1];
      return numeral ? numberWidth(numeral) : textWidth(TEXT_CELL.exec(cell)?.[1] ?? '');
    });
    const widest = Math.max(textWidth(name), numberWidth(''), ...widths);
    return Math.min(Math.max(widest + WIDTH.margin, WIDTH.least), WIDTH.most);
  });
}

function sampleOf(arena: Arena, cells: Column | undefined): string[] {
  return cells ? decodeStrings(arena, slice(arena, cells, 0, Math.min(cells.length, SAMPLE_ROWS))) : [];
}

function textWidth(text: string): number {
  return displayWidth(text.slice(0, WIDTH.most));
}
