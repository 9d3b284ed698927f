import { SpillwayError } from '../../../errors.js';
import type { S3Address } from '../address.js';
import { failureOf } from '../remote/failure.js';
import type { RemoteReader } from '../remote/remote-reader.js';
import { dataFiles, findWildcard, inByteOrder, matching, type Selection } from '../selection.js';
import type { FolderFilter, Found, StoredFile } from '../store.js';
import type { Access } from '../table-formats.js';
import { ClientLease, type StoreOptions } from './client.js';
import { S3Connection } from './connection.js';
import { asFolder, isDirectoryBucket, type ListedObject, listPages } from './listing.js';
import { PartitionWalk } from './partition-walk.js';
import { S3Tables } from './s3-tables.js';

/** S3's limit. A glob that lists many alternatives can be longer. */
const LONGEST_KEY = 1024;

/** Finds the objects that `s3://` URLs stand for. It costs nothing until it is first asked. */
export class S3Store {
  readonly #lease: ClientLease;
  readonly #connection: S3Connection;
  readonly #reader: RemoteReader;
  readonly #filter: FolderFilter | undefined;
  readonly #access: Access | undefined;

  /** With `access`, the objects of a table that keeps a log are refused, unless one is named by itself. */
  constructor(
    options: StoreOptions,
    reader: RemoteReader,
    filter: FolderFilter | undefined,
    access: Access | undefined,
  ) {
    this.#access = access;
    this.#lease = new ClientLease(options, reader.settings.concurrency);
    this.#connection = new S3Connection(this.#lease, reader);
    this.#reader = reader;
    this.#filter = filter;
  }

  /** The object with this key; failing that, the objects below it; failing that, those that match it as a glob. */
  async find(address: S3Address): Promise<Found> {
    const { key } = address;
    if (key === '' || key.endsWith('/') || key.includes('*') || Buffer.byteLength(key) > LONGEST_KEY)
      return this.#list(address);
    try {
      return { files: [await this.#reader.find(this.#connection.resource(address))], skipped: [] };
    } catch (error) {
      if (!couldBePrefix(error)) throw error;
      return error.code === 'NOT_FOUND' ? this.#list(address) : this.#listAfterRefusal(address, error);
    }
  }

  /** Lets go of the client. Close the reader first. */
  close(): void {
    this.#lease.release();
  }

  async #list(address: S3Address): Promise<Found> {
    const list = (filter?: FolderFilter) =>
      findWildcard(address.key) === -1 ? this.#listFolder(address, filter) : this.#listGlob(address, filter);
    const found = await list(this.#filter);
    // A table needs a file for its schema, even if no row of it is wanted.
    return found.files.length === 0 && found.skipped.length > 0 ? list() : found;
  }

  /** Unless the listing shows a prefix, the refusal to read the object is the error that helps. */
  async #listAfterRefusal(address: S3Address, refusal: SpillwayError): Promise<Found> {
    const found = await this.#list(address).catch((error: unknown) => {
      throw error instanceof SpillwayError && error.code === 'ACCESS_DENIED' ? refusal : error;
    });
    if (found.files.length === 0) throw refusal;
    return found;
  }

  async #listFolder({ bucket, key }: S3Address, filter: FolderFilter | undefined): Promise<Found> {
    const root = { bucket, key: asFolder(key) };
    const tables = this.#access && new S3Tables(this.#connection, root, this.#access);
    const walk = new PartitionWalk(this.#connection, root, dataFiles, filter, tables);
    const objects = await walk.list(root.key);
    await tables?.check(() => objects.map(({ key }) => key));
    return { files: this.#open(root, objects), skipped: walk.skipped };
  }

  async #listGlob(address: S3Address, filter: FolderFilter | undefined): Promise<Found> {
    const { bucket, key } = address;
    const stem = key.slice(0, findWildcard(key)).replace(/\\.*/s, '');
    const root = { bucket, key: stem.slice(0, stem.lastIndexOf('/') + 1) };
    const pattern = key.slice(root.key.length);
    const prefix = isDirectoryBucket(bucket) ? root.key : stem;
    const selection = orLiterally(pattern, matching(pattern));
    const tables = this.#access && new S3Tables(this.#connection, root, this.#access);
    const walk = new PartitionWalk(this.#connection, root, selection, filter, tables);
    const isDeep = /\/|\*\*/.test(pattern);
    const objects = await (isDeep ? walk.list(prefix) : this.#listLevel(root, prefix, selection, tables));

    if (objects.some((object) => object.key.startsWith(asFolder(key)))) return this.#listFolder(address, filter);
    const literal = objects.find((object) => object.key === key);
    if (literal) return { files: this.#open(address, [literal]), skipped: [] };
    await tables?.check(() => objects.map(({ key }) => key), prefix);
    return { files: this.#open(root, objects), skipped: walk.skipped };
  }

  /** The selected entries of one folder. A folder among them stands as an empty object. */
  async #listLevel(
    root: S3Address,
    prefix: string,
    selection: Selection,
    tables: S3Tables | undefined,
  ): Promise<ListedObject[]> {
    const selected: ListedObject[] = [];
    for await (const page of listPages(this.#connection, { ...root, key: prefix }, 'shallow')) {
      tables?.note(page);
      const { objects, prefixes } = page;
      const entries = [...objects, ...prefixes.map((key) => ({ key, size: 0 }))];
      selected.push(...entries.filter(({ key }) => selection.includes(key.slice(root.key.length).split('/'))));
    }
    return selected;
  }

  #open({ bucket, key: root }: S3Address, objects: readonly ListedObject[]): StoredFile[] {
    const files = objects.map(({ key, ...version }) => {
      const folders = key.slice(root.length).split('/').slice(0, -1);
      return this.#reader.open(this.#connection.resource({ bucket, key }), version, folders);
    });
    return inByteOrder(files);
  }
}

/**
 * The paths of the data objects below a prefix that is about to be written to, in byte order. A prefix that is a table
 * with a log, is a partition of one or holds one's files is refused.
 */
export async function findDataKeys(connection: S3Connection, root: S3Address): Promise<string[]> {
  const tables = new S3Tables(connection, root, 'write');
  const objects = await new PartitionWalk(connection, root, dataFiles, undefined, tables).list(root.key);
  const keys = inByteOrder(objects.map(({ key }) => ({ name: key }))).map(({ name }) => name);
  await tables.check(() => keys);
  return keys.map((key) => key.slice(root.key.length));
}

/** Also selects the object or folder whose very name is the pattern, since what exists is never taken for a glob. */
function orLiterally(pattern: string, selection: Selection): Selection {
  const literal = asFolder(pattern);
  const isWithin = (steps: readonly string[]) => `${steps.join('/')}/`.startsWith(literal);
  return {
    enters: (folder) => selection.enters(folder) || isWithin(folder) || literal.startsWith(`${folder.join('/')}/`),
    includes: (file) => selection.includes(file) || isWithin(file),
  };
}

/** A policy that grants only `table/*` answers a GET of `table` with a refusal, not with "no such key". */
function couldBePrefix(error: unknown): error is SpillwayError {
  const failure = failureOf(error);
  return failure?.code === 'NOT_FOUND' ? failure.name !== 'NoSuchBucket' : failure?.name === 'AccessDenied';
}
