import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { checkValues, wrongOption } from '../../errors/options.js';
import { locating, quote } from '../../errors/spillway-error.js';
import type { Plan } from '../../exec/execute.js';
import type { RunStats } from '../../exec/metrics/stats.js';
import { checkRunOptions, type RunOptions } from '../../exec/run/options.js';
import { encodeWorkbook, type PlannedSheet } from '../../exec/sinks/encode-workbook.js';
import { fileOutput } from '../../exec/sinks/output.js';
import { writeOutputs } from '../../exec/sinks/write.js';
import type { Destination } from '../../io/store/open/destination.js';
import { UPLOAD_OPTIONS, type UploadOptions } from '../../io/store/s3/upload/uploader.js';
import { type ColumnFormats, checkXlsxOptions, XLSX_RULES, type XlsxOptions } from '../../io/xlsx/options.js';
import { foldedName, SHEET_NAME } from '../../io/xlsx/sheet-names.js';
import { checkOptions, isPipeline, planOf, wrongArgument } from '../arguments.js';
import type { PipelineOf } from '../expression/subquery-types.js';

/** A sheet of a workbook: a pipeline, or a pipeline with the number formats of its columns. */
export type WorkbookSheet<Row> =
  | PipelineOf<Row>
  | { readonly rows: PipelineOf<Row>; readonly formats?: ColumnFormats<keyof NoInfer<Row> & string> | undefined };

/** A pipeline of any rows. */
type AnyRows = { readonly plan: Plan };
type AnySheet = AnyRows | { readonly rows: AnyRows; readonly formats?: ColumnFormats | undefined };

/** Sheets by name. `Rows` has the type of each one's rows. Pairs keep a name such as `'2026'` in its place. */
export type WorkbookSheets<Rows> =
  { readonly [Name in keyof Rows]: WorkbookSheet<Rows[Name]> } | Iterable<readonly [name: string, sheet: AnySheet]>;

/** The options of `writeWorkbook`. */
export type WorkbookOptions = Pick<XlsxOptions, 'timeZone'> & UploadOptions & RunOptions;

const CALLER = 'writeWorkbook';

/**
 * Writes an Excel workbook with a sheet for each pipeline, and resolves to the run's stats. All the sheets are one run,
 * so what they share is read and computed once.
 *
 * @example
 * await writeWorkbook('report.xlsx', {
 *   Regions: { rows: byRegion, formats: { revenue: '#,##0.00', share: '0.0%' } },
 *   Orders: sales,
 * });
 */
export async function writeWorkbook<Rows>(
  destination: Destination,
  sheets: WorkbookSheets<Rows>,
  options?: WorkbookOptions,
): Promise<RunStats> {
  const checked = checkRunOptions(options, ['timeZone', ...UPLOAD_OPTIONS]);
  checkValues(options ?? {}, { timeZone: XLSX_RULES.timeZone });
  const planned = namedSheets(sheets).map(([name, sheet]) =>
    locating('Sheet', name, () => planSheet(name, sheet, options?.timeZone)),
  );
  return writeOutputs([fileOutput(encodeWorkbook(planned), destination, '.xlsx', options)], checked);
}

const isPair = (entry: unknown): entry is [string, unknown] => Array.isArray(entry) && entry.length === 2;

function namedSheets(sheets: unknown): [name: string, sheet: unknown][] {
  const entries = isPlainObject(sheets) ? Object.entries(sheets) : Array.from(Object(sheets));
  if (entries.length === 0 || !entries.every(isPair))
    throw wrongArgument(CALLER, 'one or more sheets by name, such as { Sales: sales }', sheets);
  const [wanted, accepts] = SHEET_NAME;
  const seen = new Map<string, string>();
  for (const [name] of entries) {
    if (!accepts(name)) throw wrongOption("A sheet's name", wanted, name);
    const twin = seen.get(foldedName(name));
    if (twin) throw invalidPlan(`Excel takes ${quote(twin)} and ${quote(name)} for the same sheet. Rename one.`);
    seen.set(foldedName(name), name);
  }
  return entries;
}

function planSheet(sheetName: string, sheet: unknown, timeZone: string | undefined): PlannedSheet {
  if (!isPipeline(sheet) && !isPlainObject(sheet))
    throw wrongArgument(CALLER, 'a pipeline or { rows: pipeline, formats }', sheet);
  const { rows, formats } = isPipeline(sheet) ? { rows: sheet } : checkOptions(CALLER, sheet, ['rows', 'formats']);
  const format = checkXlsxOptions({ sheetName, timeZone, formats: formats as ColumnFormats | undefined });
  return { ...format, plan: planOf(CALLER, rows) as Plan };
}
