// Totals below a table would double every sum without a word, and a note would be a row of nulls. The last rows are
// held back until the sheet ends, so that they can be left out or refused. A company may be called Total too, so a row
// is refused only if a formula adds up the cells above it, or if it has a label and figures that fit one.
import { describeValue } from '../../../errors/messages.js';
import { SpillwayError } from '../../../errors/spillway-error.js';
import { formatSize, MIB } from '../../../memory/sizes.js';
import { hasTotalLabel, isGrandTotal, isPlainTotal, isSummaryLabel, isTotalLabel } from '../../csv/total-labels.js';
import { limitExceeded } from './archive/limits.js';
import { addressOf, isBlank, type SheetCell } from './sheet/cells.js';
import type { SheetRow } from './sheet/worksheet.js';

/** What the numbers of a column come to. */
interface ColumnSum {
  sum: number;
  terms: number;
  least: number;
}

/** Totals may be followed by other summaries and by notes, but not by more rows than this in all. */
const LONGEST_TAIL = 20;
const MOST_HELD = 32 * MIB;
/** A sum up to this is often matched by chance, as in rows numbered 1, 2 and 3. */
const CHANCE_SUM = 3;
/** How far a total may be from the sum of numbers that were rounded. */
const ROUNDING_ERROR = 1e-4;
/** What a row of totals has in place of a number. */
const FILLER = /^(?:[^\p{L}\p{N}]*|n\/?a|\d+ \p{L}+)$/iu;
const FILTERING = 'pass skipFooter: 0, which keeps every row, and filter out';

const filledIn = ({ cells }: SheetRow): SheetCell[] => cells.filter((cell) => !isBlank(cell));
const labelIn = ({ cells }: SheetRow): SheetCell | undefined =>
  cells.find(({ kind, text }) => kind === 'text' && hasTotalLabel(text.trim()));

/** It may be stored as text. NaN if there is none. */
function amountIn(cell: SheetCell): number {
  if (cell.kind !== 'text') return cell.number;
  return /^\s*[-+.]?\d/.test(cell.text) ? Number(cell.text) : Number.NaN;
}

/** Watches the rows of one sheet below its header, but for the empty ones. */
export class SheetFooter {
  readonly #skipped: number;
  readonly #checks: boolean;
  readonly #held: SheetRow[] = [];
  #heldBytes = 0;
  /** Of the rows that have been let go. */
  readonly #sums: (ColumnSum | undefined)[] = [];
  #last: SheetRow | undefined;

  constructor(skipFooter: number | undefined) {
    this.#skipped = skipFooter ?? 0;
    this.#checks = skipFooter !== 0;
  }

  /** Takes a row, and gives those that are now known not to be the footer. */
  add(row: SheetRow): SheetRow[] {
    if (!this.#checks) return [row];
    const held = this.#held;
    held.push(row);
    this.#heldBytes += row.size;
    const released: SheetRow[] = [];
    while (held.length > this.#skipped + LONGEST_TAIL || this.#heldBytes > MOST_HELD) {
      if (held.length <= this.#skipped)
        throw limitExceeded(`The rows of skipFooter take more than ${formatSize(MOST_HELD)}, which is the limit.`);
      const first = held.shift()!;
      this.#heldBytes -= first.size;
      released.push(this.#release(first));
    }
    return released;
  }

  /** The rest of the table, once the sheet has ended. */
  end(): SheetRow[] {
    const rows = this.#held.slice(0, Math.max(0, this.#held.length - this.#skipped));
    const isData = (row: SheetRow): boolean =>
      filledIn(row).length > 2 &&
      !labelIn(row) &&
      !row.cells.some(({ isSum, text }) => isSum || isSummaryLabel(text.trim()));
    const tail = rows.findLastIndex(isData) + 1;
    for (const [index, row] of rows.entries()) {
      const rest = rows.slice(index + 1);
      const problem = index >= tail ? (this.#asTotals(row, rest) ?? this.#asNote(row, rest)) : undefined;
      if (problem === undefined) {
        this.#release(row);
        continue;
      }
      const skipping = `To leave it out, with the rows below it, pass skipFooter: ${this.#held.length - index}.`;
      const advice = `${skipping} Otherwise ${FILTERING} what is not data.`;
      throw new SpillwayError('INVALID_VALUE', `Row ${row.number} ${problem}, and would be counted as data. ${advice}`);
    }
    return rows;
  }

  #release(row: SheetRow): SheetRow {
    for (const cell of row.cells) {
      if (cell.isSum) {
        const problem = `Row ${row.number} looks like a row of subtotals, since ${sumReason(cell)}`;
        const advice = `To read the sheet, ${FILTERING} the totals.`;
        throw new SpillwayError('INVALID_VALUE', `${problem}, and would be counted as data. ${advice}`);
      }
      const amount = amountIn(cell);
      if (Number.isNaN(amount)) continue;
      this.#sums[cell.column] ??= { sum: 0, terms: 0, least: Infinity };
      const column = this.#sums[cell.column]!;
      column.sum += amount;
      column.terms++;
      column.least = Math.min(column.least, amount);
    }
    this.#last = row;
    return row;
  }

  #asTotals(row: SheetRow, below: readonly SheetRow[]): string | undefined {
    // Amounts below it are data, unless they are summaries too.
    const isLikeData = (other: SheetRow): boolean =>
      other.cells.some((cell) => !Number.isNaN(amountIn(cell))) &&
      !other.cells.some(({ isSum, text }) => isSum || hasTotalLabel(text.trim()) || isSummaryLabel(text.trim()));
    if (!this.#last || below.some(isLikeData)) return undefined;
    const sum = row.cells.find(({ isSum }) => isSum);
    if (sum) return `looks like a row of totals, since ${sumReason(sum)}`;
    const label = labelIn(row);
    if (!label) return undefined;
    const text = label.text.trim();
    const others = filledIn(row).filter((cell) => cell !== label);
    const isTotal =
      others.some((cell) => this.#addsUp(cell, isTotalLabel(text) ? 2 : 3)) ||
      (isGrandTotal(text) && others.length > 0) ||
      (isPlainTotal(text) && filledIn(this.#last).length > 1 && others.every((cell) => this.#isFigure(cell, label)));
    return isTotal ? `looks like a row of totals, with ${describeValue(text)} in cell ${addressOf(label)}` : undefined;
  }

  /** A note is words alone in a row, set off from a wider table by an empty row or by being merged across it. */
  #asNote(row: SheetRow, below: readonly SheetRow[]): string | undefined {
    const isAlone = (other: SheetRow): boolean => filledIn(other).length === 1;
    const [cell] = filledIn(row);
    if (!this.#last || isAlone(this.#last) || cell?.kind !== 'text' || !/\S[\s:]+\S|:$/.test(cell.text))
      return undefined;
    const isSetOff = row.number > this.#last.number + 1 || row.covered.some(({ origin }) => origin === cell);
    const isNote = isAlone(row) ? isSetOff || cell.text.includes(': ') : isSetOff && cell.text.trim().endsWith(':');
    if (!isNote || !below.every((other) => filledIn(other).length <= 2)) return undefined;
    return `looks like a note below the table, with ${describeValue(cell.text)} in cell ${addressOf(cell)}`;
  }

  #addsUp(cell: SheetCell, leastTerms: number): boolean {
    const [amount, column] = [amountIn(cell), this.#sums[cell.column]];
    if (!column || column.terms < leastTerms || Math.abs(amount) <= CHANCE_SUM) return false;
    return Math.abs(column.sum - amount) <= ROUNDING_ERROR * Math.abs(amount);
  }

  /** No sum, mean or maximum is below all the positive numbers that it is of, and none stands before its label. */
  #isFigure(cell: SheetCell, label: SheetCell): boolean {
    const amount = amountIn(cell);
    if (Number.isNaN(amount)) return cell.kind !== 'text' || FILLER.test(cell.text.trim());
    return cell.column > label.column && (amount <= 0 || amount >= (this.#sums[cell.column]?.least ?? 0));
  }
}

const sumReason = (cell: SheetCell): string => `cell ${addressOf(cell)} adds up the cells above it`;
