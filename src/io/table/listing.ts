// Finds a table's files: those of a location, with its Hive folders, or a stream as one file.

import type { Context } from '../../compute/context.js';
import type { Account } from '../../memory/account.js';
import type { BudgetShare } from '../../memory/budget.js';
import { KIB } from '../../memory/sizes.js';
import { SpillFile } from '../../memory/spill-file.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { type ByteInput, ByteSource } from '../fetch/byte-source.js';
import { type ByteStream, isByteStream, STREAM_NAME, StartedStream } from '../fetch/byte-stream.js';
import type { ReadSettings } from '../fetch/read-options.js';
import { spool } from '../fetch/spool.js';
import { BytesFile } from '../store/bytes-file.js';
import { concatFiles, FileList, ListMemory } from '../store/file-list.js';
import { type LocationOptions, openLocation } from '../store/open/locations.js';
import type { FilePath, Files, RequestCounters, StoredFile } from '../store/store.js';
import type { TableFormat, TableReader } from './format.js';
import type { TableLog } from './log.js';
import { partitionFilter } from './partition-filter.js';
import { type ConstantColumns, PathColumns } from './path-columns.js';
import type { FilePart, SchemaBasis } from './pinned.js';
import type { SchemaOptions } from './schema-options.js';

/** The options that every format has, checked. They are plain data, apart from an S3 client. */
export interface TableOptions extends LocationOptions, SchemaOptions {
  readonly read: ReadSettings;
}

/** What a run lends to a table, and what it wants from it. */
export interface TableContext {
  /** For the ranges that are read ahead, and nothing else. */
  readonly account: Account;
  /** For everything else that opening the table takes. */
  readonly scan: Context;
  readonly budget: BudgetShare;
  readonly signal: AbortSignal;
  readonly counters: RequestCounters & Record<`${'files' | 'rowGroups'}${'Read' | 'Skipped'}`, number>;
  readonly demand: Demand;
  /** Only the schema is wanted, so a stream must not be used up. */
  readonly inspecting: boolean;
  /** Has something done when the run closes. */
  defer(cleanup: () => void | Promise<void>): void;
}

/**
 * A table's files, and what is known of each before it is opened. A file is referred to by its place in `files`, and
 * is an object only while it is in use, so that a long list stays small.
 */
export interface Listing {
  readonly files: FileList;
  /** The folders that were not listed, because the filters rule out all their files. */
  readonly skipped: Files<FilePath>;
  /** The columns that have one value in each file. */
  readonly paths: ConstantColumns;
  /** Set if the files are those that a table's log lists. */
  readonly log?: TableLog | undefined;
  /** Set if the only file is a stream, whose bytes come from here and whose size is not known. */
  readonly stream?: ByteSource | undefined;
  /** Set if an earlier run has found the schema. The files that it names come first, and only the others are read. */
  readonly basis?: SchemaBasis | undefined;
  /** The only part of a file that is to be read, if not all is. */
  partOf?(file: number): FilePart | undefined;
  /** Ends the reads in flight and refuses new ones. */
  close(): void;
}

/** A format can be told by so many of a file's first bytes. */
const HEAD_BYTES = 8;
/** A stream that is shorter than this is kept in memory, and never needs the disk. */
const SHORT_STREAM = 256 * KIB;

/** With `prunes`, the listing may leave out folders that the filters directly above the source rule out. */
export async function listTable<Options extends TableOptions>(
  input: ByteInput,
  format: TableFormat<Options, TableReader>,
  options: Options,
  context: TableContext,
  prunes: boolean,
): Promise<Listing> {
  if (isByteStream(input)) return listStream(input, format, options, context);
  const filter = prunes ? partitionFilter(context.account, context.demand, options) : undefined;
  const tailLength = format.tailLength(options, context);
  const found = await openLocation(input, options, { ...context, tailLength, filter });
  const { files, skipped } = found;
  try {
    // Each folder was judged by the types that its neighbours gave the keys, and the whole table may give others.
    if (!filter || (await filter.judge(skipped, files)).every((verdict) => verdict === 'skipped'))
      return { ...found, paths: await PathColumns.of(concatFiles(files, skipped), options) };
  } catch (error) {
    found.close();
    throw error;
  }
  found.close();
  return listTable(input, format, options, context, false);
}

/** A stream as a table of one file. If its format `needsSeeking`, that file is a copy of it. */
async function listStream(
  input: ByteStream,
  format: TableFormat<never, TableReader>,
  options: TableOptions,
  context: TableContext,
): Promise<Listing> {
  const { inspecting, signal } = context;
  // The stream counts its bytes as they arrive, so a copy of them counts nothing.
  const inMemory = (bytes: Uint8Array): StoredFile =>
    new BytesFile(STREAM_NAME, bytes, { signal, tailLength: 0, counters: { requests: 0, retries: 0, bytesRead: 0 } });
  let file = inMemory(new Uint8Array());
  const isText = !format.needsSeeking; // Every binary format has a form that does.
  const bytes = new ByteSource(StartedStream.claim(input, context), [file], [0], signal, isText);
  context.defer(() => bytes.close());
  const isCopied = format.needsSeeking?.(await bytes.head(HEAD_BYTES));
  if (isCopied) {
    const head = await bytes.head(SHORT_STREAM);
    const spill = format.spoolsApart ? ownSpillFile(context) : context.scan.spill;
    if (head.length < SHORT_STREAM) file = inMemory(head);
    else file = await spool(await bytes.first(inspecting), { ...context.scan, spill });
  }
  const files = new FileList(new ListMemory(), [file]);
  const paths = await PathColumns.of(files, { ...options, partitions: false });
  return { files, skipped: [], paths, stream: isCopied ? undefined : bytes, close() {} };
}

function ownSpillFile({ scan, defer }: TableContext): SpillFile {
  const file = SpillFile.create(scan.account.allocator, { ...scan.spill.settings, compress: false });
  defer(() => file.close());
  return file;
}
