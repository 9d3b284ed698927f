import { quote, SpillwayError } from '../../../../errors/spillway-error.js';
import type { Address } from '../../../../memory/heap.js';
import { formatSize, KIB } from '../../../../memory/sizes.js';
import { type S3Address, s3Url } from '../../address.js';
import { badReply } from '../../remote/failure.js';
import { type FolderSink, notAFile, type SinkControl } from '../../sinks/sink.js';
import type { S3Connection } from '../connection.js';
import type { OpenUpload } from './multipart-upload.js';
import { MultipartUpload } from './multipart-upload.js';
import { MOST_PARTS } from './part-memory.js';
import type { Uploader } from './uploader.js';

/** An object's first block starts small and grows, so that a small output holds little memory. */
const FIRST_BLOCK = { least: 16 * KIB, growth: 4 };

/** Writes an object: with one PUT if it fits a part, and otherwise in parts that are sent while the next is filled. */
export class S3Sink implements FolderSink {
  readonly #address: S3Address;
  readonly #uploader: Uploader;
  readonly #control: SinkControl;
  readonly #stopped = new AbortController();
  readonly #stopOnSignal = (): void => this.#stopped.abort(this.#control.signal.reason);
  readonly #connection: S3Connection;
  readonly #upload: MultipartUpload;
  /** One for each part so far. They settle once the part's block is released. */
  readonly #sent: Promise<void>[] = [];
  #block: { address: Address; capacity: number } | undefined;
  #filled = 0;
  #size = 0;

  constructor(address: S3Address, uploader: Uploader, control: SinkControl) {
    if (address.key === '' || address.key.endsWith('/')) throw notAFile(s3Url(address));
    control.signal.throwIfAborted();
    this.#address = address;
    this.#uploader = uploader;
    this.#control = control;
    this.#connection = uploader.connect(this.#stopped.signal);
    this.#upload = new MultipartUpload(this.#connection, address);
    control.signal.addEventListener('abort', this.#stopOnSignal);
  }

  async write(chunk: Uint8Array): Promise<void> {
    const { memory } = this.#uploader;
    for (let done = 0; done < chunk.length; ) {
      this.#stopped.signal.throwIfAborted();
      // Only once more bytes have come is it known that a full part is not the whole object.
      if (this.#filled === memory.partSize(this.#sent.length)) this.#sendPart();
      if (!this.#block || this.#filled === this.#block.capacity) await this.#makeRoom(chunk.length - done);
      const { address, capacity } = this.#block!;
      const length = Math.min(chunk.length - done, capacity - this.#filled);
      memory.account.heap.write(address + this.#filled, chunk.subarray(done, done + length));
      this.#filled += length;
      this.#size += length;
      done += length;
    }
  }

  /** Even a small object is then uploaded as a part, since a PUT would make it appear. */
  async prepare(): Promise<void> {
    if (this.#block) this.#sendPart();
    await Promise.all(this.#sent);
    this.#stopped.signal.throwIfAborted();
  }

  async commit(permitted?: Promise<void>): Promise<void> {
    if (this.#sent.length === 0) await this.#put(permitted);
    else {
      await Promise.all([this.prepare(), permitted]);
      this.#stopped.signal.throwIfAborted();
      await this.#upload.complete();
    }
    await this.#end();
  }

  /** In place of `commit`: sends all the parts, and leaves their completion to whoever is given the result. */
  async leaveOpen(): Promise<OpenUpload | undefined> {
    await this.prepare();
    const open = this.#upload.leaveOpen();
    await this.#end();
    return open;
  }

  async discard(reason: unknown): Promise<void> {
    this.#stopped.abort(reason);
    await Promise.allSettled(this.#sent);
    await this.#end();
  }

  async #makeRoom(wanted: number): Promise<void> {
    const { memory } = this.#uploader;
    const { least, growth } = FIRST_BLOCK;
    if (this.#sent.length === MOST_PARTS) {
      throw new SpillwayError(
        'LIMIT_EXCEEDED',
        `Cannot write ${quote(s3Url(this.#address))}: S3 takes ${MOST_PARTS} parts, which hold ${formatSize(this.#size)}. ` +
          'Raise write.partSize or the memory option.',
      );
    }
    let capacity = memory.partSize(this.#sent.length);
    while (this.#sent.length === 0 && capacity / growth >= Math.max(least, this.#filled + wanted)) {
      capacity = Math.ceil(capacity / growth);
    }
    const address = await memory.allocate(capacity, this.#stopped.signal);
    if (this.#block) memory.account.heap.kernels.copy(address, this.#block.address, this.#filled);
    this.#release();
    this.#block = { address, capacity };
    // A discard that came meanwhile has not seen this block.
    if (this.#stopped.signal.aborted) this.#release();
    this.#stopped.signal.throwIfAborted();
  }

  /** A part's failure stops the run at once, though that may not write again for a long time. */
  #sendPart(): void {
    const index = this.#sent.length;
    this.#handOver((body) => this.#upload.send(index, body)).catch((error: unknown) => {
      if (this.#stopped.signal.aborted) return;
      this.#stopped.abort(error);
      this.#control.fail(error);
    });
  }

  /** The block is handed over before the wait, so that the next file waits for its memory and does not ask for more. */
  #put(permitted: Promise<void> | undefined): Promise<void> {
    const { bucket: Bucket, key: Key } = this.#address;
    const put = async (Body: Uint8Array): Promise<void> => {
      await permitted;
      await this.#connection.request('write', this.#address, async (send) => {
        const { ETag } = await send((sdk) => new sdk.PutObjectCommand({ Bucket, Key, Body }));
        if (!ETag) throw badReply('did not confirm the object');
      });
    };
    return this.#block ? this.#handOver(put) : put(Buffer.alloc(0));
  }

  /** Gives the block to a request, which holds it until it settles. */
  #handOver(send: (body: Uint8Array) => Promise<void>): Promise<void> {
    const { memory } = this.#uploader;
    const { address } = this.#block!;
    const sent = memory.releaseAfter(address, send(memory.account.heap.bytes(address, this.#filled)));
    this.#block = undefined;
    this.#filled = 0;
    this.#sent.push(sent);
    return sent;
  }

  #release(): void {
    if (this.#block) this.#uploader.memory.account.allocator.release(this.#block.address);
    this.#block = undefined;
  }

  async #end(): Promise<void> {
    this.#control.signal.removeEventListener('abort', this.#stopOnSignal);
    this.#release();
    if (this.#upload.mayBeOpen) await this.#upload.cleanUp(this.#uploader.connectForCleanUp());
  }
}
