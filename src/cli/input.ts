// From the locations on the command line to a pipeline that reads them.

import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { quote } from '../errors/spillway-error.js';
import { inspect } from '../exec/execute.js';
import { checkRunOptions } from '../exec/run/options.js';
import type { LocationOptions, Pipeline, RunOptions, ScanCsvOptions } from '../index.js';
import { scanArrow, scanCsv, scanLines, scanNdjson, scanParquet, scanXlsx } from '../index.js';
import type { StoredFile } from '../io/store/store.js';
import { DECODERS } from '../pipeline/transforms/decoders.js';
import { unlessAborted } from '../streams/abortable.js';
import type { Schema } from '../types/data-type.js';
import type { Arguments } from './arguments.js';
import { INPUT, SCAN, STORE } from './flags.js';
import {
  endingOf,
  formatCalled,
  formatOfBytes,
  type NamedFormat,
  READ_FORMATS,
  type ReadFormat,
  START_BYTES,
} from './formats.js';
import { withFiles } from './listing.js';
import { plainSchemaOf } from './schema-constant.js';
import type { Host } from './terminal.js';
import { UsageError } from './usage-error.js';

/** The location that stands for standard input or output. */
export const STANDARD = '-';

type Input = readonly string[] | Readable;

const SCANS: Record<ReadFormat, (input: Input, options: object) => Pipeline> = {
  csv: scanCsv,
  ndjson: scanNdjson,
  arrow: scanArrow,
  xlsx: scanXlsx,
  lines: (input, options) => scanLines(input, options) as unknown as Pipeline,
  parquet: (input, options) => ('pipe' in input ? DECODERS.parquet(input, options) : scanParquet(input, options)),
};

/** How to reach the files, for a scan, a listing and a writer alike. */
export function storeOptionsOf(given: Arguments): LocationOptions {
  const { endpoint, region, anonymous } = given.optionsOf<{ endpoint?: string; region?: string; anonymous?: true }>(
    STORE,
  );
  const { tableLog } = given.optionsOf<LocationOptions>(SCAN);
  if (endpoint !== undefined && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint))) {
    throw new UsageError('--endpoint needs a URL, such as http://localhost:9000.');
  }
  // Other stores seldom have a host name for each bucket.
  const s3 = { ...(endpoint && { endpoint, forcePathStyle: true }), ...(region && { region }) };
  return { s3, ...(anonymous && { anonymous }), ...(tableLog && { tableLog }) };
}

/** The pipeline that reads the locations, as the flags say. */
export async function openInput(
  locations: readonly string[],
  given: Arguments,
  host: Host,
  run: RunOptions,
): Promise<Pipeline> {
  const { format: chosen, columns } = given.optionsOf<{ format?: string; columns?: string[] }>(INPUT);
  const store = storeOptionsOf(given);
  const named = chosen === undefined ? undefined : formatCalled(chosen);
  if (chosen !== undefined && !named) {
    throw new UsageError(`There is no format ${quote(chosen)}. Choose from ${READ_FORMATS.join(', ')}.`);
  }
  const input = await inputOf(locations, host);
  const { format, delimiter } = named ?? (await detectFormat(locations, input, store, host.signal));
  const options = { ...(delimiter && { delimiter }), ...given.optionsOf<ScanCsvOptions>(SCAN, format), ...store };
  const scan = (schema = options.schema): Pipeline => SCANS[format](input, { ...options, ...(schema && { schema }) });
  let rows = scan();
  if (format === 'parquet' && options.schema) {
    // `scanParquet` reads only the declared columns, and whoever declares one type here does not mean to lose the rest.
    const { schema: _, ...others } = options;
    rows = scan({
      ...plainSchemaOf(await columnsOf(SCANS.parquet(input, others), run)),
      ...options.schema,
    } as typeof options.schema);
  }
  return columns ? rows.select(...columns) : rows;
}

/** A pipeline's columns in Spillway's own types. `schema()` gives Arrow's, which take long to load. */
export async function columnsOf({ plan }: Pipeline, run: RunOptions): Promise<Schema> {
  return (await inspect(plan, checkRunOptions(run))).root.schema;
}

/** A pipe, such as a shell's `<(...)`, has no size and can be read only once. So it is read as a stream. */
async function inputOf(locations: readonly string[], { stdin }: Host): Promise<Input> {
  if (locations.includes('')) throw new UsageError('A location is empty.');
  if (locations.length > 1) {
    if (locations.includes(STANDARD)) throw new UsageError('Standard input, -, cannot be read with other locations.');
    return locations;
  }
  const location = locations[0]!;
  if (location === STANDARD || location === '/dev/stdin') return stdin;
  const stats = await stat(location).catch(() => undefined);
  return stats?.isFIFO() ? createReadStream(location) : locations;
}

async function detectFormat(
  locations: readonly string[],
  input: Input,
  store: LocationOptions,
  signal: AbortSignal,
): Promise<NamedFormat> {
  const byName = locations.map((location) => endingOf(location).named);
  if (byName.every((named) => named !== undefined)) return common(locations.map((name) => ({ name })))!;
  if ('pipe' in input) return { format: formatOfBytes(await unlessAborted(peek(input), signal)) };
  return withFiles(input, store, signal, async (files) => common(files) ?? { format: await formatOfFirst(files) });
}

/** The one format that the names show. Those that show none are left for its reader to judge. */
function common(files: Iterable<{ readonly name: string }>): NamedFormat | undefined {
  let first: { name: string; named: NamedFormat } | undefined;
  for (const { name } of files) {
    const { named } = endingOf(name);
    if (!named) continue;
    first ??= { name, named };
    if (named.format !== first.named.format) {
      throw new UsageError(
        `The files are of several formats: ${quote(first.name)} is ${first.named.format}, and ${quote(name)} is ` +
          `${named.format}. Pass a glob in quotes that matches one kind, such as 'folder/**/*.${named.format}'.`,
      );
    }
    if (named.delimiter !== first.named.delimiter) first.named = { format: named.format };
  }
  return first?.named;
}

async function formatOfFirst(files: Iterable<StoredFile>): Promise<ReadFormat> {
  for (const file of files) {
    if (file.size === 0) continue;
    const start = new Uint8Array(Math.min(START_BYTES, file.size));
    await file.read(0, start);
    return formatOfBytes(start);
  }
  return 'csv';
}

/** The bytes that come first from a stream, which keeps them. */
function peek(stream: Readable): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const finish = (start: Uint8Array): void => {
      stream.off('readable', look).off('end', finish);
      resolve(start ?? new Uint8Array());
    };
    function look(): void {
      const start: Buffer | null = stream.read();
      if (!start) return;
      finish(start);
      stream.unshift(start);
    }
    stream.on('readable', look).once('end', finish).once('error', reject);
  });
}
