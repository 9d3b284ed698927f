import { copyBytes } from '../../store/copy-bytes.js';

/** Chunks that are each good until the next is asked for. `next` may be told how large a one would be welcome. */
export type StoredChunks = AsyncGenerator<Uint8Array, void, number | undefined>;

const NO_BYTES: Uint8Array = new Uint8Array(0);

/** Reads a file's stored bytes in the amounts that a decoder wants. */
export class ChunkReader {
  /** The bytes that have arrived and are not read yet. They are good until more are waited for. */
  rest = NO_BYTES;
  readonly #chunks: StoredChunks;
  #arrived = 0;

  constructor(chunks: StoredChunks) {
    this.#chunks = chunks;
  }

  get position(): number {
    return this.#arrived - this.rest.length;
  }

  /** Adds a chunk to `rest`, unless the file has ended. */
  async extend(wanted?: number): Promise<boolean> {
    const earlier = this.rest.length > 0 ? Buffer.from(this.rest) : NO_BYTES;
    this.rest = earlier;
    const { value } = await this.#chunks.next(wanted);
    if (!value) return false;
    this.#arrived += value.length;
    this.rest = earlier.length > 0 ? Buffer.concat([earlier, value]) : value;
    return true;
  }

  /** Whatever comes next, as a view, or nothing at the end. */
  async next(wanted?: number): Promise<Uint8Array | undefined> {
    if (this.rest.length === 0 && !(await this.extend(wanted))) return undefined;
    const { rest } = this;
    this.rest = NO_BYTES;
    return rest;
  }

  /** A copy of the next bytes. There are fewer than `most` only at the end. */
  async take(most: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(most);
    for (let length = 0; length < most; ) {
      if (this.rest.length === 0 && !(await this.extend())) return bytes.subarray(0, length);
      const part = this.rest.subarray(0, most - length);
      copyBytes(part, bytes, length);
      length += part.length;
      this.rest = this.rest.subarray(part.length);
    }
    return bytes;
  }

  /** This does not wait, since the source may be stuck, and the reading has its outcome. */
  close(): void {
    this.#chunks.return().catch(() => {});
  }
}
