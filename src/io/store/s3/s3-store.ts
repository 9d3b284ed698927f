import type { SpillwayError } from '../../../errors/spillway-error.js';
import { fromS3Url, type S3Address, s3Url } from '../address.js';
import { FileList, foldersIn, ListMemory } from '../file-list.js';
import { failureOf } from '../remote/failure.js';
import type { RemoteReader } from '../remote/remote-reader.js';
import { dataFiles, type FileSelection, findWildcard, matching } from '../selection.js';
import type { FileRecord, FolderEntry, FolderFilter, Found, ObjectStore, StoredFile } from '../store.js';
import type { Access } from '../table-formats.js';
import { ClientLease, type StoreOptions } from './client.js';
import { S3Connection } from './connection.js';
import { asFolder, isDirectoryBucket, type ListedObject, type ListingPage, listPages } from './listing.js';
import { PartitionWalk } from './partition-walk.js';
import { S3Tables } from './s3-tables.js';
import { type Search, SelectedObjects } from './selected-objects.js';

/** S3's limit. A glob that lists many alternatives can be longer. */
const LONGEST_KEY = 1024;

/** How a location's objects are listed. */
export interface ListingSettings {
  readonly filter: FolderFilter | undefined;
  /** With it, the objects of a table that keeps a log are refused, unless one is named by itself. */
  readonly access: Access | undefined;
  readonly memory: ListMemory;
}

/** Finds the objects that `s3://` URLs stand for. It costs nothing until it is first asked. */
export class S3Store implements ObjectStore {
  readonly isQuick = false;
  readonly #lease: ClientLease;
  readonly #connection: S3Connection;
  readonly #reader: RemoteReader;
  readonly #settings: ListingSettings;

  constructor(options: StoreOptions, reader: RemoteReader, settings: ListingSettings) {
    this.#lease = new ClientLease(options, reader.settings.concurrency);
    this.#connection = new S3Connection(this.#lease, reader);
    this.#reader = reader;
    this.#settings = settings;
  }

  /** The object with this key; failing that, the objects below it; failing that, those that match it as a glob. */
  async find(address: S3Address): Promise<Found> {
    const { key } = address;
    if (key === '' || key.endsWith('/') || key.includes('*') || Buffer.byteLength(key) > LONGEST_KEY)
      return this.#list(address);
    let file: StoredFile;
    try {
      file = await this.#reader.find(this.#connection.resource(address), this.reopen);
    } catch (error) {
      if (!couldBePrefix(error)) throw error;
      if (error.code === 'NOT_FOUND') return this.#list(address);
      // Unless the listing shows a prefix, the refusal to read the object is the error that helps.
      const found = await unlessEmpty(this.#list(address));
      if (!found) throw error;
      return found;
    }
    // Some tools mark a folder with an empty object that has no slash.
    const below = file.size === 0 && (await unlessEmpty(this.#list({ ...address, key: asFolder(key) }, true)));
    return below || this.#single(file);
  }

  lookUp(url: string): Promise<StoredFile> {
    return this.#reader.find(this.#connection.resource(fromS3Url(url)), this.reopen);
  }

  read(name: string, size: number, start: number, target: Uint8Array): Promise<void> {
    return this.reopen({ name, depth: 0, size, version: undefined }).read(start, target);
  }

  async *entries(url: string, after: string): AsyncGenerator<FolderEntry> {
    const folder = fromS3Url(`${url}/`);
    const start = after === '' || isDirectoryBucket(folder.bucket) ? {} : { after: folder.key + after };
    for await (const { objects } of listPages(this.#connection, folder, 'shallow', start)) {
      for (const { key, size, modified } of objects) {
        const name = key.slice(folder.key.length);
        if (name > after) yield { name, size, modified: Number(modified) };
      }
    }
  }

  /** Lets go of the client. Close the reader first. */
  close(): void {
    this.#lease.release();
  }

  async #list(address: S3Address, isFolder = findWildcard(address.key) === -1): Promise<Found> {
    const list = (filter?: FolderFilter) =>
      isFolder ? this.#listFolder(address, filter) : this.#listGlob(address, filter);
    const found = await list(this.#settings.filter);
    if (found.files.length > 0 || found.skipped.length === 0) return found;
    found.skipped.free();
    return list(); // A table needs a file for its schema, even if no row of it is wanted.
  }

  async #listFolder({ bucket, key }: S3Address, filter: FolderFilter | undefined): Promise<Found> {
    const root = { bucket, key: asFolder(key) };
    const objects = new SelectedObjects(this.#search(root, dataFiles));
    const walk = new PartitionWalk(this.#connection, objects, filter);
    await walk.list(root.key);
    return { files: await objects.finish(root.key), skipped: walk.skipped };
  }

  async #listGlob(address: S3Address, filter: FolderFilter | undefined): Promise<Found> {
    const { bucket, key } = address;
    const stem = key.slice(0, findWildcard(key)).replace(/\\.*/s, '');
    const root = { bucket, key: stem.slice(0, stem.lastIndexOf('/') + 1) };
    const pattern = key.slice(root.key.length);
    const prefix = isDirectoryBucket(bucket) ? root.key : stem;

    // What exists is never taken for a glob.
    let isFolder = false;
    let literal: ListedObject | undefined;
    function onPage({ objects, prefixes }: ListingPage): void {
      isFolder ||= [...prefixes, ...objects.map(({ key }) => key)].some((other) => other.startsWith(asFolder(key)));
      literal ??= objects.find((object) => object.key === key);
    }

    const search = this.#search(root, enteringLiterally(pattern, matching(pattern)));
    const objects = new SelectedObjects({ ...search, onPage });
    const walk = new PartitionWalk(this.#connection, objects, filter);
    if (/\/|\*\*/.test(pattern)) await walk.list(prefix);
    else
      for await (const page of listPages(this.#connection, { bucket, key: prefix }, 'shallow')) await objects.add(page);

    if (!isFolder && !literal) return { files: await objects.finish(prefix), skipped: walk.skipped };
    objects.free();
    walk.skipped.free();
    return isFolder ? this.#listFolder(address, filter) : this.#single(search.open(literal!, []));
  }

  #search(root: S3Address, selection: FileSelection): Search<StoredFile> {
    const { access, memory } = this.#settings;
    return {
      root,
      selection,
      memory,
      tables: access && new S3Tables(this.#connection, root, access),
      open: ({ key, ...version }, folders) =>
        this.#reader.open(this.#connection.resource({ ...root, key }), version, folders, this.reopen),
    };
  }

  /** A file as it was when its record was made. */
  readonly reopen = (record: FileRecord): StoredFile => {
    const resource = this.#connection.resource(fromS3Url(record.name));
    return this.#reader.open(resource, { size: record.size, etag: record.version }, foldersIn(record), this.reopen);
  };

  #single(file: StoredFile): Found {
    const { memory } = this.#settings;
    return { files: new FileList(memory, [file]), skipped: new FileList(memory) };
  }
}

/**
 * The paths of the data objects below a prefix that is about to be written to, in byte order. With `access`, a prefix
 * that is a table with a log, is a partition of one or holds one's files is refused.
 */
export async function findDataKeys(
  connection: S3Connection,
  root: S3Address,
  access: Access | undefined,
): Promise<string[]> {
  const objects = new SelectedObjects({
    root,
    selection: dataFiles,
    memory: new ListMemory(),
    tables: access && new S3Tables(connection, root, access),
    open: ({ key }) => ({ name: s3Url({ ...root, key }), folders: [], remote: true }),
  });
  await new PartitionWalk(connection, objects, undefined).list(root.key);
  return Array.from(await objects.finish(root.key), ({ name }) => name.slice(s3Url(root).length));
}

/** What a listing finds, unless that is nothing or the server refuses it. */
async function unlessEmpty(listing: Promise<Found>): Promise<Found | undefined> {
  try {
    const found = await listing;
    return found.files.length > 0 ? found : undefined;
  } catch (error) {
    if (failureOf(error)?.recovery === 'none') return undefined;
    throw error;
  }
}

/** Also enters the folders that lead to one whose very name is the pattern. */
function enteringLiterally(pattern: string, selection: FileSelection): FileSelection {
  const literal = asFolder(pattern);
  return { ...selection, enters: (folder) => selection.enters(folder) || literal.startsWith(`${folder.join('/')}/`) };
}

/** A policy that grants only `table/*` answers a GET of `table` with a refusal, not with "no such key". */
function couldBePrefix(error: unknown): error is SpillwayError {
  const failure = failureOf(error);
  return failure?.code === 'NOT_FOUND' ? failure.name !== 'NoSuchBucket' : failure?.name === 'AccessDenied';
}
