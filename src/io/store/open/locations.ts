import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { mapOrdered } from '../../../streams/map-ordered.js';
import { describeAddress, parseAddress, type StoreAddress } from '../address.js';
import { BytesFile } from '../bytes-file.js';
import { FileList, ListMemory } from '../file-list.js';
import { FileStore } from '../local/file-store.js';
import type { RequestOptions } from '../remote/request-options.js';
import type { StoreOptions } from '../s3/client.js';
import { changedError } from '../sized-file.js';
import type { FileRecord, Found, StoreContext, StoredFile } from '../store.js';

export type { StoreOptions };

/** How the files of a location are found. */
export interface LocationOptions extends StoreOptions {
  /**
   * A Delta Lake, Iceberg or Hudi table, or a Databricks folder with uncommitted files, is `UNSUPPORTED`, since its
   * files hold rows that are not part of it. With `'ignore'` the files are read all the same.
   */
  readonly tableLog?: 'ignore';
  /** With true, a location that matches no file gives no rows instead of `NOT_FOUND`. It needs a `schema`. */
  readonly allowEmpty?: boolean;
}

type SingleLocation = string | URL | Uint8Array;

/**
 * Where files are: a path, folder or glob, a `file:` URL, an `s3://` object, prefix or glob, an `http(s)://` URL, the
 * bytes of a file, or an array of these.
 *
 * Folders, prefixes and wildcards pass over files and folders whose names start with `.` or `_`, but not over Hive
 * folders such as `_key=value`, nor over a name whose first character a glob spells out. Globs know `*`, `**`, `?`,
 * `[a-z]`, `{a,b}` and `{01..12}`; a path that exists is taken literally.
 */
export type Location = SingleLocation | readonly SingleLocation[];

interface Target {
  readonly entry: SingleLocation;
  readonly address: StoreAddress | Uint8Array;
}

/** The files of a location, readable until `close`. */
export interface OpenLocation extends Found {
  /** Cancels requests in flight, frees the list, and destroys the S3 client unless it is the caller's. */
  close(): void;
}

/** Each entry of an array may cost a round trip, so a long one is looked up this many at a time. */
const LOOKUP_CONCURRENCY = 32;

/** Enough entries of an array to recognise it by. */
const ENTRIES_DESCRIBED = 3;

/** A location in one line, for plans and messages. It holds no secret. */
export function describeLocation(location: Location): string {
  const entries = entriesOf(location);
  const shown = entries.slice(0, ENTRIES_DESCRIBED).map(describeEntry).join(', ');
  return entries.length > ENTRIES_DESCRIBED ? `${shown} and ${entries.length - ENTRIES_DESCRIBED} more` : shown;
}

/**
 * Finds the files of a location, in the byte order of their names; the entries of an array keep their own order.
 * An entry that matches nothing is `NOT_FOUND`, unless `allowEmpty` is set.
 */
export async function openLocation(
  location: Location,
  options: LocationOptions & { readonly read?: RequestOptions },
  context: StoreContext,
): Promise<OpenLocation> {
  context.signal.throwIfAborted();
  const entries = entriesOf(location);
  if (entries.length === 0 && !options.allowEmpty)
    throw new SpillwayError('NOT_FOUND', 'The list of locations is empty.');
  const access = options.tableLog === 'ignore' ? undefined : 'read';
  const targets = entries.map((entry) => ({
    entry,
    address: entry instanceof Uint8Array ? entry : parseAddress(entry),
  }));
  const isRemote = targets.some(({ address }) => 'store' in address && address.store !== 'file');
  const stores = isRemote ? await import('./remote-stores.js') : undefined;
  const memory = new ListMemory(context.budget?.account);
  const disk = new FileStore(context, memory, access);
  const remote = stores && new stores.RemoteStores(options, context, memory, access);

  function close(): void {
    remote?.close();
    memory.close();
  }

  const unfiltered = (files: FileList): Found => ({ files, skipped: new FileList(memory) });

  async function lookUp({ address }: Target): Promise<Found> {
    if (address instanceof Uint8Array)
      return unfiltered(new FileList(memory, [new BytesFile(describeEntry(address), address, context)]));
    return address.store === 'file' ? unfiltered(await disk.find(address.path)) : remote!.find(address);
  }

  async function find(target: Target, abandoned: AbortSignal): Promise<Found> {
    abandoned.addEventListener('abort', close); // Once an entry has failed, no other lookup is worth waiting for.
    const found = await lookUp(target);
    if (found.files.length > 0 || options.allowEmpty) return found;
    throw new SpillwayError('NOT_FOUND', `No file matches ${quote(describeEntry(target.entry))}.`);
  }

  let all: Found | undefined;
  for await (const found of mapOrdered(targets, find, { concurrency: LOOKUP_CONCURRENCY })) {
    if (all) await Promise.all([found.files.moveTo(all.files), found.skipped.moveTo(all.skipped)]);
    else all = found;
  }
  return { ...(all ?? unfiltered(new FileList(memory))), close };
}

/**
 * Files that `openLocation` has found in a location before, as they were then. A file with an `entry` is that one among
 * the location's URLs and bytes, which is looked up again.
 */
export async function reopenLocation(
  location: Location,
  records: readonly (FileRecord & { readonly entry?: number | undefined })[],
  options: LocationOptions & { readonly read?: RequestOptions },
  context: StoreContext,
): Promise<OpenLocation> {
  const singles = entriesOf(location).filter(
    (entry) => entry instanceof Uint8Array || parseAddress(entry).store === 'http',
  );
  const wanted = records.flatMap(({ entry }) => (entry === undefined ? [] : [singles[entry]!]));
  const found = await openLocation(wanted, { ...options, allowEmpty: true }, context);
  const memory = new ListMemory(context.budget?.account);
  const disk = new FileStore(context, memory, undefined);
  const isOnS3 = ({ name }: FileRecord): boolean => name.startsWith('s3://');
  const stores = records.some(isOnS3) ? await import('./remote-stores.js') : undefined;
  const remote = stores && new stores.RemoteStores(options, context, memory, undefined);
  function close(): void {
    for (const each of [found, remote, memory]) each?.close();
  }
  let next = 0;
  function reopen(record: (typeof records)[number]): StoredFile {
    if (record.entry === undefined) return (isOnS3(record) ? remote!.s3 : disk).reopen(record);
    const file = found.files.at(next++)!;
    if (file.size === record.size && file.version === record.version) return file;
    throw changedError(file.name);
  }
  try {
    return { files: new FileList(memory, records.map(reopen)), skipped: new FileList(memory), close };
  } catch (error) {
    close();
    throw error;
  }
}

function entriesOf(location: Location): readonly SingleLocation[] {
  const entries: readonly unknown[] = Array.isArray(location) ? location : [location];
  if (entries.every(isSingleLocation)) return entries;
  throw new SpillwayError('INVALID_PLAN', 'A location must be a path, a URL, a Uint8Array, or an array of these.');
}

function isSingleLocation(value: unknown): value is SingleLocation {
  return typeof value === 'string' || value instanceof URL || value instanceof Uint8Array;
}

function describeEntry(entry: SingleLocation): string {
  return entry instanceof Uint8Array ? `<${entry.length} bytes>` : describeAddress(entry);
}
