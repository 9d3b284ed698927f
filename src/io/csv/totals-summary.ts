// What the check for a row of totals needs to know of some rows. Any thread can work it out, from those rows alone.
import type { Column } from '../../compute/column/column.js';
import { describeValue } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { isNumeric } from '../../types/casts.js';
import { type DataType, scaleOf } from '../../types/data-type.js';
import type { TextChunk } from '../text/chunk.js';
import type { DecodeRange, InvalidRow } from '../text/parser.js';
import { hasTextForm, type TextReading } from '../text/values.js';
import type { CsvFileDetails } from './checked-rows.js';
import type { CsvLayout } from './layout.js';
import type { CsvRows, Sum } from './split.js';
import { hasTotalLabel, isSummaryLabel } from './total-labels.js';

/** What the chunks of a file that might end in totals say of it. */
export interface TotalsWatch {
  /** Its place among the table's files. */
  readonly file: number;
  /** The decimal mark at each place that is looked at. */
  readonly decimals: string;
  /** The places whose columns cannot hold a label. */
  readonly valuePlaces: readonly number[];
}

/** One of the last rows so far, which has a label or is only a note. */
export interface TailRow {
  readonly cells: readonly string[];
  readonly amounts: readonly Sum[];
  /** The place of its label, or -1. */
  readonly label: number;
  /** Whether it has a label such as `Total` or `Average`. */
  readonly isSummary: boolean;
  readonly place: string;
  /** The lines from this one on that are not blank, which are what `skipFooter` counts. */
  lines: number;
}

export interface RowsSummary {
  readonly file: number;
  /** How many rows come before the tail. */
  readonly body: number;
  /** Of those rows, at each place. */
  readonly sums: readonly Sum[];
  /** Whether every one of them was added, so that the sums are no estimates. */
  readonly isExact: boolean;
  readonly tail: readonly TailRow[];
  /** How many lines are not blank, if there is no body. */
  readonly lines: number;
  /** The sums of all the rows, at the places whose numbers the run converts. */
  readonly converted: [place: number, sum: number][];
  /** Whether the file ends here. */
  readonly isLast: boolean;
}

/** Totals may be followed by other summaries and by notes, but not by more rows than this in all. */
export const LONGEST_TAIL = 20;
/** A note may have a label and a value, such as `Source,annual report`. */
const NOTE_CELLS = 2;
/** Only these first columns are looked at, so that wide files are not slowed. */
const MOST_COLUMNS = 256;
/** Every row is added up for so many lines below the header, and then one in 31, or far down, one in 509. */
const SUMMED_LINES = 2048;
const strideAt = (lines: number): number => (lines < 32 * SUMMED_LINES ? 31 : 509);

/** `readings` has that of each place, as far as they are known. */
export function totalsWatch(
  file: number,
  layout: CsvLayout,
  readings: readonly (TextReading | undefined)[],
): TotalsWatch {
  const places = layout.names.slice(0, MOST_COLUMNS).map((_, place) => readings[place]);
  const usual = layout.dialect.delimiter === ';' ? ',' : '.';
  const decimals = places.map((reading) => reading?.decimal ?? (reading && isNumeric(reading.type) ? '.' : usual));
  const valuePlaces = places.flatMap((reading, place) =>
    reading && reading.type.kind !== 'string' && hasTextForm(reading.type) ? [place] : [],
  );
  return { file, decimals: decimals.join(''), valuePlaces };
}

/** The summary of a split of a watched file, as yet without what is converted. */
export function summarize(
  chunk: TextChunk<CsvFileDetails>,
  split: CsvRows,
  { from, isRest }: DecodeRange,
): RowsSummary {
  const { file, decimals } = chunk.details.totals!;
  const linesAbove = chunk.lineAt(from) - chunk.details.line;
  const tail: TailRow[] = [];
  let body = split.count;
  for (let row: TailRow | undefined; body > 0 && tail.length < LONGEST_TAIL; body--) {
    row = tailRowOf(chunk, split, body - 1);
    if (!row) break;
    tail.unshift(row);
  }
  const isLast = chunk.isLast && split.end === chunk.length && !isRest;
  // A file that ends without a label needs no sums, which would be most of the work on a small one.
  if (isLast && body > 0 && tail.every(({ label }) => label < 0))
    return { file, body, sums: [], isExact: false, tail, lines: 0, converted: [], isLast };
  const summed = Math.min(body, Math.max(0, SUMMED_LINES - linesAbove));
  const sums = split.sums(decimals, 0, summed, 1);
  const [rest, stride] = [body - summed, strideAt(linesAbove)];
  for (const [place, { sum, nonZero, least }] of rest > 0 ? split.sums(decimals, summed, body, stride).entries() : []) {
    const all = sums[place]!;
    all.sum += (sum * rest) / Math.ceil(rest / stride);
    all.nonZero += nonZero;
    all.least = Math.min(all.least, least);
  }
  const lines = body > 0 ? 0 : linesIn(chunk, from, split.end);
  return { file, body, sums, isExact: rest === 0, tail, lines, converted: [], isLast };
}

/** The rough sum of a column, if it has numbers. */
export function sumOf(arena: Arena, { values, validity, storage, length }: Column, type: DataType): number | undefined {
  return isNumeric(type) ? arena.kernels.roughSum(values, validity, storage, length) / 10 ** scaleOf(type) : undefined;
}

/** A row at the end of the file whose label stands in a column that holds no text. To convert it would only hide that. */
export function findMisplacedLabel(
  chunk: TextChunk<CsvFileDetails>,
  split: CsvRows,
  { to }: DecodeRange,
  { body, tail }: RowsSummary,
): InvalidRow | undefined {
  const index = tail.findIndex(({ label }) => chunk.details.totals!.valuePlaces.includes(label));
  if (index < 0 || !chunk.isLast || split.end < to) return undefined;
  const bounds = split.boundsOf(body + index);
  const lines = linesIn(chunk, bounds.start, chunk.length);
  return lines > LONGEST_TAIL
    ? undefined
    : { ...bounds, error: totalsError(chunk.details, { ...tail[index]!, lines }) };
}

function tailRowOf(chunk: TextChunk<CsvFileDetails>, split: CsvRows, row: number): TailRow | undefined {
  const cells = split.cellsOf(row, MOST_COLUMNS).map(({ text }) => text.trim());
  const label = cells.findIndex(hasTotalLabel);
  const filled = cells.filter((text) => text !== '').length;
  const isSummary = label >= 0 || cells.some(isSummaryLabel);
  if (!isSummary && filled > NOTE_CELLS) return undefined;
  const amounts = split.sums(chunk.details.totals!.decimals, row, row + 1, 1);
  if (!isSummary && filled > 1 && amounts.some(({ count }) => count > 0)) return undefined;
  const start = split.offsetOf(row);
  // Only a labelled row is ever named in an error.
  const [place, lines] = label < 0 ? ['', 0] : [chunk.placeAt(start), linesIn(chunk, start, split.end)];
  return { cells, amounts, label, isSummary, place, lines };
}

function linesIn(chunk: TextChunk, start: number, end: number): number {
  return chunk.bytes.toString('latin1', start, end).match(/[!-\xff].*/g)?.length ?? 0;
}

export function totalsError(
  { names, dialect }: CsvFileDetails,
  { cells, label, place, lines }: TailRow,
  followsSubtotals = false,
): SpillwayError {
  const where = `${describeValue(cells[label])} in column ${quote(names[label] || `column${label + 1}`)}`;
  const problem = `${place}: this looks like a row of totals, with ${where}, and would be counted as data.`;
  const filtering = 'pass skipFooter: 0, which keeps every row, and filter out the totals';
  const skipping = `If every file ends this way, pass skipFooter: ${dialect.footer + lines} to leave it out.`;
  const advice = followsSubtotals
    ? `There seem to be subtotals too, so ${filtering}.`
    : `${skipping} Otherwise ${filtering}.`;
  return new SpillwayError('INVALID_VALUE', `${problem} ${advice}`);
}
