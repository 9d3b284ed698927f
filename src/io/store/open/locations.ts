import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { mapOrdered } from '../../../streams/map-ordered.js';
import { describeAddress, parseAddress } from '../address.js';
import { BytesFile } from '../bytes-file.js';
import { FileList, ListMemory } from '../file-list.js';
import { FileStore } from '../local/file-store.js';
import { HttpResource } from '../remote/http-resource.js';
import { RemoteReader } from '../remote/remote-reader.js';
import { DEFAULT_REQUESTS, type RequestOptions } from '../remote/request-options.js';
import { MOST_SLOTS, RequestSlots } from '../remote/request-slots.js';
import type { StoreOptions } from '../s3/client.js';
import { S3Store } from '../s3/s3-store.js';
import type { Found, StoreContext, StoredFile } from '../store.js';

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
  const reader = new RemoteReader(context, { ...DEFAULT_REQUESTS, ...options.read });
  const access = options.tableLog === 'ignore' ? undefined : 'read';
  const memory = new ListMemory(context.budget?.account);
  const disk = new FileStore(context, memory, access);
  const s3 = new S3Store(options, reader, { filter: context.filter, access, memory });
  const httpSlots = new RequestSlots(MOST_SLOTS);

  function close(): void {
    reader.close();
    s3.close();
    memory.close();
  }

  const unfiltered = (files: FileList): Found => ({ files, skipped: new FileList(memory) });
  const single = (file: StoredFile): Found => unfiltered(new FileList(memory, [file]));

  async function lookUp(entry: SingleLocation): Promise<Found> {
    if (entry instanceof Uint8Array) return single(new BytesFile(describeEntry(entry), entry, context));
    const address = parseAddress(entry);
    if (address.store === 's3') return s3.find(address);
    if (address.store === 'file') return unfiltered(await disk.find(address.path));
    return single(await reader.find(new HttpResource(address.url, reader, httpSlots)));
  }

  async function find(entry: SingleLocation, abandoned: AbortSignal): Promise<Found> {
    abandoned.addEventListener('abort', close); // Once an entry has failed, no other lookup is worth waiting for.
    const found = await lookUp(entry);
    if (found.files.length > 0 || options.allowEmpty) return found;
    throw new SpillwayError('NOT_FOUND', `No file matches ${quote(describeEntry(entry))}.`);
  }

  let all: Found | undefined;
  for await (const found of mapOrdered(entries, find, { concurrency: LOOKUP_CONCURRENCY })) {
    if (all) await Promise.all([found.files.moveTo(all.files), found.skipped.moveTo(all.skipped)]);
    else all = found;
  }
  return { ...(all ?? unfiltered(new FileList(memory))), close };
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
