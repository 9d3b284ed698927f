import { describeValue } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import type { BudgetShare } from '../../memory/budget.js';
import { type AnyIterator, leave, OneShots } from '../../streams/one-shot.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { CodecMemory } from './compressed/codec-memory.js';
import type { Inflation } from './compressed/decoding.js';
import { CHUNK_BYTES, decompressed } from './compressed/decompress.js';
import { PeekableChunks } from './peekable-chunks.js';

/** A Node or web stream, or any async iterable, of a file's bytes. Strings stand for their UTF-8. */
export type ByteStream = AsyncIterable<Uint8Array | string> | ReadableStream<Uint8Array | string>;

export const STREAM_NAME = '<stream>';

const oneShots = new OneShots<StartedStream>();

export function isByteStream(input: unknown): input is ByteStream {
  return typeof input === 'object' && input !== null && (Symbol.asyncIterator in input || 'getReader' in input);
}

/** What a run lends to a stream. */
interface StreamContext {
  readonly account: Account;
  readonly budget: BudgetShare;
  readonly counters: { bytesRead: number };
  /** Only the schema is wanted, so a one-shot stream is left for the next run, along with what was looked at. */
  readonly inspecting: boolean;
}

/** A stream that is being read. It belongs to no run, so a run that only wants the schema can leave it to the next. */
export class StartedStream {
  readonly peekable: PeekableChunks;
  readonly inflation: Inflation = { compression: undefined, ratio: 1 };
  readonly #memory: CodecMemory;
  readonly #iterator: AnyIterator;
  #counters = { bytesRead: 0 };
  #isKept = false;
  #isClosed = false;

  static claim(input: ByteStream, { account, budget, counters, inspecting }: StreamContext): StartedStream {
    const start = (iterator: AnyIterator): StartedStream =>
      new StartedStream(iterator, new CodecMemory(account, budget));
    const { started, kept } = oneShots.claim(input as AsyncIterable<unknown>, inspecting, start);
    started.#isKept = kept;
    started.#counters = counters;
    try {
      started.#memory.attach(account, budget);
    } catch (error) {
      started.close();
      throw error;
    }
    return started;
  }

  private constructor(iterator: AnyIterator, memory: CodecMemory) {
    this.#iterator = iterator;
    this.#memory = memory;
    const file = { name: STREAM_NAME, size: undefined, memory, inflation: this.inflation };
    this.peekable = new PeekableChunks(decompressed(file, this.#chunks()));
  }

  /** This does not wait, since the stream may be stuck. The run has its outcome, so a failure is of no interest. */
  close(): void {
    this.#memory.detach();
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
