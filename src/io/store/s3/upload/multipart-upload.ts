import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { CompletedPart } from '@aws-sdk/client-s3';
import { quote, SpillwayError } from '../../../../errors/spillway-error.js';
import { type S3Address, s3Url } from '../../address.js';
import { badReply, failureOf, RequestFailure } from '../../remote/failure.js';
import type { S3Connection, Send } from '../connection.js';
import { completeUpload } from './completion.js';

/** The object's metadata by which a write knows its own result. */
const WRITE_ID = 'spillway-write-id';
/** How far the server's clock may be behind ours, in telling which uploads we may have begun. */
const CLOCK_SLACK_MS = 60_000;

/** An upload that has all its parts, as plain data. */
export interface OpenUpload {
  readonly id: string;
  readonly writeId: string;
  readonly parts: readonly CompletedPart[];
}

/** The requests of one multipart upload. Any of them may take effect although its reply is lost. */
export class MultipartUpload {
  readonly #connection: S3Connection;
  readonly #address: S3Address;
  readonly #object: { Bucket: string; Key: string };
  readonly #writeId: string;
  readonly #began = Date.now();
  readonly #parts: CompletedPart[];
  #creating: Promise<string> | undefined;
  /** The upload that is to be aborted, unless it is completed. */
  #open: string | undefined;
  /** Requests to create the upload that got no clear answer. Each may have left an empty one, of unknown id. */
  #unanswered = 0;

  /** With `open`, it carries on with an upload that another has left open. */
  constructor(connection: S3Connection, address: S3Address, open?: OpenUpload) {
    this.#writeId = open?.writeId ?? randomUUID();
    this.#parts = [...(open?.parts ?? [])];
    this.#open = open?.id;
    this.#connection = connection;
    this.#address = address;
    this.#object = { Bucket: address.bucket, Key: address.key };
  }

  /** Uploads the part with this index, from 0. `Body` is not touched once this settles. */
  async send(index: number, Body: Uint8Array): Promise<void> {
    this.#creating ??= this.#create();
    const input = { ...this.#object, UploadId: await this.#creating, PartNumber: index + 1, Body };
    this.#parts[index] = await this.#connection.request('write', this.#address, async (send) => {
      const reply = await send((sdk) => new sdk.UploadPartCommand({ ...input }));
      if (!reply.ETag) throw badReply('did not confirm a part');
      // An upload that was begun with an algorithm is completed with each part's checksum.
      const checksum = `Checksum${this.#connection.context.settings.objectOptions.ChecksumAlgorithm}`;
      const checksums = Object.entries(reply).filter(([name]) => name === checksum);
      return { PartNumber: input.PartNumber, ETag: reply.ETag, ...Object.fromEntries(checksums) };
    });
  }

  /** Makes the object of the parts, which must all have been sent. */
  async complete(): Promise<void> {
    const input = { ...this.#object, UploadId: this.#open, MultipartUpload: { Parts: this.#parts } };
    await completeUpload(this.#connection, {
      address: this.#address,
      async complete(send, onSent) {
        const { ETag } = await send((sdk) => new sdk.CompleteMultipartUploadCommand(input), onSent);
        if (!ETag) throw badReply('did not confirm the object');
      },
      isWritten: (send) => this.#isWritten(send),
    });
    this.#open = undefined;
  }

  /** As `complete`, for an upload that another process may have completed already. */
  async completeOnce(): Promise<void> {
    await this.complete().catch(async (error: unknown) => {
      const isWritten = this.#connection.request('read', this.#address, (send) => this.#isWritten(send));
      if (!(await isWritten.catch(unlessGone))) throw error;
    });
  }

  /** Leaves the upload to whoever is given the result. It is undefined if no part was sent. */
  leaveOpen(): OpenUpload | undefined {
    const id = this.#open;
    this.#open = undefined;
    return id === undefined ? undefined : { id, writeId: this.#writeId, parts: this.#parts };
  }

  /** Whether `cleanUp` has anything to do. */
  get mayBeOpen(): boolean {
    return this.#open !== undefined || this.#unanswered > 0;
  }

  /**
   * Aborts whatever this upload has left open, over a connection that is still alive. No part may be in flight. It
   * rejects if the parts may remain.
   */
  async cleanUp(connection: S3Connection): Promise<void> {
    const id = this.#open;
    this.#open = undefined;
    if (id) {
      await this.#abort(connection, id).catch((cause: unknown) => {
        const url = s3Url(this.#address);
        const why = failureOf(cause)?.message.replace(/\.$/, '') ?? 'the server did not answer in time';
        // Not the object's own URL, or whoever removes what is left would delete the old object.
        const leftBehind = [`${url}?uploadId=${id}`];
        throw new SpillwayError('IO', `Cannot abort the multipart upload to ${quote(url)}: ${why}.`, {
          cause,
          leftBehind,
        });
      });
    }
    // These hold no bytes, and may not even exist.
    if (this.#unanswered > 0) await this.#abortOrphans(connection).catch(() => {});
    this.#unanswered = 0;
  }

  #create(): Promise<string> {
    const input = { ...this.#object, Metadata: { [WRITE_ID]: this.#writeId } };
    return this.#connection.request('write', this.#address, async (send) => {
      const { UploadId } = await send(
        (sdk) => new sdk.CreateMultipartUploadCommand(input),
        () => this.#unanswered++,
      ).catch((error: unknown) => {
        const status = error instanceof RequestFailure ? (error.status ?? 0) : 0;
        if (status >= 300 && status < 500) this.#unanswered--;
        throw error;
      });
      if (!UploadId) throw badReply('did not name the upload');
      this.#unanswered--;
      this.#open = UploadId;
      return UploadId;
    });
  }

  async #isWritten(send: Send): Promise<boolean> {
    const { Metadata, Body, ETag } = await send(
      (sdk) => new sdk.GetObjectCommand({ ...this.#object, Range: 'bytes=0-0' }),
    );
    (Body as Readable).destroy();
    if (!ETag) throw badReply('sent something other than the object');
    return Metadata?.[WRITE_ID] === this.#writeId;
  }

  async #abort(connection: S3Connection, UploadId: string): Promise<void> {
    await connection
      .request('write', this.#address, (send) =>
        send((sdk) => new sdk.AbortMultipartUploadCommand({ ...this.#object, UploadId })),
      )
      .catch(unlessGone);
  }

  /** Aborts the uploads of this key that are no older than ours and have no part. */
  async #abortOrphans(connection: S3Connection): Promise<void> {
    const { Bucket, Key } = this.#object;
    const { Uploads = [] } = await connection.request('list', this.#address, (send) =>
      send((sdk) => new sdk.ListMultipartUploadsCommand({ Bucket, Prefix: Key })),
    );
    const orphans: string[] = [];
    for (const { Key: key, UploadId, Initiated } of Uploads) {
      if (key !== Key || !UploadId || !Initiated || Initiated.getTime() < this.#began - CLOCK_SLACK_MS) continue;
      const listing = await connection
        .request('list', this.#address, (send) =>
          send((sdk) => new sdk.ListPartsCommand({ Bucket, Key, UploadId, MaxParts: 1 })),
        )
        .catch(unlessGone);
      if (listing && !listing.Parts?.length) orphans.push(UploadId);
    }
    if (orphans.length > this.#unanswered) return; // Some of them are not ours.
    for (const id of orphans) await this.#abort(connection, id);
  }
}

function unlessGone(error: unknown): undefined {
  if (failureOf(error)?.status !== 404) throw error;
}
