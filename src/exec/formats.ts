// The formats by name. Whatever writes or reads one by its name goes through these tables.
import { quote } from '../errors.js';
import { type CsvOptions, checkCsvOptions } from '../io/csv/encode.js';
import { checkParquetOptions, PARQUET_OPTIONS, type ParquetOptions } from '../io/parquet/write/options.js';
import { invalidPlan, suggest } from '../plan/mistakes.js';
import { encodeCsv } from './encode-csv.js';
import { encodeParquet } from './encode-parquet.js';
import { executeInto, type Hooks, type Plan } from './execute.js';
import { type CheckedOptions, checkRunOptions, type RunOptions } from './options.js';

/** Runs a plan, and gives its bytes in chunks that are the consumer's to keep. None comes before the first rows. */
export type Encode = (plan: Plan, options: CheckedOptions, hooks: Hooks) => AsyncIterable<Uint8Array>;

interface Encoder<Options> {
  /** The names of its options, besides those of a run. */
  readonly options: readonly string[];
  /** Checks the options' values. */
  configure(options: Options | undefined): Encode;
}

/** The options of each format that can be written. */
export interface EncodeOptions {
  csv: CsvOptions;
  parquet: ParquetOptions;
}

/** A format that can be written. */
export type OutputFormat = keyof EncodeOptions;

export const ENCODERS: { readonly [Format in OutputFormat]: Encoder<EncodeOptions[Format]> } = {
  csv: {
    options: ['delimiter', 'header', 'escapeFormulas'],
    configure(options) {
      const format = checkCsvOptions(options);
      return (plan, runOptions, hooks) => encodeCsv(plan, runOptions, hooks, format);
    },
  },
  parquet: {
    options: PARQUET_OPTIONS,
    configure(options) {
      const format = checkParquetOptions(options);
      return (plan, runOptions, hooks) =>
        executeInto(plan, runOptions, (run, schema, batches) => encodeParquet(run, schema, batches, format), hooks);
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
): { readonly encode: Encode; readonly checked: CheckedOptions } {
  const encoder = entryFor(ENCODERS, format);
  const checked = checkRunOptions(options, [...encoder.options, ...others]);
  return { encode: encoder.configure(options), checked };
}
