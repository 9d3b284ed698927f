import type { CsvReadOptions } from '../../io/csv/read-options.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { PARQUET_FORMAT, type ParquetReadOptions } from '../../io/parquet/table/table-reader.js';
import type { TableFormat } from '../../io/table/format.js';
import type { TableOptions } from '../../io/table/listing.js';
import { linesDecoder, linesParser } from '../../io/text/lines.js';
import type { TextSettings } from '../../io/text/options.js';
import { textFormat } from '../../io/text/table-reader.js';
import type { XlsxReadOptions } from '../../io/xlsx/read/options.js';
import type { AnyReader } from './table-scans.js';

/** The checked options of each format. */
interface FormatOptions {
  readonly parquet: ParquetReadOptions;
  readonly csv: TableOptions & TextSettings & CsvReadOptions;
  readonly ndjson: TableOptions & TextSettings;
  readonly lines: TableOptions & TextSettings;
  readonly arrow: TableOptions;
  readonly xlsx: TableOptions & XlsxReadOptions;
}

export type Format = keyof FormatOptions;

/** Files of one format. Over paths it is plain data, unless its options refer to an S3 client or hold keys. */
export type TableSource<Name extends Format = Format> = {
  [Each in Name]: { readonly format: Each; readonly files: ByteInput; readonly options: FormatOptions[Each] };
}[Name];

const LINES_FORMAT = textFormat({ name: 'lines', parser: () => linesParser, decoder: linesDecoder });

/** Each gives its format. Those that are slow to load are imported by the first run that reads one. */
export const FORMATS: { [Name in Format]: () => Promise<TableFormat<FormatOptions[Name], AnyReader>> } = {
  parquet: async () => PARQUET_FORMAT,
  csv: async () => (await import('../../io/csv/reader.js')).CSV_FORMAT,
  ndjson: async () => (await import('../../io/json/reader.js')).NDJSON_FORMAT,
  lines: async () => LINES_FORMAT,
  arrow: async () => (await import('../../io/ipc/table-reader.js')).IPC_FORMAT,
  xlsx: async () => (await import('../../io/xlsx/read/reader.js')).XLSX_FORMAT,
};
