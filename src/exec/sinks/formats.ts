// The formats by name. Whatever writes or reads one by its name goes through these tables.

import type { Context } from '../../compute/context.js';
import { invalidPlan, suggest } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { CSV_RULES, type CsvOptions, checkCsvOptions, csvHeader } from '../../io/csv/encode.js';
import { type ArrowOptions, checkIpcFormat, IpcWriter } from '../../io/ipc/writer.js';
import { checkParquetOptions, PARQUET_RULES, type ParquetOptions } from '../../io/parquet/write/options.js';
import { type CompressionOptions, checkCompression, compressed } from '../../io/write/compression.js';
import type { FileWriter } from '../../io/write/file-writer.js';
import { LinesWriter } from '../../io/write/lines-writer.js';
import { cellOptions, checkXlsxOptions, XLSX_RULES, type XlsxOptions } from '../../io/xlsx/options.js';
import type { Schema } from '../../types/data-type.js';
import { NO_NODE } from '../metrics/run-metrics.js';
import { type CheckedOptions, checkRunOptions, type RunOptions } from '../run/options.js';
import type { FileFormat } from './encode-file.js';

interface Encoder<Options> {
  /** The names of its options, besides those of a run. */
  readonly options: readonly string[];
  /** Checks the options' values. Some defaults follow the destination's `extension`, in lower case or empty. */
  configure(options: Options | undefined, extension: string): FileFormat;
}

/** How NDJSON is written. */
export type NdjsonOptions = CompressionOptions;

/** The options of each format that can be written. `Name` is the name of a column. */
export interface EncodeOptions<Name extends string = string> {
  csv: CsvOptions;
  ndjson: NdjsonOptions;
  arrow: ArrowOptions;
  xlsx: XlsxOptions<Name>;
  parquet: ParquetOptions<Name>;
}

/** A format that can be written. */
export type OutputFormat = keyof EncodeOptions;

/** For a format whose writers share nothing. */
function eachAlone(open: (context: Context, schema: Schema) => FileWriter): FileFormat['start'] {
  return (run, schema) => {
    const context = run.context(run.metrics.add(NO_NODE, 'output'));
    return { context, open: () => open(context, schema) };
  };
}

const SUFFIXES = { gzip: '.gz', none: '' };

export const ENCODERS: { readonly [Format in OutputFormat]: Encoder<EncodeOptions[Format]> } = {
  csv: {
    options: [...Object.keys(CSV_RULES), 'compression'],
    configure(options, extension) {
      const format = checkCsvOptions(options);
      const compression = checkCompression(options, extension);
      return {
        operator: { op: 'csv', format },
        extension: `.csv${SUFFIXES[compression]}`,
        start: eachAlone(({ account, counters }, schema) =>
          compressed(new LinesWriter(account.heap, csvHeader(account, schema, format, counters)), compression),
        ),
      };
    },
  },
  ndjson: {
    options: ['compression'],
    configure(options, extension) {
      const compression = checkCompression(options, extension);
      return {
        operator: { op: 'ndjson' },
        extension: `.ndjson${SUFFIXES[compression]}`,
        start: eachAlone(({ account }) => compressed(new LinesWriter(account.heap), compression)),
      };
    },
  },
  arrow: {
    options: ['format'],
    configure(options, extension) {
      const format = checkIpcFormat(options, extension);
      return {
        operator: { op: 'arrow' },
        extension: format === 'file' ? '.arrow' : '.arrows',
        start: eachAlone(({ account }, schema) => new IpcWriter(account, schema, format)),
      };
    },
  },
  xlsx: {
    options: Object.keys(XLSX_RULES),
    configure(options) {
      const sheet = checkXlsxOptions(options);
      return {
        operator: { op: 'xlsx', cells: cellOptions(sheet) },
        extension: '.xlsx',
        async start(run, schema, heldBytes) {
          const { checkColumns, XlsxWriter } = await import('../../io/xlsx/writer.js');
          const sheets = [checkColumns(sheet, schema)];
          const limits = { heldBytes, threads: run.options.threads };
          return eachAlone(({ account }) => new XlsxWriter(account, sheets, limits))(run, schema, heldBytes);
        },
      };
    },
  },
  parquet: {
    options: Object.keys(PARQUET_RULES),
    configure(options) {
      const format = checkParquetOptions(options);
      return {
        extension: '.parquet',
        async start(run, schema, mostBytes) {
          const { parquetWriters } = await import('./encode-parquet.js');
          return parquetWriters(run, schema, { ...format, rowGroup: { ...format.rowGroup, mostBytes } });
        },
      };
    },
  },
};

/** A table's entry for a format. `others` are the names that the caller takes besides. */
export function entryFor<Table extends object, Format extends keyof Table>(
  table: Table,
  format: Format,
  others: readonly string[] = [],
): Table[Format] {
  if (Object.hasOwn(table, format)) return table[format];
  const name = String(format);
  throw invalidPlan(`No format ${quote(name)}. ${suggest(name, [...others, ...Object.keys(table)])}`);
}

/** Checks a format's options and those of the run. `others` names the options that the call takes besides. */
export function checkEncoding<Format extends OutputFormat>(
  format: Format,
  options: (EncodeOptions[Format] & RunOptions) | undefined,
  others: readonly string[] = [],
  extension = '',
): { readonly format: FileFormat; readonly checked: CheckedOptions } {
  const encoder = entryFor(ENCODERS, format);
  const checked = checkRunOptions(options, [...encoder.options, ...others]);
  return { format: encoder.configure(options, extension), checked };
}
