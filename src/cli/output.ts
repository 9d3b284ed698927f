// From the destination on the command line to a writer.

import { quote } from '../errors/spillway-error.js';
import type { Destination, FolderOptions, Pipeline, RunOptions, RunStats } from '../index.js';
import type { Arguments } from './arguments.js';
import { WRITER } from './flags.js';
import { endingOf, formatCalled, type NamedFormat, WRITTEN_FORMATS, type WrittenFormat } from './formats.js';
import { STANDARD, storeOptionsOf } from './input.js';
import { type Host, plainTextTo } from './terminal.js';
import { UsageError } from './usage-error.js';

/** For a folder that is asked for only by the slash at its end. */
const DEFAULT_FILE_SIZE = '512MiB';

const METHODS = {
  csv: 'writeCsv',
  ndjson: 'writeNdjson',
  parquet: 'writeParquet',
  arrow: 'writeArrow',
  xlsx: 'writeXlsx',
  delta: 'writeDelta',
} as const satisfies Record<WrittenFormat, keyof Pipeline>;

/** A write whose flags have been checked. */
export interface PlannedWrite {
  readonly folder: FolderOptions | undefined;
  /** Whether it is a commit, which deletes no file. */
  readonly isTable: boolean;
  run<Row>(rows: Pipeline<Row>, options: RunOptions): Promise<RunStats>;
}

/** Plans a write to a location, in the format called `chosen`, or else in the one that the location shows. */
export function planWrite(
  location: string,
  chosen: string | undefined,
  given: Arguments,
  { stdout }: Host,
): PlannedWrite {
  const isStandard = location === STANDARD || location === '/dev/stdout';
  const asked = given.optionsOf<FolderOptions>(WRITER);
  const hasLayout = asked.partitionBy !== undefined || asked.maxFileSize !== undefined;
  const isFolder = hasLayout || location.endsWith('/');
  const { named, compression } = endingOf(location);
  const fallback: NamedFormat | undefined = isStandard
    ? { format: 'csv' }
    : isFolder
      ? { format: 'parquet' }
      : undefined;
  const { format, delimiter } = (chosen === undefined ? (named ?? fallback) : formatCalled(chosen)) ?? {};
  if (!format || format === 'lines' || format === 'iceberg') {
    const problem =
      chosen === undefined
        ? `The name ${quote(location)} shows no format to write`
        : `${quote(chosen)} is no format to write`;
    throw new UsageError(`${problem}. Pass --to with one of ${WRITTEN_FORMATS.join(', ')}, tsv.`);
  }
  if (format === 'delta' && isStandard) throw new UsageError('A Delta table is written to a folder.');
  const isText = format === 'csv' || format === 'ndjson';
  if (compression && !(isText && compression.startsWith('g'))) {
    const advice = isText
      ? 'Text is compressed with gzip: end the name in .gz.'
      : `Leave .${compression} off the name.`;
    throw new UsageError(`A ${format} file cannot be written as .${compression}. ${advice}`);
  }
  const { tableLog, ...store } = storeOptionsOf(given);
  const options = {
    ...(delimiter && { delimiter }),
    ...(compression && { compression: 'gzip' }),
    ...(isFolder && !hasLayout && { maxFileSize: DEFAULT_FILE_SIZE }),
    ...given.optionsOf<FolderOptions & { compression?: string }>(WRITER, format),
    ...store,
  };
  const isShown = isStandard && stdout.isTTY === true;
  if (isShown && (!isText || options.compression === 'gzip')) {
    throw new UsageError('This output is binary, and standard output is a terminal. Redirect it to a file or a pipe.');
  }
  const destination = (): Destination => (isShown ? plainTextTo(stdout) : isStandard ? stdout : location);
  return {
    folder: isFolder ? options : undefined,
    isTable: format === 'delta',
    run: (rows, run) => Reflect.apply(rows[METHODS[format]], rows, [destination(), { ...options, ...run }]),
  };
}
