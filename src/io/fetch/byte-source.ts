import type { Account } from '../../memory/account.js';
import type { BudgetShare } from '../../memory/budget.js';
import { KIB } from '../../memory/sizes.js';
import { unlessAborted } from '../../streams/abortable.js';
import { numbersBelow, pickFiles } from '../store/file-list.js';
import { describeLocation, type Location, type LocationOptions, openLocation } from '../store/open/locations.js';
import type { Files, StoreContext } from '../store/store.js';
import { type ByteStream, isByteStream, STREAM_NAME, StartedStream } from './byte-stream.js';
import { Fetcher } from './fetcher.js';
import { gunzipped } from './gunzip.js';
import { PeekableChunks, type Piece } from './peekable-chunks.js';
import { ReadAhead } from './read-ahead.js';
import { checkReadOptions, type ReadSettings } from './read-options.js';
import { webPageCheck } from './web-page.js';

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
  readonly peekable: PeekableChunks;
  readonly fraction?: () => number;
  close(): void | Promise<void>;
}

/** The bytes of a location or a stream, file by file, for one run. Whoever opens one must `close` it. */
export class ByteSource {
  /** The files of a location. A stream has none. */
  readonly stored: Files;
  readonly #context: ByteContext;
  readonly #start: (files: readonly number[]) => Reel;
  readonly #closeLocation: (() => void) | undefined;
  /** The places in `stored` of the files to read, unless all are. */
  #chosen: readonly number[] | undefined;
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
    const start = (chosen: readonly number[]): Reel => reelOf(pickFiles(files, chosen), fetcher);
    return new ByteSource(files, context, start, close);
  }

  private constructor(
    stored: Files,
    context: ByteContext,
    start: (files: readonly number[]) => Reel,
    closeLocation?: () => void,
  ) {
    this.stored = stored;
    this.#context = context;
    this.#start = start;
    this.#closeLocation = closeLocation;
  }

  /** How much has been read, from 0 to 1, unless this is a stream. */
  get fraction(): number | undefined {
    return this.#reel?.fraction?.();
  }

  /** Passes over all of `stored` but these. Call it before anything is read. */
  keepOnly(files: readonly number[]): void {
    this.#context.counters.filesSkipped += Math.max(this.stored.length, 1) - files.length;
    this.#chosen = files;
  }

  /** The files, for a look at their start. What is taken stays in memory until `read` gets to it, so take little. */
  peek(): AsyncGenerator<ByteFile, void> {
    let position = 0;
    return this.#chosenFiles((peekable) => peekable.at(position++));
  }

  /** All of `stored` from the first, those that are passed over too. Nothing that is taken is kept. */
  async *peekAll(): AsyncGenerator<ByteFile, void> {
    const all = numbersBelow(this.stored.length);
    const reel = this.#start(all);
    try {
      yield* this.#files(all, () => reel.peekable.take());
    } finally {
      await reel.close();
    }
  }

  /** The files from their first byte, once. Asking for the next file reads past the rest of the last. */
  async *read(): AsyncGenerator<ByteFile, void> {
    for await (const file of this.#chosenFiles((peekable) => peekable.take())) {
      if (this.stored.length > 0) this.#context.counters.filesRead++;
      yield file;
    }
  }

  async close(): Promise<void> {
    this.#closeLocation?.();
    await this.#reel?.close();
  }

  #chosenFiles(pull: (peekable: PeekableChunks) => Promise<Piece>): AsyncGenerator<ByteFile, void> {
    this.#chosen ??= numbersBelow(Math.max(this.stored.length, 1));
    this.#reel ??= this.#start(this.#chosen);
    const { peekable } = this.#reel;
    return this.#files(this.#chosen, () => pull(peekable));
  }

  async *#files(indices: readonly number[], pull: () => Promise<Piece>): AsyncGenerator<ByteFile, void> {
    for (const index of indices) {
      const { name = STREAM_NAME, contentType } = this.stored.at(index) ?? {};
      const check = webPageCheck(name, contentType);
      let ended = false;
      const next = async (): Promise<IteratorResult<Uint8Array>> => {
        const value = ended ? null : await unlessAborted(pull(), this.#context.signal);
        if (value) check(value);
        ended = value === null;
        return value ? { value } : { done: true, value: undefined };
      };
      yield { name, index, chunks: { [Symbol.asyncIterator]: () => ({ next }) } };
      while (!ended) await next();
    }
  }
}

function reelOf(files: Files, fetcher: Fetcher): Reel {
  const readAhead = new ReadAhead(files, fetcher);
  async function* pieces(): AsyncGenerator<Piece, void> {
    for (let index = 0; index < files.length; index++) {
      yield* gunzipped(files.at(index)!.name, readAhead.chunksOf(index));
      yield null;
    }
  }
  const peekable = new PeekableChunks(pieces());
  return {
    peekable,
    fraction: () => readAhead.fraction,
    close() {
      peekable.close();
      return readAhead.close();
    },
  };
}
