// Turns chunks of CSV into columns, on any thread.
import type { Column } from '../../compute/column/column.js';
import { nullRows } from '../../compute/column/nulls.js';
import { nullColumn } from '../../compute/column/operand.js';
import { columnOfScalars } from '../../compute/column/scalars.js';
import { describeValue, schemaMismatch } from '../../errors/messages.js';
import { quote, type SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, type Field, STRING, sameType, typeName } from '../../types/data-type.js';
import { ConversionError, inField } from '../rows/conversion-error.js';
import type { TextChunk } from '../text/chunk.js';
import type { InvalidRow, MakeDecoder } from '../text/parser.js';
import { hasPlainForm, hasTextForm, readPlain, readValues, type TextReading } from '../text/values.js';
import { type CsvFileDetails, checkedRows } from './checked-rows.js';
import { describeUnsampled } from './columns.js';
import { unescapeFormulas } from './formulas.js';
import { readJsonCells } from './json-cells.js';
import { CsvRows } from './split.js';
import { findMisplacedLabel, type RowsSummary, summarize, sumOf } from './totals-summary.js';

/** How the text of a table's columns is read. */
export interface CsvPlan {
  readonly columns: ReadonlyMap<string, { readonly reading: TextReading; readonly isDeclared: boolean }>;
  readonly nullValues: readonly string[];
  readonly unescapesFormulas: boolean;
}

export interface CsvDetails extends CsvFileDetails {
  /** Where the file has each of the fields to be read, or -1 if it lacks one. */
  readonly places: readonly number[];
  /** How many empty rows were passed over just before the chunk. */
  readonly emptyRows?: number;
}

/** The rows of a split that a column is made of, and the place of its fields. */
interface Fields {
  readonly chunk: TextChunk;
  readonly split: CsvRows;
  readonly place: number;
}

export const csvDecoder: MakeDecoder<CsvPlan, CsvDetails, RowsSummary> =
  (plan, fields, { counters }) =>
  (arena, chunk, range) => {
    const split = checkedRows(arena, chunk, range);
    if (!(split instanceof CsvRows)) return split;
    const { places, totals, emptyRows = 0 } = chunk.details;
    const summary = totals && summarize(chunk, split, range);
    const misplaced = summary && findMisplacedLabel(chunk, split, range, summary);
    if (misplaced) return misplaced;
    const nulls = nullWordsOf(arena, plan.nullValues);
    const columns: Column[] = [];
    for (const [index, field] of split.count > 0 ? fields.entries() : []) {
      const place = places[index]!;
      const column =
        place < 0
          ? nullColumn(arena, field.type, split.count)
          : convert(arena, plan, field, nulls, { chunk, split, place });
      if ('error' in column) return column;
      const sum = summary && place >= 0 ? sumOf(arena, column, field.type) : undefined;
      if (sum !== undefined) summary!.converted.push([place, sum]);
      columns.push(column);
    }
    counters.add('emptyRowsSkipped', split.skipped + emptyRows);
    return { rows: { batch: { length: split.count, columns }, summary }, end: split.end };
  };

/** The `nullValues` as a column, if there are any. */
export function nullWordsOf(arena: Arena, words: readonly string[] = []): Column | undefined {
  return words.length > 0 ? columnOfScalars(arena, STRING, words) : undefined;
}

function convert(
  arena: Arena,
  plan: CsvPlan,
  field: Field,
  nulls: Column | undefined,
  source: Fields,
): Column | InvalidRow {
  const { chunk, split, place } = source;
  const { name, type } = field;
  const { reading, isDeclared } = plan.columns.get(name)!;
  const invalid = (row: number, errorAt: (where: string) => SpillwayError): InvalidRow => ({
    ...split.boundsOf(row),
    error: errorAt(chunk.placeAt(split.offsetOf(row, place))),
  });
  const slices = hasPlainForm(type) && !nulls ? split.slices(arena, place) : undefined;
  const plain = slices && (field.nullable || slices.validity === 0) && readPlain(arena, slices, reading);
  if (plain) return plain;
  const text = split.column(arena, place, type.kind === 'string' || type.kind === 'binary', nulls);
  const [missing] = field.nullable ? [] : nullRows(arena, text);
  if (missing !== undefined)
    return invalid(missing, (where) =>
      schemaMismatch(`${where}: column ${quote(name)} has no value, but is declared not null.`),
    );
  if (!hasTextForm(type)) {
    try {
      return inField(name, () => readJsonCells(arena, text, field, !sameType(type, reading.type)));
    } catch (error) {
      if (!(error instanceof ConversionError)) throw error;
      return invalid(error.index, (where) => error.toError(() => where));
    }
  }
  const outcome = readValues(arena, text, reading);
  if (outcome.failure === undefined)
    return type.kind === 'string' && plan.unescapesFormulas ? unescapeFormulas(arena, text) : outcome.column;
  const problem = describeFailure(split.cellsOf(outcome.failure)[place]!.text, field, reading, isDeclared);
  return {
    ...invalid(outcome.failure, (where) => schemaMismatch(`${where}: ${problem}`)),
    isFatal: reading.isUnsampled,
  };
}

function describeFailure(
  text: string,
  { name, type }: Field,
  { dayFirst, isUnsampled }: TextReading,
  isDeclared: boolean,
): string {
  if (isUnsampled) return describeUnsampled(text, name);
  const isTemporal = type.kind === 'date' || type.kind === 'timestamp';
  const remedies = [`declare ${isDeclared ? 'another' : "the column's"} type in schema`];
  if (!/\d/.test(text)) remedies.unshift('list it in nullValues');
  else if (isTemporal && /^\s*\d\d?[-/.]\d/.test(text))
    remedies.unshift(dayFirst === undefined ? 'pass dayFirst' : 'check dayFirst');
  else if (!isTemporal && /\d[,\s']\d/.test(text)) remedies.unshift('pass decimal or thousands');
  const origin = isDeclared ? 'as declared' : 'as inferred from the first rows';
  const problem = `${describeValue(text)} does not fit column ${quote(name)}, which is ${typeName(type)} ${origin}`;
  const conversion = isTemporal && /\d/.test(text) ? ` ${conversionAdvice(text, type)}` : '';
  return `${problem}. To read it, ${remedies.join(', or ')}.${conversion}`;
}

/** How to get dates or timestamps from a column whose text the reader does not understand. */
function conversionAdvice(text: string, { kind }: DataType): string {
  const parser = kind === 'date' ? 'parseDate' : 'parseTimestamp';
  const parsing = `If you declare it as string, .${parser}(pattern) reads any other form.`;
  return /^-?\d+$/.test(text)
    ? `${parsing} If you declare it as int64, .fromEpoch(unit) reads a count since 1970.`
    : parsing;
}
