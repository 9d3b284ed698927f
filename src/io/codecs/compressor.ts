import type { Transform } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { ZlibOptions } from 'node:zlib';
import { KIB } from '../../memory/sizes.js';

/** Each piece of output costs a trip to the thread pool, and zlib's default of 16 KiB makes too many. */
const OUTPUT_BYTES = 128 * KIB;

/** A zlib stream that is fed by hand. It works on one chunk, in Node's thread pool, while the caller makes the next. */
export class Compressor {
  readonly #stream: Transform;
  readonly #output: Uint8Array[] = [];
  readonly #finished: Promise<void>;
  #written: Promise<Error | null | undefined> | undefined;

  constructor(create: (options: ZlibOptions) => Transform, options?: ZlibOptions) {
    this.#stream = create({ ...options, chunkSize: OUTPUT_BYTES });
    this.#stream.on('data', (chunk: Uint8Array) => this.#output.push(chunk));
    this.#finished = finished(this.#stream);
    this.#finished.catch(() => {}); // Reported by `push` or `end`, if either is still called.
  }

  /** Takes a chunk for good, and gives the output that is ready. */
  async push(chunk: Uint8Array): Promise<Uint8Array[]> {
    const failure = await this.#written;
    if (failure) throw failure;
    this.#written = new Promise((resolve) => this.#stream.write(chunk, resolve));
    return this.#output.splice(0);
  }

  /** The rest of the output. */
  async end(): Promise<Uint8Array[]> {
    this.#stream.end();
    await this.#finished;
    return this.#output.splice(0);
  }

  free(): void {
    this.#stream.destroy();
  }
}
