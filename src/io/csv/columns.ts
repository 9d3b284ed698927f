import { describeValue, schemaMismatch, suggest } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import type { Field, Schema } from '../../types/data-type.js';
import { withDeclared } from '../../types/declared-columns.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import { asKnown } from '../text/column-names.js';
import { type Clues, type InferredReading, inferReading } from '../text/infer.js';
import { ColumnSample } from '../text/sample.js';
import { placeOf } from '../text/span.js';
import type { TextReading } from '../text/values.js';
import type { CsvLayout } from './layout.js';
import type { CsvReadOptions } from './read-options.js';
import { isTotalLabel } from './total-labels.js';
import type { Suspect } from './totals.js';

/** A row of the sample. */
export interface SampleRow {
  readonly file: string;
  readonly line: number;
}

const TOTAL = /^(grand )?totals?:?$/i;

/** The columns that the files of one table have in common, and how each is read. */
export class CsvColumns {
  readonly #options: CsvReadOptions;
  readonly #expectations: ExpectedColumns;
  readonly #declared: ReadonlyMap<string, Field>;
  /** In the order in which they were first seen. */
  readonly #samples = new Map<string, ColumnSample<SampleRow>>();
  readonly #verdicts = new Map<string, InferredReading>();
  /** The labelled rows at the ends of the sampled files, with the columns of their labels. */
  readonly #suspects: [name: string, suspect: Suspect][] = [];
  #firstHeader: string | undefined;
  #hasSemicolons = false;

  constructor(options: CsvReadOptions, expectations: ExpectedColumns) {
    this.#options = options;
    this.#expectations = expectations;
    this.#declared = new Map(expectations.declared.map((field) => [field.name, field]));
  }

  /** Adds the columns of a sampled file. Returns the sample for each place that needs one. */
  add(file: string, layout: CsvLayout): Map<number, ColumnSample<SampleRow>> {
    this.#firstHeader ??= placeOf(file, layout.line);
    this.#hasSemicolons ||= layout.dialect.delimiter === ';';
    const samples = new Map<number, ColumnSample<SampleRow>>();
    for (const [name, place] of this.match(layout)) {
      const sample = this.#samples.get(name) ?? new ColumnSample();
      this.#samples.set(name, sample);
      if (this.#declared.get(name)?.type.kind !== 'string') samples.set(place, sample);
    }
    return samples;
  }

  addSuspects(layout: CsvLayout, suspects: readonly Suspect[]): void {
    if (suspects.length === 0) return;
    const names = new Map([...this.match(layout)].map(([name, place]) => [place, name]));
    for (const suspect of suspects)
      if (names.has(suspect.place)) this.#suspects.push([names.get(suspect.place)!, suspect]);
  }

  settle(arena: Arena): Schema {
    this.#addUnseen();
    this.#checkForTotals(arena);
    const judge = (name: string, clues: Clues): void => {
      this.#verdicts.set(name, inferReading(arena, this.#samples.get(name)!, clues, this.#declared.get(name)?.type));
    };
    const clues = { ...this.#options, pointMayGroup: this.#hasSemicolons };
    for (const name of this.#samples.keys()) judge(name, clues);

    // One file has one way to write dates, so a column that shows it speaks for those that do not.
    const proofs = [...this.#verdicts.values()].filter(({ provesOrder }) => provesOrder);
    const order = { provenDayFirst: orderOf(proofs.filter(({ doubt }) => !doubt)), likelyDayFirst: orderOf(proofs) };
    if (proofs.length > 0)
      for (const [name, { doubt }] of this.#verdicts) if (doubt) judge(name, { ...clues, ...order });
    const found = [...this.#verdicts].map(([name, { reading }]) => ({ name, type: reading.type, nullable: true }));
    const declared = this.#expectations.declared.filter(({ name }) => this.#verdicts.has(name));
    return withDeclared(found, declared);
  }

  isDeclared(name: string): boolean {
    return this.#declared.has(name);
  }

  /** How a column is read, if `readingOf` has no doubt of it. */
  likelyReadingOf(name: string): TextReading {
    return this.#verdicts.get(name)!.reading;
  }

  /** A doubt is raised only here, so that a column which nobody reads needs no option. */
  readingOf(name: string): TextReading {
    const { reading, doubt } = this.#verdicts.get(name)!;
    if (!doubt) return reading;
    const { file, line } = this.#samples.get(name)!.placeOf(doubt.text);
    const problem = `${describeValue(doubt.text)} in column ${quote(name)} ${doubt.problem}`;
    throw new SpillwayError('INVALID_VALUE', `${placeOf(file, line)}: ${problem}, or declare it 'string' in schema.`);
  }

  /** How the column at each place of a file is most likely read. */
  readingsOf(layout: CsvLayout): (TextReading | undefined)[] {
    const readings: (TextReading | undefined)[] = [];
    for (const [name, place] of this.match(layout)) readings[place] = this.#verdicts.get(name)?.reading;
    return readings;
  }

  /** Where a file has each of some fields; undefined where it lacks one, and may. */
  placesOf(fields: Schema, file: string, layout: CsvLayout): (number | undefined)[] {
    const places = this.match(layout);
    const mismatch = (message: string) => schemaMismatch(`${placeOf(file, layout.line)}: ${message}`);
    const stray = [...places.keys()].find((name) => !this.#verdicts.has(name) && !this.#declared.has(name));
    if (stray !== undefined && this.#expectations.wantsAll) {
      const advice = 'Declare it in schema and pass allowMissingColumns: true, or select() the columns that you need.';
      throw mismatch(`column ${quote(stray)} is not in the files before this one. ${advice}`);
    }
    return fields.map(({ name, nullable }) => {
      if (places.has(name) || (nullable && this.#options.allowMissingColumns)) return places.get(name);
      const advice = nullable ? 'To read it as null, pass allowMissingColumns: true.' : 'It is declared not null.';
      throw mismatch(`there is no column ${quote(name)}. ${advice}`);
    });
  }

  /** A file's columns by the names that the table has for them. */
  match({ names }: CsvLayout): Map<string, number> {
    const matched = asKnown(names, new Set([...this.#declared.keys(), ...this.#samples.keys()]));
    return new Map(matched.flatMap((name, place) => (name === undefined ? [] : [[name, place]])));
  }

  /** The label of a row of totals would turn a column of numbers or dates into text. */
  #checkForTotals(arena: Arena): void {
    const isAmongValues = (name: string, label: string): boolean => {
      if (this.#declared.has(name)) return false;
      return (
        inferReading(arena, this.#samples.get(name)!.without([label]), this.#options).reading.type.kind !== 'string'
      );
    };
    for (const [name, { label, error }] of this.#suspects)
      if (isTotalLabel(label) && isAmongValues(name, label)) throw error;

    // Under the first column, totals are noticed above other rows too.
    const [[name, sample] = []] = this.#samples;
    const mayHaveOne = this.#options.skipFooter === undefined && /total/i.test(sample?.joined ?? '');
    const label = mayHaveOne ? sample?.texts.find((text) => TOTAL.test(text)) : undefined;
    if (label === undefined || !isAmongValues(name!, label)) return;
    const { file, line } = sample!.placeOf(label);
    const advice = 'Pass skipFooter: 0, which keeps every row, and filter out the totals.';
    throw new SpillwayError('INVALID_VALUE', `${placeOf(file, line)}: this may be a row of totals. ${advice}`);
  }

  #addUnseen(): void {
    const seen = [...this.#samples.keys()];
    for (const { name } of this.#expectations.declared) {
      if (this.#samples.has(name) || this.#expectations.optional.has(name)) continue;
      if (this.#firstHeader !== undefined && !this.#options.allowMissingColumns) {
        const message = `${this.#firstHeader}: there is no column ${quote(name)}, which schema declares.`;
        const hasAny = this.#expectations.declared.some(({ name }) => this.#samples.has(name));
        const advice =
          hasAny || this.#options.header !== undefined ? '' : ' If the file has no header, pass header: false.';
        throw schemaMismatch(`${message} ${suggest(name, seen)}${advice}`);
      }
      this.#samples.set(name, new ColumnSample());
    }
  }
}

/** The `dayFirst` of some columns, if they agree. */
function orderOf(columns: readonly InferredReading[]): boolean | undefined {
  const [dayFirst, ...contrary] = new Set(columns.map(({ reading }) => reading.dayFirst));
  return contrary.length === 0 ? dayFirst : undefined;
}

/** Why a text does not fit a column whose reading `isUnsampled`. */
export function describeUnsampled(text: string, name: string): string {
  const problem = `${describeValue(text)} looks like a number or a date, but column ${quote(name)} is text, since it has no values in the first rows`;
  return `${problem}. Declare its type in schema ('string' keeps it text), and list any word for null in nullValues.`;
}
