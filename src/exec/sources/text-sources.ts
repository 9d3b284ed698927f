import { type CsvReadOptions, checkCsvReadOptions } from '../../io/csv/read-options.js';
import { CsvReader } from '../../io/csv/reader.js';
import { type ByteInput, type ByteOptions, describeInput } from '../../io/fetch/byte-source.js';
import { checkReadOptions } from '../../io/fetch/read-options.js';
import { NdjsonReader } from '../../io/json/reader.js';
import type { DeclaredColumns } from '../../io/table/table-columns.js';
import { checkTextOptions, type TextOptions } from '../../io/text/options.js';
import { type ExpectedColumns, type TextReader, TextTable } from '../../io/text/table.js';
import type { Source } from './source.js';
import { type LocationOptions, openBytes, type ReadOptions } from './sources.js';

export interface TextSourceOptions extends TextOptions, LocationOptions {
  readonly read?: ReadOptions;
}

export function csvSource(
  input: ByteInput,
  columns: DeclaredColumns,
  options: TextSourceOptions & CsvReadOptions,
): Source {
  const checked = checkCsvReadOptions(options);
  return textSource('csv', input, columns, options, (expectations) => new CsvReader(checked, expectations));
}

export function ndjsonSource(input: ByteInput, columns: DeclaredColumns, options: TextSourceOptions): Source {
  return textSource('ndjson', input, columns, options, (expectations) => new NdjsonReader(expectations));
}

function textSource(
  format: string,
  input: ByteInput,
  columns: DeclaredColumns,
  options: TextSourceOptions,
  makeReader: (expectations: ExpectedColumns) => TextReader,
): Source {
  const settings = checkTextOptions(options, columns);
  const byteOptions: ByteOptions = { ...options, read: checkReadOptions(options.read) };
  return {
    readsFiles: true,
    async open(opening) {
      const { run, id, demand } = opening;
      const bytes = await openBytes(opening, input, byteOptions);
      const table = await TextTable.open(
        bytes,
        settings,
        makeReader,
        run.context(run.metrics.add(id, 'sample')),
        demand,
      );
      return {
        label: `${format} ${describeInput(input)}`,
        schema: table.schema,
        scan: ({ fields }) => ({ batches: (context) => table.read(context, fields) }),
      };
    },
  };
}
