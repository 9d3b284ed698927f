// From the locations on the command line to a pipeline that reads them.

import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { quote, SpillwayError } from '../errors/spillway-error.js';
import { inspect } from '../exec/execute.js';
import { checkRunOptions } from '../exec/run/options.js';
import type { LocationOptions, RunOptions } from '../index.js';
import {
  lit,
  type Pipeline,
  scanArrow,
  scanCsv,
  scanDelta,
  scanIceberg,
  scanLines,
  scanNdjson,
  scanParquet,
  scanXlsx,
} from '../index.js';
import { locationOf } from '../io/store/address.js';
import type { StoredFile } from '../io/store/store.js';
import { DELTA_LOG, refusedTable } from '../io/store/table-formats.js';
import { DECODERS } from '../pipeline/transforms/decoders.js';
import { unlessAborted } from '../streams/abortable.js';
import { namesOf, type Schema, typeName } from '../types/data-type.js';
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
import { readKeyFile } from './key-file.js';
import { withFiles } from './listing.js';
import type { Host } from './terminal.js';
import { UsageError } from './usage-error.js';

/** The location that stands for standard input or output. */
export const STANDARD = '-';

/** Other stores take this region, and S3 answers with the right one. So neither needs a region to be configured. */
const FIRST_REGION = 'us-east-1';

type Input = readonly string[] | Readable;

const SCANS: Record<ReadFormat, (input: Input, options: object) => Pipeline> = {
  csv: scanCsv,
  ndjson: scanNdjson,
  arrow: scanArrow,
  xlsx: scanXlsx,
  lines: (input, options) => scanLines(input, options) as unknown as Pipeline,
  parquet: (input, options) => ('pipe' in input ? DECODERS.parquet(input, options) : scanParquet(input, options)),
  delta: (input, options) => scanDelta(tableIn(input), options),
  iceberg: (input, options) => scanIceberg(tableIn(input), options),
};

/** The formats whose scans read only the declared columns. */
const READS_DECLARED: readonly ReadFormat[] = ['parquet', 'delta', 'iceberg'];

function tableIn(input: Input): string {
  if ('pipe' in input || input.length > 1) throw new UsageError('A table is read by itself, from its own location.');
  return input[0]!;
}

/** How to reach the files, for a scan, a listing and a writer alike. */
export function storeOptionsOf(given: Arguments): LocationOptions {
  const store = given.optionsOf<{ endpoint?: string; region?: string; anonymous?: true }>(STORE);
  const { endpoint, anonymous } = store;
  const { AWS_REGION, AWS_DEFAULT_REGION, AWS_PROFILE } = process.env;
  const needsNoSetup = (anonymous || endpoint) && !AWS_PROFILE;
  const region = store.region || AWS_REGION || AWS_DEFAULT_REGION || (needsNoSetup ? FIRST_REGION : undefined);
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
  const { decryption, ...scan } = given.optionsOf<{ schema?: object; decryption?: string }>(SCAN, format);
  const keys = decryption !== undefined && { decryption: await readKeyFile(decryption) };
  const options = { ...(delimiter && { delimiter }), ...scan, ...keys, ...store };
  const chosenOf = (rows: Pipeline): Pipeline => (columns ? rows.select(...columns) : rows);
  const { schema, ...others } = options;
  if (!READS_DECLARED.includes(format) || !schema) return chosenOf(SCANS[format](input, options));

  // The scan reads only the declared columns, but whoever declares a type here wants the other columns too. The
  // declared ones may be unreadable as they are stored, so they are replaced while the others are looked up.
  const blanks = Object.fromEntries(Object.keys(schema).map((name) => [name, lit(null)]));
  const all = await columnsOf(chosenOf(SCANS[format](input, others).derive(blanks) as unknown as Pipeline), run);
  const stored = Object.fromEntries(
    all.map(({ name, type, nullable }) => [name, typeName(type) + (nullable ? '' : '!')]),
  );
  return SCANS[format](input, { ...others, schema: { ...stored, ...schema } }).select(...namesOf(all));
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
  try {
    return await withFiles(
      input,
      store,
      signal,
      async (files) => common(files) ?? { format: await formatOfFirst(files) },
    );
  } catch (error) {
    if (error instanceof SpillwayError && error.code === 'NOT_FOUND' && input.length === 1) {
      // A Delta table may have no data file in its folder.
      const commits = `${input[0]!.replace(/\/$/, '')}/${DELTA_LOG}/*.json`;
      return withFiles([commits], store, signal, async () => ({ format: 'delta' as const })).catch(() =>
        Promise.reject(error),
      );
    }
    // A folder inside a table, or around one, stays refused.
    const { format, root = '' } = refusedTable(error) ?? {};
    const isTable = input.length === 1 && format && resolve(root) === resolve(locationOf(input[0]!));
    if (!isTable || format === 'Hudi') throw error;
    return { format: format === 'Iceberg' ? 'iceberg' : 'delta' };
  }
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

/** The first bytes of a stream, which keeps them. */
function peek(stream: Readable): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    function finish(start = new Uint8Array()): void {
      stream.off('readable', look).off('end', finish);
      resolve(start);
    }
    // It gives nothing until there are so many, or the stream has ended.
    function look(): void {
      const start: Buffer<ArrayBuffer> | null = stream.read(START_BYTES);
      if (!start) return;
      finish(start);
      stream.unshift(start);
    }
    stream.on('readable', look).once('end', finish).once('error', reject);
  });
}
