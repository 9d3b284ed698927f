import type { Account } from '../../memory/account.js';
import type { BudgetShare } from '../../memory/budget.js';
import { KIB } from '../../memory/sizes.js';
import { unlessAborted } from '../../streams/abortable.js';
import { Fetcher } from '../fetcher.js';
import { checkReadOptions, type ReadSettings } from '../read-options.js';
import { describeLocation, type Location, type LocationOptions, openLocation } from '../store/locations.js';
import type { StoreContext, StoredFile } from '../store/store.js';
import { type ByteStream, isByteStream, STREAM_NAME, StartedStream } from './byte-stream.js';
import { gunzipped } from './gunzip.js';
import { ReadAhead } from './read-ahead.js';
import { type Piece, Tape } from './tape.js';
import { refuseWebPage } from './web-page.js';

/** Files, or the bytes of one as a stream. */
export type ByteInput = Location | ByteStream;

export interface ByteOptions extends LocationOptions {
  readonly read?: ReadSettings;
}

/** What a run lends to a source of bytes. */
export interface ByteContext extends Omit<StoreContext, 'tailLength'> {
  /** For the ranges that are read ahead, and nothing else. */
  readonly account: Account;
  readonly budget: BudgetShare;
  readonly counters: StoreContext['counters'] & { filesRead: number; filesSkipped: number };
  /** Only the schema is wanted, so a stream must not be used up. */
  readonly inspecting: boolean;
}

/** One file's bytes, gunzipped if they were gzip. */
export interface ByteFile {
  /** For messages. */
  readonly name: string;
  /** Its place in `ByteSource.stored`; 0 for a stream. */
  readonly index: number;
  /**
   * Chunks of 1 byte to 256 KiB, each good until the next is asked for. They may lie in shared memory. Leaving a loop
   * over them closes nothing, and another loop carries on from there.
   */
  readonly chunks: AsyncIterable<Uint8Array>;
}

/** An object up to this size arrives whole with the news that it exists. */
const SMALL_OBJECT = 64 * KIB;

/** An input in one line, for plans. */
export function describeInput(input: ByteInput): string {
  return isByteStream(input) ? STREAM_NAME : describeLocation(input);
}

/** Where the pieces of the chosen files come from. */
interface Reel {
  readonly tape: Tape;
  readonly fraction?: () => number;
  close(): void | Promise<void>;
}

/** The bytes of a location or a stream, file by file, for one run. Whoever opens one must `close` it. */
export class ByteSource {
  /** The files of a location. A stream has none. */
  readonly stored: readonly StoredFile[];
  readonly #context: ByteContext;
  readonly #start: (files: readonly number[]) => Reel;
  readonly #closeLocation: (() => void) | undefined;
  #chosen: readonly number[];
  #reel: Reel | undefined;

  static async open(input: ByteInput, options: ByteOptions, context: ByteContext): Promise<ByteSource> {
    if (isByteStream(input)) {
      const stream = StartedStream.claim(input, context.inspecting, context.counters);
      const source = new ByteSource([], context, () => stream);
      source.#reel = stream;
      return source;
    }
    const { files, close } = await openLocation(input, options, { ...context, tailLength: SMALL_OBJECT });
    const fetcher = new Fetcher(context.account, context.budget, options.read ?? checkReadOptions());
    const start = (chosen: readonly number[]): Reel =>
      reelOf(
        chosen.map((index) => files[index]!),
        fetcher,
      );
    return new ByteSource(files, context, start, close);
  }

  private constructor(
    stored: readonly StoredFile[],
    context: ByteContext,
    start: (files: readonly number[]) => Reel,
    closeLocation?: () => void,
  ) {
    this.stored = stored;
    this.#context = context;
    this.#start = start;
    this.#closeLocation = closeLocation;
    this.#chosen = stored.length > 0 ? [...stored.keys()] : [0];
  }

  /** How much has been read, from 0 to 1, unless this is a stream. */
  get fraction(): number | undefined {
    return this.#reel?.fraction?.();
  }

  /** Passes over all of `stored` but these. Call it before anything is read. */
  keepOnly(files: readonly number[]): void {
    this.#context.counters.filesSkipped += this.#chosen.length - files.length;
    this.#chosen = files;
  }

  /** The files, for a look at their start. What is taken stays in memory until `read` gets to it, so take little. */
  peek(): AsyncGenerator<ByteFile, void> {
    let position = 0;
    return this.#files((tape) => tape.at(position++));
  }

  /** The files from their first byte, once. Asking for the next file reads past the rest of the last. */
  async *read(): AsyncGenerator<ByteFile, void> {
    for await (const file of this.#files((tape) => tape.take())) {
      if (this.stored.length > 0) this.#context.counters.filesRead++;
      yield file;
    }
  }

  async close(): Promise<void> {
    this.#closeLocation?.();
    await this.#reel?.close();
  }

  async *#files(pull: (tape: Tape) => Promise<Piece>): AsyncGenerator<ByteFile, void> {
    this.#reel ??= this.#start(this.#chosen);
    const { tape } = this.#reel;
    for (const index of this.#chosen) {
      const { name = STREAM_NAME, contentType } = this.stored.at(index) ?? {};
      let [begun, ended] = [false, false];
      const next = async (): Promise<IteratorResult<Uint8Array>> => {
        const value = ended ? null : await unlessAborted(pull(tape), this.#context.signal);
        if (value && !begun) refuseWebPage(name, contentType, value);
        [begun, ended] = [true, value === null];
        return value ? { value } : { done: true, value: undefined };
      };
      yield { name, index, chunks: { [Symbol.asyncIterator]: () => ({ next }) } };
      while (!ended) await next();
    }
  }
}

function reelOf(files: readonly StoredFile[], fetcher: Fetcher): Reel {
  const readAhead = new ReadAhead(files, fetcher);
  async function* pieces(): AsyncGenerator<Piece, void> {
    for (const [index, { name }] of files.entries()) {
      yield* gunzipped(name, readAhead.chunksOf(index));
      yield null;
    }
  }
  const tape = new Tape(pieces());
  return {
    tape,
    fraction: () => readAhead.fraction,
    close() {
      tape.close();
      return readAhead.close();
    },
  };
}
