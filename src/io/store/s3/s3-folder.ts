import { quote } from '../../../errors.js';
import { type S3Address, s3Url } from '../address.js';
import type { Folder } from '../folder.js';
import { refusal } from '../remote/failure.js';
import { dataFiles, inByteOrder } from '../selection.js';
import { openS3Sink } from '../sinks/s3-sink.js';
import type { Sink, SinkControl } from '../sinks/sink.js';
import type { S3Connection } from './connection.js';
import { asFolder, isDirectoryBucket, listPage } from './listing.js';
import { PartitionWalk } from './partition-walk.js';
import type { Uploader } from './uploader.js';

/** S3's limit. */
const KEYS_PER_DELETE = 1000;

/** A bulk delete succeeds as a whole, and reports each key's error by its code alone. */
const STATUS_OF_CODE: Readonly<Record<string, number>> = { AccessDenied: 403, InternalError: 500, SlowDown: 503 };

/** The objects below a prefix. */
export class S3Folder implements Folder {
  readonly name: string;
  readonly #given: S3Address;
  readonly #root: S3Address;
  readonly #uploader: Uploader;
  readonly #connection: S3Connection;

  constructor({ bucket, key }: S3Address, uploader: Uploader, signal: AbortSignal) {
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

  async list(): Promise<string[]> {
    const root = this.#root;
    const objects = await new PartitionWalk(this.#connection, root, dataFiles, undefined).list(root.key);
    return inByteOrder(objects.map(({ key }) => ({ name: key.slice(root.key.length) }))).map(({ name }) => name);
  }

  async open(path: string, control: SinkControl): Promise<Sink> {
    return openS3Sink({ ...this.#root, key: this.#root.key + path }, this.#uploader, control);
  }

  async delete(paths: readonly string[]): Promise<void> {
    const connection = this.#uploader.connect(new AbortController().signal);
    // One batch at a time: each key counts against the prefix's 3,500 writes a second.
    for (let start = 0; start < paths.length; start += KEYS_PER_DELETE) {
      let Objects = paths.slice(start, start + KEYS_PER_DELETE).map((path) => ({ Key: this.#root.key + path }));
      await connection.request('delete from', this.#root, async (send) => {
        const input = { Bucket: this.#root.bucket, Delete: { Objects, Quiet: true } };
        const { Errors = [] } = await send((sdk) => new sdk.DeleteObjectsCommand(input));
        const failed = Errors.filter(({ Code }) => Code !== 'NoSuchKey');
        if (failed.length === 0) return;
        const keys = new Set(failed.map(({ Key }) => Key));
        const left = Objects.filter(({ Key }) => keys.has(Key));
        if (left.length === failed.length) Objects = left;
        const { Key = '', Code = '' } = failed[0]!;
        throw refusal(STATUS_OF_CODE[Code] ?? 400, `the server kept ${quote(Key)}`, Code);
      });
    }
  }
}
