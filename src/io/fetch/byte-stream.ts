import { describeValue } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { type AnyIterator, leave, OneShots } from '../../streams/one-shot.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { gunzipped } from './gunzip.js';
import { PeekableChunks } from './peekable-chunks.js';
import { CHUNK_BYTES } from './read-ahead.js';

/** A Node or web stream, or any async iterable, of a file's bytes. Strings stand for their UTF-8. */
export type ByteStream = AsyncIterable<Uint8Array | string> | ReadableStream<Uint8Array | string>;

export const STREAM_NAME = '<stream>';

const oneShots = new OneShots<StartedStream>();

export function isByteStream(input: unknown): input is ByteStream {
  return typeof input === 'object' && input !== null && (Symbol.asyncIterator in input || 'getReader' in input);
}

/** A stream that is being read. It belongs to no run, so a run that only wants the schema can leave it to the next. */
export class StartedStream {
  readonly peekable = new PeekableChunks(gunzipped(STREAM_NAME, this.#chunks()));
  readonly #iterator: AnyIterator;
  #counters = { bytesRead: 0 };
  #isKept = false;
  #isClosed = false;

  /** With `inspecting`, a one-shot stream is left for the next run, along with what was looked at. */
  static claim(input: ByteStream, inspecting: boolean, counters: { bytesRead: number }): StartedStream {
    const start = (iterator: AnyIterator): StartedStream => new StartedStream(iterator);
    const { started, kept } = oneShots.claim(input as AsyncIterable<unknown>, inspecting, start);
    started.#isKept = kept;
    started.#counters = counters;
    return started;
  }

  private constructor(iterator: AnyIterator) {
    this.#iterator = iterator;
  }

  /** This does not wait, since the stream may be stuck. The run has its outcome, so a failure is of no interest. */
  close(): void {
    if (this.#isKept) return;
    this.#isClosed = true;
    this.peekable.close();
    void leave(this.#iterator);
  }

  async *#chunks(): AsyncGenerator<Uint8Array, void> {
    // A string may end between the halves of a surrogate pair.
    let half = '';
    while (!this.#isClosed) {
      const next = await this.#iterator.next();
      if (next.done) break;
      let chunk = next.value;
      if (typeof chunk === 'string') {
        const text = half + chunk;
        half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
        chunk = Buffer.from(text.slice(0, text.length - half.length));
      }
      if (!(chunk instanceof Uint8Array))
        throw new SpillwayError('INVALID_VALUE', `A stream of bytes gave ${describeValue(chunk)} in place of bytes.`);
      this.#counters.bytesRead += chunk.length;
      await yieldIfDue(); // Or a source of nothing but empty chunks would never let an abort in.
      for (let at = 0; at < chunk.length; at += CHUNK_BYTES) yield chunk.subarray(at, at + CHUNK_BYTES);
    }
    if (half !== '') yield Buffer.from(half);
  }
}
