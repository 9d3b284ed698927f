import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { quote, type SpillwayError } from '../../../../errors/spillway-error.js';
import { type S3Address, s3Url } from '../../address.js';
import type { CommitOutcome, Folder } from '../../folder.js';
import { leaving } from '../../left-behind.js';
import { badReply, failureOf, RequestFailure, refusal } from '../../remote/failure.js';
import type { FolderSink, SinkControl } from '../../sinks/sink.js';
import type { Access } from '../../table-formats.js';
import type { S3Connection } from '../connection.js';
import { asFolder, isDirectoryBucket, listPage } from '../listing.js';
import { findDataKeys } from '../s3-store.js';
import { S3Tables } from '../s3-tables.js';
import { S3Sink } from './s3-sink.js';
import type { Uploader } from './uploader.js';

/** S3's limit. */
const KEYS_PER_DELETE = 1000;

/** A bulk delete succeeds as a whole, and reports each key's error by its code alone. */
const STATUS_OF_CODE: Readonly<Record<string, number>> = { AccessDenied: 403, InternalError: 500, SlowDown: 503 };

/** The object exists, or another conditional request for it is under way. */
const TAKEN: readonly unknown[] = [412, 409];
const NOT_IMPLEMENTED = 501;

/** Whether a reply shows that its request had no effect. */
function isRefusal(error: unknown): boolean {
  const status = (error instanceof RequestFailure && error.status) || 0;
  return (status >= 300 && status < 500 && status !== 408) || status === NOT_IMPLEMENTED;
}

/** The objects below a prefix. */
export class S3Folder implements Folder {
  readonly name: string;
  readonly #given: S3Address;
  readonly #root: S3Address;
  readonly #uploader: Uploader;
  readonly #connection: S3Connection;
  readonly #access: Access | undefined;
  #outsideTables: Promise<void> | undefined;

  constructor({ bucket, key }: S3Address, uploader: Uploader, signal: AbortSignal, access: Access | undefined) {
    this.#access = access;
    this.#given = { bucket, key };
    this.#root = { bucket, key: asFolder(key) };
    this.name = s3Url(this.#root);
    this.#uploader = uploader;
    this.#connection = uploader.connect(signal);
  }

  async isFile(): Promise<boolean> {
    const { bucket, key } = this.#given;
    if (key === this.#root.key || isDirectoryBucket(bucket)) return false;
    // A policy may allow listing only below the folder, and `list` reports any other failure.
    const page = await listPage(this.#connection, this.#given, 'shallow').catch(() => undefined);
    return page?.objects[0]?.key === key;
  }

  async list(signal: AbortSignal): Promise<string[]> {
    const connection = this.#uploader.connect(signal);
    this.#outsideTables ??= this.#access && new S3Tables(connection, this.#root, this.#access).checkAbove();
    await this.#outsideTables;
    return findDataKeys(connection, this.#root, this.#access);
  }

  async open(path: string, control: SinkControl): Promise<FolderSink> {
    return new S3Sink({ ...this.#root, key: this.#root.key + path }, this.#uploader, control);
  }

  /** The request may be repeated, since its condition lets only one take effect. */
  async create(path: string, Body: Uint8Array): Promise<CommitOutcome> {
    const address = { ...this.#root, key: this.#root.key + path };
    const input = { Bucket: address.bucket, Key: address.key, Body, IfNoneMatch: '*', ContentType: 'application/json' };
    /** How many requests have left and were not plainly refused. */
    let unanswered = 0;
    try {
      await this.#connection.request('write', address, async (send) => {
        let isSent = false;
        try {
          const { ETag } = await send(
            (sdk) => new sdk.PutObjectCommand(input),
            () => {
              isSent = true;
            },
          );
          if (!ETag) throw badReply('did not confirm the object');
        } catch (error) {
          if (isSent && !isRefusal(error)) unanswered++;
          throw error;
        }
      });
      return 'committed';
    } catch (error) {
      if (unanswered > 0) return 'unknown';
      if (TAKEN.includes(failureOf(error)?.status)) return 'lost';
      throw error;
    }
  }

  /** An object has no temporary file. */
  async removeAbandoned(): Promise<void> {}

  /** S3 judges the deletion of a key that does not exist as it would any other, so one is deleted in each folder. */
  async checkDeletable(paths: readonly string[]): Promise<void> {
    const name = `.spillway-${randomUUID()}`;
    const beside = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1) + name + posix.extname(path);
    for (const batch of this.#batches([...new Set(paths.map(beside))])) {
      await this.#deleteBatch(this.#connection, batch, (key) => `refuses to delete in ${quote(posix.dirname(key))}`);
    }
  }

  /** An object that S3 has confirmed is durable. */
  async sync(): Promise<void> {}

  async delete(paths: readonly string[]): Promise<void> {
    const connection = this.#uploader.connect(new AbortController().signal);
    const batches = this.#batches(paths);
    let failure: SpillwayError | undefined;
    // One batch at a time: each key counts against the prefix's 3,500 writes a second.
    for (const batch of batches) {
      try {
        await this.#deleteBatch(connection, batch, (key) => `kept ${quote(key)}`);
      } catch (error) {
        // Such a request may yet take effect, which the caller must hear. Later batches would use up their retries too.
        const isUnanswered = failureOf(error)?.recovery !== 'none';
        if (isUnanswered || !failure) failure = error as SpillwayError;
        if (isUnanswered) break;
      }
    }
    const urls = (keys: Set<string>): string[] => [...keys].map((key) => s3Url({ ...this.#root, key }));
    if (failure) throw leaving(failure, batches.flatMap(urls));
  }

  #batches(paths: readonly string[]): Set<string>[] {
    return Array.from({ length: Math.ceil(paths.length / KEYS_PER_DELETE) }, (_, index) => {
      const batch = paths.slice(index * KEYS_PER_DELETE, (index + 1) * KEYS_PER_DELETE);
      return new Set(batch.map((path) => this.#root.key + path));
    });
  }

  /** Takes the keys that are gone out of `keys`. `describe` says what the server did with one that is not. */
  #deleteBatch(connection: S3Connection, keys: Set<string>, describe: (key: string) => string): Promise<void> {
    return connection.request('delete from', this.#root, async (send) => {
      const input = { Bucket: this.#root.bucket, Delete: { Objects: [...keys].map((Key) => ({ Key })), Quiet: true } };
      const { Errors = [] } = await send((sdk) => new sdk.DeleteObjectsCommand(input));
      const failed = Errors.filter(({ Code }) => Code !== 'NoSuchKey');
      const kept = new Set(failed.map(({ Key = '' }) => Key));
      // A key that the server has respelt could be any of them.
      if ([...kept].every((key) => keys.has(key))) for (const key of keys) if (!kept.has(key)) keys.delete(key);
      if (failed.length === 0) return;
      const { Key = '', Code = '' } = failed[0]!;
      throw refusal(STATUS_OF_CODE[Code] ?? 400, `the server ${describe(Key)}`, Code);
    });
  }
}
