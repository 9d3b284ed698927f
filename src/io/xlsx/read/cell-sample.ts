// Which type a column has, by its cells. Values that are stored as text are inferred as they are in CSV, together with
// the text of the typed cells, so that a column may have both.
import { describeValue } from '../../../errors/messages.js';
import type { Arena } from '../../../memory/arena.js';
import { BOOL, type DataType, FLOAT64, INTEGER, STRING } from '../../../types/data-type.js';
import { inferReading } from '../../text/infer.js';
import { ColumnSample } from '../../text/sample.js';
import { hasTextForm, type TextReading } from '../../text/values.js';
import { describeCell } from './cell-errors.js';
import type { XlsxReadOptions } from './options.js';
import { isBlank, isFault, type SheetCell, type SheetCellKind } from './sheet/cells.js';

/** A cell of the sample, with its file and its sheet. */
export interface SampledCell {
  readonly place: string;
  readonly cell: SheetCell;
}

/** How a column is read. With a doubt, which only the caller can settle, the reading is the likeliest. */
export interface CellReading {
  readonly reading: TextReading;
  readonly doubt?: (SampledCell & { readonly problem: string }) | undefined;
}

/** Typed cells that can share a column, and the type that holds any of them. */
interface CellGroup {
  readonly noun: string;
  readonly type: DataType;
}

const GROUPS: Partial<Record<SheetCellKind, CellGroup>> = {
  number: { noun: 'numbers', type: FLOAT64 },
  bool: { noun: 'booleans', type: BOOL },
  date: { noun: 'dates', type: { kind: 'timestamp', unit: 'us', zone: null } },
  time: { noun: 'times', type: { kind: 'time', unit: 'us' } },
  duration: { noun: 'durations', type: { kind: 'interval' } },
};
/** Text that may be a number, a date or a time. */
const VALUE = /^[-+−(]?\.?\d[\d\s.,':/TZe+)-]*$|^(?:true|false)$/i;
/** Digits that no number is written with, as in a postal code or a telephone number. */
const CODE = /^[+0]\d+$/;

/** The cells that one column has in the first rows. */
export class CellSample {
  readonly #options: XlsxReadOptions;
  readonly #declared: DataType | undefined;
  readonly #all = new ColumnSample<SampledCell>();
  readonly #texts = new ColumnSample<SampledCell>();
  /** Of the typed cells. */
  readonly #groups = new Map<SheetCellKind, { count: number; readonly first: SampledCell }>();
  /** The text that is no value. */
  #firstWord: SampledCell | undefined;
  #words = 0;
  #values = 0;
  #isAllQuoted = true;
  #showsDecimals = false;
  #hasFault = false;

  constructor(options: XlsxReadOptions, declared: DataType | undefined) {
    this.#options = options;
    this.#declared = declared;
  }

  add(cell: SheetCell, place: string): void {
    if (this.#declared?.kind === 'string' || isBlank(cell)) return;
    this.#hasFault ||= isFault(cell.kind);
    if (isFault(cell.kind)) return;
    const sampled = { cell, place };
    this.#all.add(spell(cell, this.#options.decimal), sampled);
    this.#isAllQuoted &&= cell.kind === 'text' && cell.style.isQuoted;
    if (cell.kind === 'text') {
      const text = cell.text.trim();
      this.#texts.add(text, sampled);
      if (VALUE.test(text)) return void this.#values++;
      this.#words++;
      this.#firstWord ??= sampled;
      return;
    }
    const kind = cell.kind === 'timestamp' ? 'date' : cell.kind;
    if (!this.#groups.has(kind)) this.#groups.set(kind, { count: 0, first: sampled });
    this.#groups.get(kind)!.count++;
    this.#values++;
    this.#showsDecimals ||= cell.style.format.showsDecimals === true;
  }

  infer(arena: Arena): CellReading {
    if (this.#declared) return this.#inferFrom(arena, this.#texts, this.#declared);
    const plain = (type: DataType): CellReading => ({ reading: { type, forbidden: 0 } });
    // Formulas mostly give numbers. As text, a sum of them would be refused before the cell at fault is named.
    if (this.#all.isEmpty && this.#hasFault) return plain(FLOAT64);
    if (this.#isAllQuoted && !this.#all.isEmpty) return plain(STRING);
    const [[kind] = [], rival] = [...this.#groups].sort(([, one], [, other]) => other.count - one.count);
    const group = kind && GROUPS[kind];
    if (rival) return { ...plain(group!.type), doubt: strayAmong(rival[1].first, group!.noun) };
    if (kind === 'duration' && this.#texts.isEmpty) return plain(group!.type);
    if (kind === 'time') {
      const units = (['us', 'ns'] as const).map((unit) => plain({ kind: 'time', unit }));
      const fitting = units.find(({ reading }) => this.#all.fits(arena, reading));
      if (fitting) return fitting;
    }
    const found = this.#inferFrom(arena, this.#all);
    // Prices that happen to be whole so far will not all be.
    if (found.reading.type === INTEGER && this.#showsDecimals)
      return { ...found, reading: { ...found.reading, type: FLOAT64 } };
    return group && found.reading.type.kind === 'string' ? this.#explainText(arena, found, group) : found;
  }

  /** Numbers that are read as text sort and compare as text, so a stray word among them must not make them that. */
  #explainText(arena: Arena, asText: CellReading, group: CellGroup): CellReading {
    if (this.#words > this.#values || this.#texts.texts.some((text) => CODE.test(text))) return asText;
    const reading = { type: group.type, forbidden: 0 };
    if (this.#firstWord) return { reading, doubt: strayAmong(this.#firstWord, group.noun) };
    const texts = this.#texts;
    const misfit = hasTextForm(group.type) ? texts.failure(arena, { ...this.#options, ...reading }) : texts.texts[0];
    if (misfit === undefined) return asText;
    const { doubt = strayAmong(texts.placeOf(misfit), group.noun) } = this.#inferFrom(arena, texts);
    return { reading, doubt };
  }

  #inferFrom(arena: Arena, sample: ColumnSample<SampledCell>, known?: DataType): CellReading {
    const { reading, doubt } = inferReading(arena, sample, this.#options, known);
    if (!doubt) return { reading };
    const problem = `has ${describeValue(doubt.text)}, which ${doubt.problem}, or declare the column 'string' in schema.`;
    return { reading, doubt: { ...sample.placeOf(doubt.text), problem } };
  }
}

/** A cell's value as the kernels that read text take it. */
export function spell({ kind, text }: SheetCell, decimal: string | undefined): string {
  return kind === 'number' ? withMark(text, decimal) : kind === 'text' ? text.trim() : text;
}

export const withMark = (numeral: string, decimal: string | undefined): string =>
  decimal === ',' ? numeral.replace('.', ',') : numeral;

function strayAmong(stray: SampledCell, others: string): CellReading['doubt'] {
  const advice =
    "To read it as null, list it in nullValues. To read the column as text, declare it 'string' in schema.";
  return { ...stray, problem: `has ${describeCell(stray.cell)} among ${others}. ${advice}` };
}
