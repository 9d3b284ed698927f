// An object whose server gives no way to tell its versions apart, such as an export that is made for each request, is
// taken from a single reply. Ranges of it that were fetched apart could come from different versions.
import { createHash } from 'node:crypto';
import { tmpdir } from 'node:os';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { KIB } from '../../../memory/sizes.js';
import { copyBytes } from '../copy-bytes.js';
import { SizedFile } from '../sized-file.js';
import type { StoreContext } from '../store.js';
import type { Attempt } from './attempt.js';
import { badReply } from './failure.js';
import { checkLength, errorCodeIn, extentOf, type Reply, tellsSize } from './replies.js';
import { TemporaryFile } from './temporary-file.js';

/** All the bytes of one reply. */
export interface Download {
  readonly size: number;
  /** A hash of the bytes. */
  readonly version: string;
  readonly contentType: string | undefined;
  read(start: number, target: Uint8Array): Promise<void> | void;
}

/** Downloads that run side by side take turns to append a block of this size. */
const BLOCK = 256 * KIB;

/** The downloads of one location. They share one temporary file, so that any number of them holds one descriptor. */
export class Downloads {
  #file: Promise<TemporaryFile> | undefined;
  #end = 0;

  /** Drains a reply that holds a whole object. One of at most `inMemory` bytes needs no disk. */
  async take(name: string, attempt: Attempt, reply: Reply, inMemory: number): Promise<Download> {
    const hash = createHash('sha256');
    const blocks: number[] = [];
    let waiting: Uint8Array[] = [];
    let size = 0;
    const store = async (isLast: boolean): Promise<void> => {
      attempt.signal.throwIfAborted();
      let bytes = Buffer.concat(waiting);
      for (; bytes.length >= (isLast ? 1 : BLOCK); bytes = bytes.subarray(BLOCK)) {
        blocks.push(await this.#append(name, bytes.subarray(0, BLOCK)));
      }
      waiting = [bytes];
    };
    const extent = extentOf(reply);
    for await (const chunk of reply.body as AsyncIterable<Uint8Array>) {
      attempt.received(chunk.length);
      hash.update(chunk);
      waiting.push(chunk);
      size += chunk.length;
      if (size > inMemory && size >= (blocks.length + 1) * BLOCK) await store(false);
    }
    if (tellsSize(reply)) checkLength(extent, size);

    const facts = { size, version: hash.digest('base64'), contentType: reply.contentType };
    if (size > inMemory) {
      await store(true);
      return { ...facts, read: this.#reader(name, blocks) };
    }
    const bytes = Buffer.concat(waiting);
    const code = (reply.etag ?? reply.lastModified) === undefined && errorCodeIn(bytes);
    if (code) throw badReply(`sent the error ${code} under status 200`);
    return { ...facts, read: readerOf(bytes) };
  }

  close(): void {
    this.#file?.then((file) => file.close()).catch(() => {}); // A failure to make it was reported to its writers.
  }

  async #append(name: string, bytes: Uint8Array): Promise<number> {
    const start = this.#end;
    this.#end += bytes.length;
    await this.#onDisk(name, (file) => file.write(start, bytes));
    return start;
  }

  #reader(name: string, blocks: readonly number[]): Download['read'] {
    return (start, target) =>
      this.#onDisk(name, async (file) => {
        for (let filled = 0; filled < target.length; ) {
          const [block, offset] = [Math.floor((start + filled) / BLOCK), (start + filled) % BLOCK];
          const part = target.subarray(filled, filled + BLOCK - offset);
          await file.read(blocks[block]! + offset, part);
          filled += part.length;
        }
      });
  }

  async #onDisk(name: string, use: (file: TemporaryFile) => Promise<void>): Promise<void> {
    this.#file ??= TemporaryFile.create();
    try {
      await use(await this.#file);
    } catch (cause) {
      throw new SpillwayError(
        'IO',
        `${quote(name)} can be read only from one download, and ${quote(tmpdir())} cannot hold it. ` +
          'Set TMPDIR to a folder that can be written and has room.',
        { cause },
      );
    }
  }
}

function readerOf(bytes: Uint8Array): Download['read'] {
  return (start, target) => copyBytes(bytes.subarray(start, start + target.length), target);
}

/** An object that is read from its download. */
export class DownloadedFile extends SizedFile {
  protected readonly fill: Download['read'];

  constructor(name: string, { read, ...facts }: Download, context: StoreContext) {
    super({ name, folders: [], remote: true, ...facts }, context);
    this.fill = read;
  }
}
