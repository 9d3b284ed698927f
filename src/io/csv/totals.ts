// A row of totals at the end of a file would double every sum without a word. A company may be called Total too, so a
// row is refused only if it has nothing but the label and figures, if its numbers add up the rows above it, or if its
// label cannot be data: it is `Grand Total`, or it stands in a column of numbers or dates.
import type { Column } from '../../compute/column/column.js';
import { describeValue } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { isNumeric } from '../../types/casts.js';
import { type DataType, scaleOf } from '../../types/data-type.js';
import { hasTextForm, type TextReading } from '../text/values.js';
import type { TextWindow } from '../text/window.js';
import type { CsvLayout } from './layout.js';
import type { CsvRows, Sum } from './split.js';
import {
  hasTotalLabel,
  isGrandTotal,
  isPlainTotal,
  isQualifiedTotal,
  isSummaryLabel,
  isTotalLabel,
} from './total-labels.js';

/** One of the last rows so far, which has a label or is only a note. */
interface TailRow {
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

/** A labelled row at the end of a file. */
export interface Suspect {
  readonly place: number;
  readonly label: string;
  readonly error: SpillwayError;
}

/** Totals may be followed by other summaries and by notes, but not by more rows than this in all. */
const LONGEST_TAIL = 20;
/** A note may have a label and a value, such as `Source,annual report`. */
const NOTE_CELLS = 2;
/** Only these first columns are looked at, so that wide files are not slowed. */
const MOST_COLUMNS = 256;
/** Columns that the run does not convert are added up for so many rows, and then estimated from one in `STRIDE`. */
const SUMMED_ROWS = 1024;
const STRIDE = 31;
/** The factor by which a total may differ from an estimate. No row of data comes that close to so large a sum. */
const ESTIMATE_ERROR = 2;
/** A column with fewer numbers besides 0 gives no estimate. */
const LEAST_ESTIMATED_TERMS = 32;
/** How far, as a share of it, a total may be from the sum of rounded numbers. */
const ROUNDING_ERROR = 0.005;
const FLOAT_ERROR = 1e-9;
/** A sum up to this is often matched by chance, as in rows numbered 1, 2 and 3. */
const CHANCE_SUM = 3;
/** What a row of totals has in place of a number: a mark such as `-`, or a figure such as `12 items` or `3:45`. */
const FILLER = /^(?:[^\p{L}\p{N}]*|n\/?a|nan|null|\d+ \p{L}+|[a-z]{3} [\d.,]+|\d+(?::\d\d)+|[\d.]+e[+-]?\d+)$/iu;
/** A line of words, where a row of data with one field would have a name. */
const NOTE = /[\s:]/;

/** Watches the rows of one file. */
export class TotalsCheck {
  readonly #window: TextWindow;
  readonly #layout: CsvLayout;
  readonly #readings: readonly (TextReading | undefined)[];
  readonly #decimals: string;
  /** Of the rows above the tail. */
  readonly #sums: Sum[];
  /** Of all rows, for the columns that the run converts. */
  readonly #converted = new Map<number, number>();
  #rows = 0;
  #tail: TailRow[] = [];

  /** `readings` has that of each place, as far as they are known. */
  constructor(window: TextWindow, layout: CsvLayout, readings: readonly (TextReading | undefined)[]) {
    this.#window = window;
    this.#layout = layout;
    this.#readings = readings;
    const places = layout.names.slice(0, MOST_COLUMNS).map((_, place) => readings[place]);
    const usual = layout.dialect.delimiter === ';' ? ',' : '.';
    this.#decimals = places
      .map((reading) => reading?.decimal ?? (reading && isNumeric(reading.type) ? '.' : usual))
      .join('');
    this.#sums = places.map(() => ({ sum: 0, count: 0, nonZero: 0, least: Infinity }));
  }

  /** Takes note of every split, even one without rows. */
  addRows(split: CsvRows): void {
    const tail: TailRow[] = [];
    let body = split.count;
    for (let row: TailRow | undefined; body > 0 && tail.length < LONGEST_TAIL; body--) {
      row = this.#tailRowOf(split, body - 1);
      if (!row) break;
      tail.unshift(row);
    }
    const earlier = this.#tail.splice(0, body > 0 ? Infinity : this.#tail.length + tail.length - LONGEST_TAIL);
    for (const { amounts } of earlier) this.#add(amounts, 1, 1);
    for (const row of this.#tail) if (row.label >= 0) row.lines += this.#linesIn(0, split.end);
    this.#tail.push(...tail);

    const summed = Math.min(body, Math.max(0, SUMMED_ROWS - this.#rows));
    if (summed > 0) this.#add(split.sums(this.#decimals, 0, summed, 1), summed, 1);
    const rest = body - summed;
    if (rest > 0) this.#add(split.sums(this.#decimals, summed, body, STRIDE), rest, rest / Math.ceil(rest / STRIDE));
  }

  /** Takes note of what the last split's fields at a place were converted to. */
  addValues(arena: Arena, place: number, { values, validity, storage, length }: Column, type: DataType): void {
    if (!isNumeric(type)) return;
    const sum = arena.kernels.roughSum(values, validity, storage, length) / 10 ** scaleOf(type);
    this.#converted.set(place, (this.#converted.get(place) ?? 0) + sum);
  }

  /** The labelled rows at the end, once that is reached. */
  get suspects(): Suspect[] {
    const labelled = this.#tail.filter(({ label }) => label >= 0);
    return labelled.map((row) => ({ place: row.label, label: row.cells[row.label]!, error: this.#error(row) }));
  }

  /** Fails if a row at the end, once that is reached, has its label in a column that holds no text. */
  checkLabels(): void {
    const found = this.suspects.find(({ place }) => {
      const type = this.#readings[place]?.type;
      return type !== undefined && type.kind !== 'string' && hasTextForm(type);
    });
    if (found) throw found.error;
  }

  /** Fails if the file, whose end is reached, ends in totals. */
  check(): void {
    this.checkLabels();
    for (const [index, row] of this.#tail.entries()) {
      if (row.label < 0) continue;
      if (this.#addsUp(index, 1)) throw this.#error(row);
      // Subtotals count every row a second time.
      if (this.#followsSubtotals(index) && this.#addsUp(index, 2)) throw this.#error(row, true);
      if (isGrandTotal(row.cells[row.label]!) && row.amounts.some(({ count }) => count > 0)) throw this.#error(row);
    }
    const unsummed = this.#tail.find((row, index) => row.label >= 0 && this.#isOnlyFigures(index));
    const totals = this.#tail.filter(({ cells, label }) => label >= 0 && isTotalLabel(cells[label]!));
    if (unsummed) throw this.#error(unsummed, totals.length > 1);
  }

  #tailRowOf(split: CsvRows, row: number): TailRow | undefined {
    const cells = split.cellsOf(row, MOST_COLUMNS).map(({ text }) => text.trim());
    const label = cells.findIndex(hasTotalLabel);
    const filled = cells.filter((text) => text !== '').length;
    const isSummary = label >= 0 || cells.some(isSummaryLabel);
    if (!isSummary && filled > NOTE_CELLS) return undefined;
    const amounts = split.sums(this.#decimals, row, row + 1, 1);
    if (!isSummary && filled > 1 && amounts.some(({ count }) => count > 0)) return undefined;
    const start = split.offsetOf(row);
    // Only a labelled row is ever named in an error.
    const [place, lines] = label < 0 ? ['', 0] : [this.#window.placeAt(start), this.#linesIn(start, split.end)];
    return { cells, amounts, label, isSummary, place, lines };
  }

  #linesIn(start: number, end: number): number {
    return this.#window.bytes.toString('latin1', start, end).match(/[!-\xff].*/g)?.length ?? 0;
  }

  #add(sums: readonly Sum[], rows: number, weight: number): void {
    for (const [place, { sum, nonZero, least }] of sums.entries()) {
      const all = this.#sums[place]!;
      all.sum += weight * sum;
      all.nonZero += nonZero;
      all.least = Math.min(all.least, least);
    }
    this.#rows += rows;
  }

  /**
   * Whether a row of the tail has a plain label and then only figures. They need not add up: they may be averages,
   * counts, or the totals of more rows than were exported. But none of those is below all the positive numbers that it
   * sums up.
   */
  #isOnlyFigures(index: number): boolean {
    const { cells, amounts, label } = this.#tail[index]!;
    const [above, below] = [this.#tail.slice(0, index), this.#tail.slice(index + 1)];
    const isFigure = (text: string, place: number): boolean => {
      if (place === label || FILLER.test(text) || hasTotalLabel(text)) return true;
      const { sum, count } = amounts[place] ?? { sum: 0, count: 0 };
      if (count === 0 || place < label) return false;
      const least = Math.min(this.#sums[place]!.least, ...above.map((row) => row.amounts[place]!.least));
      return sum <= 0 || sum >= least || least === Infinity;
    };
    const isNote = (row: TailRow): boolean => {
      const [first = '', ...others] = row.cells.filter((text) => text !== '');
      return row.isSummary || (NOTE.test(first) && others.length === 0);
    };
    const isListItem = this.#layout.names.length === 1 && (below.length > 0 || isTotalLabel(cells[label]!));
    const followsData = this.#rows > 0 || above.some(({ isSummary }) => !isSummary);
    return isPlainTotal(cells[label]!) && !isListItem && followsData && cells.every(isFigure) && below.every(isNote);
  }

  #followsSubtotals(index: number): boolean {
    const { cells, label } = this.#tail[index]!;
    const above = this.#tail[index - 1];
    const subtotal = above?.cells[above.label];
    return isGrandTotal(cells[label]!) || (subtotal !== undefined && subtotal !== cells[label]);
  }

  /** Whether the rows above one of the tail add up to its numbers, so many times over. */
  #addsUp(index: number, times: number): boolean {
    const { cells, amounts, label } = this.#tail[index]!;
    const [above, below] = [this.#tail.slice(0, index), this.#tail.slice(index)];
    const numbers = [...amounts.entries()].filter(([, { count }]) => count > 0);
    const matches = numbers.flatMap(([place, { sum: total }]) => {
      const add = (rows: readonly TailRow[], part: keyof Sum) =>
        rows.reduce((sum, row) => sum + row.amounts[place]![part], 0);
      const isSummed = this.#rows <= SUMMED_ROWS;
      const converted = isSummed ? undefined : this.#converted.get(place);
      const sum = converted === undefined ? this.#sums[place]!.sum + add(above, 'sum') : converted - add(below, 'sum');
      const terms = this.#sums[place]!.nonZero + add(above, 'nonZero');
      const isMatch =
        isSummed || converted !== undefined
          ? Math.abs(sum / times - total) <= this.#tolerance(cells[place]!, total, place)
          : terms >= LEAST_ESTIMATED_TERMS && Math.abs(Math.log(sum / times / total)) < Math.log(ESTIMATE_ERROR);
      return isMatch && terms > 0 ? [{ place, terms, mayBeChance: terms < 2 || isSmall(total) }] : [];
    });
    // A longer label could be any name, and so takes more to be believed.
    if (!isTotalLabel(cells[label]!)) {
      const leastTerms = isQualifiedTotal(cells[label]!) ? 2 : 3;
      return matches.some(({ terms, mayBeChance }) => !mayBeChance && terms >= leastTerms);
    }
    const isWhole = matches.length === numbers.length;
    return matches.some(({ place, mayBeChance }) => !mayBeChance || (isWhole && place > label));
  }

  /** Each number may have been rounded to the total's last digit. */
  #tolerance(text: string, total: number, place: number): number {
    const decimals = /^\d*/.exec(text.split(this.#decimals[place]!)[1] ?? '')![0].length;
    const rounding = (10 ** -decimals * (this.#rows + 1)) / 2;
    return Math.min(rounding, ROUNDING_ERROR * Math.abs(total)) + FLOAT_ERROR * (1 + Math.abs(total));
  }

  #error({ cells, label, place, lines }: TailRow, followsSubtotals = false): SpillwayError {
    const { names, dialect } = this.#layout;
    const where = `${describeValue(cells[label])} in column ${quote(names[label] ?? `column${label + 1}`)}`;
    const problem = `${place}: this looks like a row of totals, with ${where}, and would be counted as data.`;
    const filtering = 'pass skipFooter: 0, which keeps every row, and filter out the totals';
    const skipping = `If every file ends this way, pass skipFooter: ${dialect.footer + lines} to leave it out.`;
    const advice = followsSubtotals
      ? `There seem to be subtotals too, so ${filtering}.`
      : `${skipping} Otherwise ${filtering}.`;
    return new SpillwayError('INVALID_VALUE', `${problem} ${advice}`);
  }
}

function isSmall(total: number): boolean {
  return Number.isInteger(total) && Math.abs(total) <= CHANCE_SUM;
}
