// The rows of a chunk of CSV, checked for their quotes, their encoding and their shape.
import type { Arena } from '../../memory/arena.js';
import type { TextChunk } from '../text/chunk.js';
import type { DecodeRange, InvalidRow } from '../text/parser.js';
import type { CsvChunkDetails } from './cutter.js';
import { CsvRows, escapeAdvice, type RowBounds, type RowShape } from './split.js';
import type { TotalsWatch } from './totals-summary.js';

/** What a thread must know of a file to split its rows. */
export interface CsvFileDetails extends CsvChunkDetails {
  readonly shape: RowShape;
  /** The name of the column at each place, or '' if it has none. */
  readonly names: readonly string[];
  /** The header's line. */
  readonly line: number;
  /** Set if the file might end in a row of totals. */
  readonly totals?: TotalsWatch | undefined;
}

/** So much of a row shows whether it has taken in others. */
const JUDGED_BYTES = 4096;
const ESCAPED_DELIMITER =
  "A backslash before a delimiter, as Redshift's ESCAPE writes it, cannot be read. Export the file with quotes, as FORMAT CSV does.";

export function checkedRows(arena: Arena, chunk: TextChunk<CsvFileDetails>, range: DecodeRange): CsvRows | InvalidRow {
  const { dialect, shape, isUnclosed } = chunk.details;
  const split = CsvRows.of(arena, chunk, dialect, range.limits, range.from, range.to);
  const bad = chunk.findBadByte(range.from, split.end);
  if (bad !== undefined) return { ...split.rowAround(bad), error: chunk.badByteError(bad) };
  const ragged = split.findRagged(shape);
  if (ragged !== undefined) return tornRow(chunk, split.boundsOf(ragged)) ?? raggedRow(chunk, split, ragged);
  // Before the file's end, a chunk ends inside quotes only if the cutter has seen text follow the quote that closes them.
  const error = split.end > range.from ? undefined : split.faultOf(isUnclosed || range.isRest || chunk.isLast);
  return error ? { start: split.end, end: split.faultyRow.end, error } : split;
}

function raggedRow(chunk: TextChunk<CsvFileDetails>, split: CsvRows, row: number): InvalidRow {
  const { names, shape, line, dialect } = chunk.details;
  const cells = split.cellsOf(row);
  const stray = cells.findIndex(({ text }, place) => text !== '' && !names[place]);
  const counts = `the row has ${cells.length} ${cells.length === 1 ? 'field' : 'fields'} where line ${line} has ${shape.width}`;
  const hasGap = stray >= 0 && stray < shape.width;
  const problem = hasGap ? `field ${stray + 1} has text, but line ${line} gives it no name` : counts;
  const remedy =
    stray < 0
      ? `To ${cells.length < shape.least ? 'fill short rows with nulls' : 'allow empty extra fields'}, pass ragged: 'pad'.`
      : "Look for a delimiter that lacks its quotes, or pass ragged: 'truncate' to drop extra fields.";
  const headerAdvice = `If line ${line} is not the header, pass skipRows; if this one is a footer, skipFooter.`;
  const { start, end } = split.boundsOf(row);
  const hasBackslash = chunk.bytes.subarray(start, end).includes(`\\${dialect.delimiter}`) && stray >= 0;
  const advice =
    escapeAdvice(chunk, dialect, start, end) ?? (hasBackslash ? ESCAPED_DELIMITER : `${remedy} ${headerAdvice}`);
  return { start, end, error: chunk.error('CORRUPT_DATA', start, `${problem}. ${advice}`) };
}

/**
 * A quote that is left open takes in the rows below it, up to any quote that seems to close it. That shows in a row of
 * the wrong width whose inner lines mostly have as many delimiters as a row. Only its first line is then at fault.
 */
function tornRow(chunk: TextChunk<CsvFileDetails>, { start, end }: RowBounds): InvalidRow | undefined {
  const { shape, dialect } = chunk.details;
  const lineEnd = chunk.lineEnd(start);
  const lines = chunk.bytes.toString('latin1', lineEnd, Math.min(end, lineEnd + JUDGED_BYTES)).match(/.+/g) ?? [];
  const whole = lines.filter((line) => line.split(dialect.delimiter).length >= shape.least);
  if (shape.least < 2 || 2 * whole.length <= lines.length) return undefined;
  const problem = 'a quote is opened and not closed on this line, and the lines below look like rows of their own';
  const error = chunk.error('CORRUPT_DATA', start, `${problem}. If quotes are plain text, pass quote: false.`);
  return { start, end: lineEnd, rest: end, error };
}
