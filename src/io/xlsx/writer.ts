import type { Batch } from '../../compute/column/column.js';
import { invalidPlan, suggest } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import { mayLackColumns } from '../../plan/binder/columns/assumed-columns.js';
import { type DataType, type Schema, typeName } from '../../types/data-type.js';
import type { FileWriter } from '../write/file-writer.js';
import { countTokens, type FormatCode, isForText } from './format-codes.js';
import type { SheetFormat } from './options.js';
import { sheetPath, workbookParts } from './parts.js';
import { isStoredAsNumber } from './sheet-column.js';
import { listedSheets } from './sheet-names.js';
import { type CheckedSheet, SheetWriter } from './sheet-writer.js';
import { StyleSheet } from './styles.js';
import { ZipWriter } from './zip-writer.js';

const MAX_COLUMNS = 16_384;

/**
 * `rows` are those of a sheet, its header included. Past `bytes` a zip needs ZIP64, and an entry that is streamed
 * cannot announce that in its header without turning away the readers of all the smaller files. The others are as in `DeflateLimits`.
 */
const LIMITS = { rows: 1_048_576, bytes: 2 ** 32 - 1, heldBytes: Infinity, threads: 1 };

/** Checks that a sheet holds the columns, and that its formats name and suit them. */
export function checkColumns(sheet: SheetFormat, schema: Schema): CheckedSheet {
  if (schema.length > MAX_COLUMNS) {
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `There are ${schema.length} columns, and a sheet in Excel holds ${MAX_COLUMNS}. Select fewer, or write CSV.`,
    );
  }
  const types = new Map(schema.map(({ name, type }) => [name, type]));
  for (const [name, format] of sheet.formats) {
    const type = types.get(name);
    if (!type && mayLackColumns(schema)) continue;
    if (!type)
      throw invalidPlan(`formats: the sheet has no column ${quote(name)}. ${suggest(name, [...types.keys()])}`);
    if (suits(format, type)) continue;
    throw invalidPlan(
      `formats: column ${quote(name)} is ${typeName(type)}, on which the format ${quote(format.code)} has no effect. ` +
        'Cast the column to a number or a date first, or leave it out of formats.',
    );
  }
  return { ...sheet, schema };
}

function suits(format: FormatCode, type: DataType): boolean {
  if (isStoredAsNumber(type) || type.kind === 'null' || format.code.toLowerCase() === 'general') return true;
  return type.kind === 'bool' ? isForText(format) : countTokens(format.sections.at(-1)!, 'text') > 0;
}

/**
 * Writes a workbook from the batches of `encodeCells`, one sheet after another. Text is inline, so nothing grows with
 * the rows.
 */
export class XlsxWriter extends Composite implements FileWriter {
  readonly #zip: ZipWriter;
  readonly #styles = new StyleSheet();
  readonly #sheets: readonly SheetWriter[];
  #current = 0;

  constructor(account: Account, sheets: readonly CheckedSheet[], limits?: Partial<typeof LIMITS>) {
    super();
    const { rows, bytes, heldBytes, threads } = { ...LIMITS, ...limits };
    const zip = new ZipWriter(bytes, { threads, heldBytes });
    let opened = 0;
    const openSheet = (): Promise<void> => zip.open(sheetPath(opened++));
    const target = { arena: this.own(new Arena(account)), zip, styles: this.#styles, rows, heldBytes, openSheet };
    this.#zip = zip;
    this.#sheets = sheets.map((sheet) => new SheetWriter(target, sheet));
  }

  async *write(cells: Batch): AsyncGenerator<Uint8Array, void> {
    await this.#sheets[this.#current]!.write(cells);
    yield* this.#zip.take();
  }

  /** Ends a sheet. The batches that follow are those of the next. */
  endSheet(): Promise<void> {
    return this.#sheets[this.#current++]!.end();
  }

  async *end(): AsyncGenerator<Uint8Array, void> {
    const zip = this.#zip;
    while (this.#current < this.#sheets.length) await this.endSheet();
    for (const [path, xml] of workbookParts(listedSheets(this.#sheets), this.#styles.definitions())) {
      await zip.open(path);
      await zip.append(xml);
    }
    await zip.end();
    yield* zip.take();
  }
}
