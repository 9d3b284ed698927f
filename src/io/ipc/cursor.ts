import { MIB } from '../../memory/sizes.js';
import type { Fetcher } from '../fetch/fetcher.js';
import { ReadAhead } from '../fetch/read-ahead.js';
import type { StoredFile } from '../store/store.js';
import { cutShort } from './faults.js';

/** Reading through a gap of this size costs less than starting again beyond it. */
const SHORT_GAP = 4 * MIB;

/** Moves through borrowed chunks. Whatever asks for more bytes than are left finds the data cut short. */
export class Cursor {
  position = 0;
  #chunks: AsyncIterator<Uint8Array, void>;
  #rest: Uint8Array = new Uint8Array(0);

  constructor(chunks: AsyncIterable<Uint8Array, void>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  async isAtEnd(): Promise<boolean> {
    while (this.#rest.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) return true;
      this.#rest = next.value;
    }
    return false;
  }

  /** Between 1 and `most` bytes, good until the next call. */
  async next(most: number): Promise<Uint8Array> {
    if (this.#rest.length === 0 && (await this.isAtEnd())) throw cutShort();
    const piece = this.#rest.subarray(0, most);
    this.#rest = this.#rest.subarray(piece.length);
    this.position += piece.length;
    return piece;
  }

  /** A copy of the next bytes, which takes room only as they arrive. */
  async take(length: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for (const end = this.position + length; this.position < end; ) {
      pieces.push(Buffer.from(await this.next(end - this.position)));
    }
    return Buffer.concat(pieces);
  }

  /** `position` must lie ahead, unless this is a `FileCursor`. */
  async moveTo(position: number): Promise<void> {
    while (this.position < position) await this.next(position - this.position);
  }

  protected restart(chunks: AsyncIterator<Uint8Array, void>, position: number): void {
    this.#chunks = chunks;
    this.#rest = new Uint8Array(0);
    this.position = position;
  }
}

/** A cursor that can go anywhere in a file. Whoever makes one must `close` it. */
export class FileCursor extends Cursor {
  readonly file: StoredFile;
  readonly #fetcher: Fetcher;
  #readAhead: ReadAhead;

  constructor(file: StoredFile, fetcher: Fetcher) {
    const readAhead = new ReadAhead([file], fetcher);
    super(readAhead.chunksOf(0));
    this.file = file;
    this.#fetcher = fetcher;
    this.#readAhead = readAhead;
  }

  override async moveTo(position: number): Promise<void> {
    const { file } = this;
    if (position < 0 || position > file.size) throw cutShort();
    if (position >= this.position && position - this.position <= SHORT_GAP) return super.moveTo(position);
    await this.close();
    const { name, folders, remote } = file;
    const read: StoredFile['read'] = (start, target) => file.read(position + start, target);
    this.#readAhead = new ReadAhead([{ name, folders, remote, size: file.size - position, read }], this.#fetcher);
    this.restart(this.#readAhead.chunksOf(0), position);
  }

  close(): Promise<void> {
    return this.#readAhead.close();
  }
}
