// A row of totals at the end of a file would double every sum without a word. A company may be called Total too, so a
// row is refused only if it has nothing but the label and figures, if its numbers add up the rows above it, or if its
// label cannot be data: it is `Grand Total`, or it stands in a column of numbers or dates.
import type { SpillwayError } from '../../errors/spillway-error.js';
import type { CsvFileDetails } from './checked-rows.js';
import type { Sum } from './split.js';
import { hasTotalLabel, isGrandTotal, isPlainTotal, isQualifiedTotal, isTotalLabel } from './total-labels.js';
import { LONGEST_TAIL, type RowsSummary, type TailRow, type TotalsWatch, totalsError } from './totals-summary.js';

/** A labelled row at the end of a file. */
export interface Suspect {
  readonly place: number;
  readonly label: string;
  readonly error: SpillwayError;
}

/** In a longer file, the columns that the run does not convert are only estimated. */
const SUMMED_ROWS = 1024;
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

/** Puts together the summaries of one file's rows, and judges its last ones. */
export class TotalsCheck {
  readonly #file: CsvFileDetails;
  readonly #watch: TotalsWatch;
  /** Of the rows above the tail. */
  readonly #sums: Sum[];
  /** Of all rows, for the columns that the run converts. */
  readonly #converted = new Map<number, number>();
  #rows = 0;
  #isExact = true;
  #tail: TailRow[] = [];

  constructor(file: CsvFileDetails, watch: TotalsWatch) {
    this.#file = file;
    this.#watch = watch;
    this.#sums = Array.from(watch.decimals, () => ({ sum: 0, count: 0, nonZero: 0, least: Infinity }));
  }

  /** Takes note of every summary in turn, even one without rows. */
  add({ body, sums, isExact, tail, lines, converted }: RowsSummary): void {
    const earlier = this.#tail.splice(0, body > 0 ? Infinity : this.#tail.length + tail.length - LONGEST_TAIL);
    for (const { amounts } of earlier) this.#add(amounts, 1);
    for (const row of this.#tail) if (row.label >= 0) row.lines += lines;
    this.#tail.push(...tail);
    this.#add(sums, body);
    this.#isExact &&= isExact;
    for (const [place, sum] of converted) this.#converted.set(place, (this.#converted.get(place) ?? 0) + sum);
  }

  /** The labelled rows at the end, once that is reached. */
  get suspects(): Suspect[] {
    const labelled = this.#tail.filter(({ label }) => label >= 0);
    return labelled.map((row) => ({ place: row.label, label: row.cells[row.label]!, error: this.#error(row) }));
  }

  /** Fails if the file, whose end is reached, ends in totals. */
  check(): void {
    const misplaced = this.#tail.find(({ label }) => this.#watch.valuePlaces.includes(label));
    if (misplaced) throw this.#error(misplaced);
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

  #add(sums: readonly Sum[], rows: number): void {
    for (const [place, { sum, nonZero, least }] of sums.entries()) {
      const all = this.#sums[place]!;
      all.sum += sum;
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
    const isListItem = this.#file.names.length === 1 && (below.length > 0 || isTotalLabel(cells[label]!));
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
      const isSummed = this.#isExact && this.#rows <= SUMMED_ROWS;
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
    const decimals = /^\d*/.exec(text.split(this.#watch.decimals[place]!)[1] ?? '')![0].length;
    const rounding = (10 ** -decimals * (this.#rows + 1)) / 2;
    return Math.min(rounding, ROUNDING_ERROR * Math.abs(total)) + FLOAT_ERROR * (1 + Math.abs(total));
  }

  #error(row: TailRow, followsSubtotals = false): SpillwayError {
    return totalsError(this.#file, row, followsSubtotals);
  }
}

function isSmall(total: number): boolean {
  return Number.isInteger(total) && Math.abs(total) <= CHANCE_SUM;
}
