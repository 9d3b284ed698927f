// This runs on workers, which do not load apache-arrow.
import { type Batch, type Column, makeColumn, stringBuffers } from '../../compute/column/column.js';
import { bitAt, columnOfScalars } from '../../compute/column/scalars.js';
import { checkColumnBytes } from '../../compute/column/take.js';
import { formatColumn } from '../../compute/text/format.js';
import { checkValues, FLAG, type OptionRules, textMatching } from '../../errors/options.js';
import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Counters } from '../../memory/counters.js';
import { type Schema, STRING } from '../../types/data-type.js';
import type { CompressionOptions } from '../write/compression.js';
import { findFormulas } from './formulas.js';

/** How CSV is written. Lines end in a line feed, null is an empty field, and empty text is `""`. */
export interface CsvOptions extends CompressionOptions {
  /** One ASCII character. The default is a comma. */
  readonly delimiter?: string | undefined;
  /** Whether the first line names the columns. The default is true. */
  readonly header?: boolean | undefined;
  /** Whether text that a spreadsheet would run as a formula gets a leading `'`. The default is true. */
  readonly escapeFormulas?: boolean | undefined;
  /** Whether each file starts with a byte order mark, by which Excel knows that it is UTF-8. The default is false. */
  readonly bom?: boolean | undefined;
}

/** The options, checked and with their defaults. */
export type CsvFormat = Required<Omit<CsvOptions, 'compression'>>;

export const CSV_RULES: OptionRules<CsvFormat> = {
  delimiter: textMatching('one ASCII character other than a quote or a line break', /^(?!["\r\n])\p{ASCII}$/u),
  header: FLAG,
  escapeFormulas: FLAG,
  bom: FLAG,
};

export function checkCsvOptions(options: CsvOptions = {}): CsvFormat {
  checkValues(options, CSV_RULES);
  const { delimiter = ',', header = true, escapeFormulas = true, bom = false } = options;
  return { delimiter, header, escapeFormulas, bom };
}

/** What comes before the rows: the byte order mark and the line that names the columns, if the format has them. */
export function csvHeader(account: Account, schema: Schema, format: CsvFormat, counters?: Counters): Uint8Array {
  const { delimiter, header, escapeFormulas } = format;
  const mark = format.bom ? '\ufeff' : '';
  if (!header) return new TextEncoder().encode(mark);
  const names = schema.map(({ name }) => name);
  const cells = (escapeFormulas ? guarded(account, names, counters) : names).map((cell, place) => {
    // Unquoted, a reader could take these for its delimiter, a byte order mark, a comment or padding.
    const isUnclear = cell.includes(delimiter) || /^$|^[\s#]|\s$|[",;|\t\r\n]/.test(names[place]!);
    return isUnclear ? `"${cell.replaceAll('"', '""')}"` : cell;
  });
  return new TextEncoder().encode(`${mark}${cells.join(delimiter)}\n`);
}

function guarded(account: Account, names: readonly string[], counters: Counters | undefined): string[] {
  using arena = new Arena(account);
  const guards = findFormulas(arena, columnOfScalars(arena, STRING, names), counters);
  return names.map((name, place) => (guards !== 0 && bitAt(arena.heap, guards, place) ? `'${name}` : name));
}

/** A batch's lines, as the only row of a column of bytes. They start at its `values`. */
export function encodeCsv(arena: Arena, batch: Batch, schema: Schema, format: CsvFormat, counters?: Counters): Column {
  const descriptions = schema.flatMap(({ type }, index) => {
    const text = formatColumn(arena, batch.columns[index]!, type);
    // No other type can bring its own text to the start of a cell: inside JSON, text is in quotes.
    const guards = format.escapeFormulas && type.kind === 'string' ? findFormulas(arena, text, counters) : 0;
    return [...stringBuffers(text), text.validity, guards];
  });
  const request = [arena.words(descriptions), schema.length, format.delimiter.charCodeAt(0), batch.length] as const;
  const size = checkColumnBytes(arena.kernels.csvLines(0, ...request));
  const lines = arena.allocate(size);
  arena.kernels.csvLines(lines, ...request);
  return makeColumn(StorageType.Bytes, 1, 0, lines, arena.words([0, size]));
}
