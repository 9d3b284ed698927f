import type { BatchLimits } from '../../compute/column/batch-limits.js';
import { type Column, makeColumn } from '../../compute/column/column.js';
import type { SpillwayError } from '../../errors/spillway-error.js';
import { MAX_CSV_FIELDS, SplitMode, SplitStop, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { settledLength, type TextSpan } from '../text/span.js';
import { codeOf, type TextSlices } from '../text/values.js';

export interface Dialect {
  readonly delimiter: string;
  readonly quote: string | undefined;
  /** What makes the quote, or itself, plain text inside quotes. */
  readonly escape: string | undefined;
  readonly comment: string | undefined;
  /** `SplitMode` flags. */
  readonly mode: number;
  /** How many lines at the end of the file are left alone. */
  readonly footer: number;
}

/** How many fields a row may have, and which of them belong to no column and so must be empty. */
export interface RowShape {
  readonly least: number;
  readonly most: number;
  /** No field from this place on has a column. */
  readonly width: number;
  /** Nor have those at these places. */
  readonly gaps: readonly number[];
}

export interface Cell {
  readonly text: string;
  readonly isQuoted: boolean;
}

export interface RowBounds {
  readonly start: number;
  readonly end: number;
}

interface ByteRange {
  readonly from: number;
  readonly to: number;
  /** Whether a row ends where the range does. */
  readonly isWhole: boolean;
}

/** What the numbers at one place come to. */
export interface Sum {
  sum: number;
  count: number;
  nonZero: number;
  least: number;
}

/** The kernel's lists may run over by so many entries. */
const OVERRUN = 80;
const SUM_BYTES = 32;
const SPACE = 0x20;
const QUOTED = 2 ** 31;

/** The first whole rows of a span, as the places of their fields. It is good until the span moves. */
export class CsvRows {
  readonly count: number;
  /** Where in the span the rows, and any lines that were passed over, end. */
  readonly end: number;
  readonly stop: SplitStop;
  /** How many blank lines and empty rows were passed over. With `KeepInner`, they all come before the rows. */
  readonly skipped: number;
  readonly #lastField: number;
  /** How many bounds lie from one row to the next, if all rows are alike in that and in their width, or else 0. */
  readonly #stride: number;
  readonly #arena: Arena;
  readonly #span: TextSpan;
  readonly #dialect: Dialect;
  readonly #bounds: Address;
  readonly #rows: Address;
  /** What the kernels that read fields take. */
  readonly #split: readonly [data: Address, bounds: Address, rows: Address, quote: number, trims: boolean];
  #scratch = { address: 0, size: 0 };

  /**
   * Takes as many rows from `from` on as the limits allow, and one at least if there is one. With `to`, the bytes up to
   * there are whole rows. Without it, they end above the footer, and more may follow.
   */
  static of(arena: Arena, span: TextSpan, dialect: Dialect, limits: BatchLimits, from = 0, to?: number): CsvRows {
    const above = to ?? lengthAbove(span, dialect.footer);
    const isWhole = to !== undefined || span.isLast;
    const range = { from, to: isWhole ? above : settledLength(span.bytes.subarray(0, above)), isWhole };
    let room = Math.min(Math.ceil(limits.bytes / 8), Math.max(0, range.to - from) + 2);
    for (; ; room = Math.min(4 * room, MAX_CSV_FIELDS + 1)) {
      const split = new CsvRows(arena, span, dialect, range, room, Math.min(limits.rows, room));
      if (split.count > 0 || split.stop !== SplitStop.Full || room > MAX_CSV_FIELDS) return split;
    }
  }

  private constructor(
    arena: Arena,
    span: TextSpan,
    dialect: Dialect,
    { from, to, isWhole }: ByteRange,
    fields: number,
    rows: number,
  ) {
    const { heap, kernels } = arena;
    this.#arena = arena;
    this.#span = span;
    this.#dialect = dialect;
    const result = arena.allocate(16 + 4 * (rows + OVERRUN) + 8 * rows);
    this.#bounds = arena.allocate(4 * (fields + OVERRUN));
    this.#rows = result + 16;
    this.#split = [
      span.address,
      this.#bounds,
      this.#rows,
      codeOf(dialect.quote),
      (dialect.mode & SplitMode.Trim) !== 0,
    ];
    const mode = dialect.mode | (isWhole ? SplitMode.Last : 0);
    const room = [this.#bounds, fields, this.#rows + 8 * rows, this.#rows, rows] as const;
    this.stop = kernels.csvSplit(result, span.address, from, to, ...marksOf(dialect), mode, ...room);
    this.count = heap.u32(result);
    this.end = heap.u32(result + 4);
    this.#lastField = heap.u32(result + 8);
    this.skipped = heap.u32(result + 12);
    this.#stride = kernels.csvStride(this.#rows, this.count);
  }

  /**
   * What is wrong with the row after these, if anything is known to be. Unless `seesAll`, a quote that is open where the
   * bytes end is known to be closed wrongly later.
   */
  faultOf(seesAll: boolean): SpillwayError | undefined {
    const span = this.#span;
    if (this.stop === SplitStop.Starved || (this.stop === SplitStop.Full && this.count > 0)) return undefined;
    if (this.stop === SplitStop.Full)
      return span.error('LIMIT_EXCEEDED', this.end, `the row has over ${MAX_CSV_FIELDS} fields.`);
    const [problem, cause] =
      this.stop === SplitStop.OpenQuote && seesAll
        ? ['a quote is opened and never closed', 'The file may be cut short']
        : ['a quoted field goes on after its closing quote', 'A quote inside one must be doubled'];
    const advice =
      escapeAdvice(span, this.#dialect, this.end, this.faultyRow.end) ??
      `${cause}. If quotes are plain text, pass quote: false.`;
    return span.error('CORRUPT_DATA', this.#lastField, `${problem}. ${advice}`);
  }

  /** A row with a fault is taken to end with the line on which its last field starts. */
  get faultyRow(): { end: number; isUnclosed: boolean } {
    return { end: this.#span.lineEnd(this.#lastField), isUnclosed: this.stop === SplitStop.OpenQuote };
  }

  /** Where in the span a row starts, and where the line after it does. */
  boundsOf(row: number): RowBounds {
    return { start: this.offsetOf(row), end: this.#span.lineEnd(this.#boundOf(row, this.widthOf(row))) };
  }

  /** The bounds of the row that has an offset, or of the line, if that was passed over. */
  rowAround(offset: number): RowBounds {
    let row = 0;
    while (row < this.count && this.offsetOf(row) <= offset) row++;
    const bounds = row > 0 ? this.boundsOf(row - 1) : undefined;
    if (bounds && offset < bounds.end) return bounds;
    return { start: this.#span.lineStart(offset), end: this.#span.lineEnd(offset) };
  }

  widthOf(row: number): number {
    return this.#arena.heap.u32(this.#rows + 8 * row + 4);
  }

  /** Where in the span a field starts, or the row's last if it has no such field. */
  offsetOf(row: number, place = 0): number {
    return (this.#boundOf(row, Math.min(place, this.widthOf(row) - 1)) + 1) >>> 0;
  }

  /** A row's fields, for headers and messages. It is too slow for data. */
  cellsOf(row: number, most = MAX_CSV_FIELDS): Cell[] {
    const { bytes } = this.#span;
    const { heap, kernels } = this.#arena;
    const length = Math.min(most, this.widthOf(row));
    const fields = this.#scratchOf(8 * length);
    kernels.csvRowFields(fields, ...this.#split, row, length);
    return Array.from({ length }, (_, place) => {
      const end = heap.u32(fields + 8 * place + 4);
      const text = bytes.toString('utf8', heap.u32(fields + 8 * place), end % QUOTED);
      return end >= QUOTED ? { text: unescaped(text, this.#dialect), isQuoted: true } : { text, isQuoted: false };
    });
  }

  /** The first row that does not have the shape. */
  findRagged({ least, most, width, gaps }: RowShape): number | undefined {
    if (this.#stride > 0 && gaps.length === 0 && least === width && this.widthOf(0) === width) return undefined;
    const arena = this.#arena;
    const shape = [least, most, width, gaps.length > 0 ? arena.words(gaps) : 0, gaps.length] as const;
    const row = arena.kernels.csvFindRagged(...this.#split, this.count, ...shape);
    return row < this.count ? row : undefined;
  }

  /** The fields at one place where they lie, with any quotes and padding, if the rows are evenly spaced. */
  slices(arena: Arena, place: number): TextSlices | undefined {
    // Such a quote could be taken for a part of a value.
    if (this.#stride === 0 || place >= this.widthOf(0) || /[\w.,:+-]/.test(this.#dialect.quote ?? '')) return undefined;
    const { count: length } = this;
    const [offsets, stride] = [this.#bounds + 4 * (arena.heap.u32(this.#rows) + place), 4 * this.#stride];
    const bits = arena.allocate(4 * Math.ceil(length / 32));
    const validity = arena.kernels.markFilled(bits, offsets, stride, 1, length) === length ? 0 : bits;
    return { data: this.#span.address, offsets, stride, gap: 1, validity, length };
  }

  /** The length of the fields at one place together. */
  bytesAt(place: number): number {
    return this.#arena.kernels.csvColumnBytes(this.#bounds, this.#rows, this.count, place);
  }

  /** The fields at one place, as strings. Unless they are to stay text, `""` is null and padding is dropped. */
  column(arena: Arena, place: number, isText: boolean, nulls: Column | undefined): Column {
    const { count } = this;
    const [text, offsets] = [arena.allocate(this.bytesAt(place)), arena.allocate(4 * (count + 1))];
    const validity = arena.allocate(4 * Math.ceil(count / 32));
    const [, , escaper] = marksOf(this.#dialect);
    const words = [nulls?.values ?? 0, nulls?.offsets ?? 0, nulls?.length ?? 0] as const;
    const valid = arena.kernels.csvColumn(
      text,
      offsets,
      validity,
      ...this.#split,
      escaper,
      count,
      place,
      isText,
      ...words,
    );
    return makeColumn(StorageType.Bytes, count, valid === count ? 0 : validity, text, offsets);
  }

  /** Roughly adds up the numbers in every `stride`th row of a range. `decimals` has the mark of each wanted place. */
  sums(decimals: string, from: number, to: number, stride: number): Sum[] {
    const arena = this.#arena;
    const width = decimals.length;
    const sums = this.#scratchOf((SUM_BYTES + 1) * width);
    const marks = sums + SUM_BYTES * width;
    arena.heap.bytes(marks, width).write(decimals, 'latin1');
    arena.kernels.csvSums(sums, marks, width, ...this.#split, from, to, stride);
    const parts = arena.heap.view(Float64Array, sums, 4 * width);
    return Array.from({ length: width }, (_, place) => ({
      sum: parts[4 * place]!,
      count: parts[4 * place + 1]!,
      nonZero: parts[4 * place + 2]!,
      least: parts[4 * place + 3]!,
    }));
  }

  /** The offset of the separator before a field, or after the last. */
  #boundOf(row: number, place: number): number {
    const { heap } = this.#arena;
    return heap.u32(this.#bounds + 4 * (heap.u32(this.#rows + 8 * row) + place));
  }

  /** One block serves every call, since a split may be asked about each of its last rows. */
  #scratchOf(size: number): Address {
    if (size > this.#scratch.size) this.#scratch = { address: this.#arena.allocate(size), size };
    return this.#scratch.address;
  }
}

/** A dialect's characters, as kernels take them. */
export function marksOf({ delimiter, quote, escape: escaper, comment }: Dialect): [number, number, number, number] {
  return [codeOf(delimiter), codeOf(quote), codeOf(escaper ?? quote), codeOf(comment)];
}

function unescaped(text: string, { quote, escape: escaper = quote }: Dialect): string {
  if (!text.includes(quote!) && !text.includes(escaper!)) return text;
  const [mark, other] = [quote!, escaper!].map((character) => `\\x${codeOf(character).toString(16).padStart(2, '0')}`);
  return text.replace(new RegExp(`[${mark}${other}](${mark})|${other}(${other})`, 'g'), '$1$2');
}

/** What to do about a row that cannot be read, if it seems to have backslashes before its quotes. */
export function escapeAdvice(span: TextSpan, dialect: Dialect, start: number, end: number): string | undefined {
  if (dialect.escape !== undefined || dialect.quote === undefined) return undefined;
  const isEscaped = span.bytes.subarray(start, end).includes(`\\${dialect.quote}`);
  return isEscaped ? "If a backslash escapes quotes, as Spark writes them, pass escape: '\\\\'." : undefined;
}

/** How much of the span lies above its last few lines that are not blank. Any of those could be the file's last. */
export function lengthAbove(span: TextSpan, lines: number): number {
  if (lines === 0) return span.length;
  const { bytes } = span;
  let end = bytes.length;
  for (let left = lines; left > 0 && end > 0; left--) {
    while (end > 0 && bytes[end - 1]! <= SPACE) end--;
    end = span.lineStart(end);
  }
  return end;
}
