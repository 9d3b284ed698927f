import { SpillwayError } from '../../../errors.js';
import type { S3Address } from '../address.js';
import { dataFiles, findWildcard, inByteOrder, matching, type Selection } from '../selection.js';
import type { StoreContext, StoredFile } from '../store.js';
import type { StoreOptions } from './client.js';
import { S3Connection } from './connection.js';
import { listPages } from './listing.js';
import { fetchTail, type ObjectVersion, S3Object } from './s3-object.js';

/** Tails wait outside the budget until they are read. In a longer list of objects, the others fetch one byte each. */
const MOST_TAILS = 4;

/** Finds the objects that `s3://` URLs stand for. It costs nothing until it is first asked. */
export class S3Store {
  readonly #connection: S3Connection;
  readonly #context: StoreContext;
  #tailsFetched = 0;

  constructor(options: StoreOptions, context: StoreContext) {
    this.#connection = new S3Connection(options, context);
    this.#context = context;
  }

  /** The object with this key; failing that, the objects below it; failing that, those that match it as a glob. */
  async find(address: S3Address): Promise<StoredFile[]> {
    const { key } = address;
    if (key === '' || key.endsWith('/') || key.includes('*')) return this.#list(address);
    try {
      const tailLength = this.#tailsFetched++ < MOST_TAILS ? this.#context.tailLength : 1;
      return [this.#open(await fetchTail(this.#connection, address, tailLength), [])];
    } catch (error) {
      if (!couldBePrefix(error)) throw error;
      return error.code === 'NOT_FOUND' ? this.#list(address) : this.#listAfterRefusal(address, error);
    }
  }

  /** Ends all reads of the objects found. */
  close(): void {
    this.#connection.close();
  }

  #list(address: S3Address): Promise<StoredFile[]> {
    return findWildcard(address.key) === -1 ? this.#listFolder(address) : this.#listGlob(address);
  }

  /** Unless the listing shows a prefix, the refusal to read the object is the error that helps. */
  async #listAfterRefusal(address: S3Address, refusal: SpillwayError): Promise<StoredFile[]> {
    const files = await this.#list(address).catch((error: unknown) => {
      throw error instanceof SpillwayError && error.code === 'ACCESS_DENIED' ? refusal : error;
    });
    if (files.length === 0) throw refusal;
    return files;
  }

  async #listFolder({ bucket, key }: S3Address): Promise<StoredFile[]> {
    const root = asFolder(key);
    const files: StoredFile[] = [];
    for await (const { objects } of listPages(this.#connection, { bucket, key: root }, 'deep')) {
      files.push(...this.#select(objects, root, dataFiles));
    }
    return inByteOrder(files);
  }

  async #listGlob({ bucket, key }: S3Address): Promise<StoredFile[]> {
    const stem = key.slice(0, findWildcard(key)).replace(/\\.*/s, '');
    const root = stem.slice(0, stem.lastIndexOf('/') + 1);
    const pattern = key.slice(root.length);
    const selection = matching(pattern);
    const prefix = bucket.endsWith('--x-s3') ? root : stem; // Directory buckets list only whole folders.
    const depth = /\/|\*\*/.test(pattern) ? 'deep' : 'shallow';
    const isInLiteralFolder = (listed: string) => listed.startsWith(asFolder(key));

    const files: StoredFile[] = [];
    for await (const { objects, prefixes } of listPages(this.#connection, { bucket, key: prefix }, depth)) {
      if (prefixes.some(isInLiteralFolder) || objects.some((object) => isInLiteralFolder(object.key))) {
        return this.#listFolder({ bucket, key });
      }
      const literal = objects.find((object) => object.key === key);
      if (literal) return [this.#open(literal, [])];
      files.push(...this.#select(objects, root, selection));
    }
    return inByteOrder(files);
  }

  #select(objects: readonly ObjectVersion[], root: string, selection: Selection): StoredFile[] {
    return objects.flatMap((object) => {
      const steps = object.key.slice(root.length).split('/');
      return selection.includes(steps) ? [this.#open(object, steps.slice(0, -1))] : [];
    });
  }

  #open(version: ObjectVersion, folders: readonly string[]): StoredFile {
    return new S3Object(version, folders, this.#connection, this.#context);
  }
}

/** The slash keeps `data` from matching `data2/`. */
function asFolder(key: string): string {
  return key === '' || key.endsWith('/') ? key : `${key}/`;
}

/** A policy that grants only `table/*` answers a GET of `table` with a refusal, not with "no such key". */
function couldBePrefix(error: unknown): error is SpillwayError {
  if (!(error instanceof SpillwayError && error.cause instanceof Error)) return false;
  return error.code === 'NOT_FOUND' ? error.cause.name !== 'NoSuchBucket' : error.cause.name === 'AccessDenied';
}
