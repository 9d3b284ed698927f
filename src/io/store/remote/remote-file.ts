import { copyBytes } from '../copy-bytes.js';
import { SizedFile } from '../sized-file.js';
import type { StoreContext, StoredFile } from '../store.js';
import type { Discovery } from './discover.js';
import type { LocalCopies } from './local-copies.js';
import type { Version } from './replies.js';
import { type ByteReceiver, type Resource, Transfer } from './transfer.js';

const NO_BYTES: Uint8Array = new Uint8Array(0);

/** An object on S3 or on a web server, whose reads are all pinned to one version. */
export class RemoteFile extends SizedFile {
  readonly #resource: Resource;
  readonly #pin: Version;
  readonly #copies: LocalCopies;
  #tail: Uint8Array;
  #rangesIgnored = 0;

  constructor(
    resource: Resource,
    { size, etag, lastModified, contentType, tail = NO_BYTES }: Discovery,
    folders: readonly string[],
    context: StoreContext,
    copies: LocalCopies,
    reopen: StoredFile['reopen'],
  ) {
    super({ name: resource.name, folders, size, remote: true, version: etag, contentType, reopen }, context);
    this.#resource = resource;
    this.#pin = { size, etag, lastModified };
    this.#copies = copies;
    this.#tail = tail;
  }

  protected async fill(start: number, target: Uint8Array): Promise<void> {
    const missing = start + target.length === this.size ? this.#handOverTail(target) : target;
    if (missing.length === 0) return;
    const copies = this.#copies;
    const receive: ByteReceiver = (bytes, position) => copyBytes(bytes, missing, position - start);
    const fetch = (takesWhole?: () => boolean) => this.#fetch(start, start + missing.length, receive, takesWhole);
    // The first read is usually of the footer, and may be the only one. A second shows that a copy will pay.
    const takesWhole = () => this.#rangesIgnored++ === 0 || 2 * missing.length >= this.size || !copies.usable;
    if (!copies.has(this) && (await fetch(takesWhole))) return;
    if (await copies.read(this, (keep) => this.#fetch(0, this.size, keep), start, missing)) return;
    await fetch();
  }

  /** Moves the tail, which no budget counts, to the end of `target`, and returns the part that is left to fill. */
  #handOverTail(target: Uint8Array): Uint8Array {
    const tail = this.#tail.subarray(-target.length);
    this.#tail = NO_BYTES;
    copyBytes(tail, target, target.length - tail.length);
    return target.subarray(0, target.length - tail.length);
  }

  #fetch(start: number, end: number, receive: ByteReceiver, takesWhole?: () => boolean): Promise<boolean> {
    const transfer = new Transfer(this.#resource, this.#pin, { start, end }, receive);
    return this.#resource.request((attempt) => transfer.resume(attempt, takesWhole));
  }
}
