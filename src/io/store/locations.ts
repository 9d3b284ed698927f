import { quote, SpillwayError } from '../../errors.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import { describeAddress, parseAddress } from './address.js';
import { BytesFile } from './bytes-file.js';
import { findLocalFiles } from './file-store.js';
import type { StoreOptions } from './s3/client.js';
import { S3Store } from './s3/s3-store.js';
import type { StoreContext, StoredFile } from './store.js';

export type { StoreOptions };

type SingleLocation = string | URL | Uint8Array;

/**
 * Where files are: a path, folder or glob, a `file:` URL, an `s3://` object, prefix or glob, the bytes of a file, or an
 * array of these.
 *
 * Folders, prefixes and globs pass over files and folders whose names start with `.` or `_`, but not over Hive folders
 * such as `_key=value`. Globs know `*`, `**`, `?`, `[a-z]` and `{a,b}`; a path that exists is taken literally.
 */
export type Location = SingleLocation | readonly SingleLocation[];

/** The files of a location, readable until `close`. */
export interface OpenLocation {
  readonly files: StoredFile[];
  /** Cancels the requests still in flight, and destroys the S3 client unless it is the caller's. */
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
 * An entry that matches nothing is `NOT_FOUND`.
 */
export async function openLocation(
  location: Location,
  options: StoreOptions,
  context: StoreContext,
): Promise<OpenLocation> {
  context.signal.throwIfAborted();
  const entries = entriesOf(location);
  if (entries.length === 0) throw new SpillwayError('NOT_FOUND', 'The list of locations is empty.');
  const s3 = new S3Store(options, context);
  const close = () => s3.close();

  async function find(entry: SingleLocation, abandoned: AbortSignal): Promise<StoredFile[]> {
    if (entry instanceof Uint8Array) return [new BytesFile(describeEntry(entry), entry, context)];
    abandoned.addEventListener('abort', close); // Once an entry has failed, no other lookup is worth waiting for.
    const address = parseAddress(entry);
    const files = await (address.store === 's3' ? s3.find(address) : findLocalFiles(address.path, context));
    if (files.length === 0) throw new SpillwayError('NOT_FOUND', `No file matches ${quote(describeEntry(entry))}.`);
    return files;
  }

  const found: StoredFile[][] = [];
  for await (const files of mapOrdered(entries, find, { concurrency: LOOKUP_CONCURRENCY })) found.push(files);
  return { files: found.flat(), close };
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
