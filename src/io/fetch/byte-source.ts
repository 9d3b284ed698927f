import { unlessAborted } from '../../streams/abortable.js';
import { pickFiles } from '../store/file-list.js';
import type { Location } from '../store/open/locations.js';
import type { Files, StoreContext } from '../store/store.js';
import type { ByteStream } from './byte-stream.js';
import { CodecMemory } from './compressed/codec-memory.js';
import type { Inflation } from './compressed/decoding.js';
import { decompressed } from './compressed/decompress.js';
import type { Fetcher } from './fetcher.js';
import { TextCheck } from './not-text/text-check.js';
import { PeekableChunks, type Piece } from './peekable-chunks.js';
import { ReadAhead } from './read-ahead.js';

/** Files, or the bytes of one as a stream. */
export type ByteInput = Location | ByteStream;

/** One file's bytes, decompressed if they were gzip or zstd. */
export interface ByteFile {
  /** For messages. */
  readonly name: string;
  /** Its place among the table's files. */
  readonly index: number;
  /**
   * Chunks of 1 byte to 256 KiB, each good until the next is asked for. They may lie in shared memory. Leaving a loop
   * over them closes nothing, and another loop carries on from there.
   */
  readonly chunks: AsyncIterable<Uint8Array>;
  /** In place of the next chunk, reads straight into `target` if that can be done. Returns the number of bytes, or 0. */
  readInto?(target: Uint8Array): number;
  /** About how many of the file's stored bytes the chunks so far have come from. */
  storedBytes(): number;
}

/** Where the pieces of some files come from. */
interface PieceSource {
  readonly peekable: PeekableChunks;
  readonly inflation: Inflation;
  readonly readAhead?: ReadAhead;
  close(): void | Promise<void>;
}

/** The bytes of some files or of a stream, file by file, for one run. Whoever makes one must `close` it. */
export class ByteSource {
  /** The error that getting the bytes has ended in, if any. It may be the caller's own. */
  failure: unknown;
  readonly #pieces: PieceSource;
  readonly #files: Files;
  readonly #chosen: readonly number[];
  readonly #signal: AbortSignal;
  readonly #check: TextCheck | undefined;

  /** Reads the text files at the `chosen` places, from when the first is asked for. */
  static ofFiles(
    files: Files,
    chosen: readonly number[],
    fetcher: Fetcher,
    { signal, counters }: Pick<StoreContext, 'signal' | 'counters'>,
  ): ByteSource {
    const memory = new CodecMemory(fetcher.account, fetcher.budget);
    const readAhead = new ReadAhead(pickFiles(files, chosen), fetcher, { codec: memory, counters });
    const inflation: Inflation = { compression: undefined, ratio: 1 };
    async function* pieces(): AsyncGenerator<Piece, void> {
      for (const [place, index] of chosen.entries()) {
        const { name, size } = files.at(index)!;
        yield* decompressed({ name, size, memory, inflation }, readAhead.chunksOf(place));
        yield null;
      }
    }
    const peekable = new PeekableChunks(pieces());
    function close(): Promise<void> {
      peekable.close();
      memory.detach();
      return readAhead.close();
    }
    return new ByteSource({ peekable, inflation, readAhead, close }, files, chosen, signal);
  }

  /** With `isText`, a file that is something else is refused. */
  constructor(pieces: PieceSource, files: Files, chosen: readonly number[], signal: AbortSignal, isText = true) {
    this.#check = isText ? new TextCheck(files, pieces.inflation) : undefined;
    this.#pieces = pieces;
    this.#files = files;
    this.#chosen = chosen;
    this.#signal = signal;
  }

  /** How much has been read, from 0 to 1, unless this is a stream. */
  get fraction(): number | undefined {
    return this.#pieces.readAhead?.fraction;
  }

  /**
   * The files, for a look at their start. What is taken stays in memory until `read` gets to it, so take little. Once
   * `deadline` aborts, asking for a chunk fails, and `read` is none the worse for it.
   */
  peek(deadline?: AbortSignal): AsyncGenerator<ByteFile, void> {
    let position = 0;
    return this.#filesFrom(() => {
      const piece = this.#pieces.peekable.at(position++);
      return deadline ? unlessAborted(piece, deadline) : piece;
    });
  }

  /** The first file, as `peek` or as `read` gives it. */
  async first(peeks: boolean): Promise<ByteFile> {
    return (await (peeks ? this.peek() : this.read()).next()).value!;
  }

  /** Peeks at the first bytes of the first file, or at all of them if it is shorter. */
  async head(length: number): Promise<Buffer> {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of (await this.first(true)).chunks) {
      chunks.push(chunk);
      size += chunk.length;
      if (size >= length) break;
    }
    return Buffer.concat(chunks, Math.min(size, length));
  }

  /** The files from their first byte, once. Asking for the next file reads past the rest of the last. */
  read(): AsyncGenerator<ByteFile, void> {
    return this.#filesFrom(() => this.#pieces.peekable.take(), this.#pieces.readAhead);
  }

  async close(): Promise<void> {
    await this.#pieces.close();
  }

  async *#filesFrom(pull: () => Promise<Piece>, readAhead?: ReadAhead): AsyncGenerator<ByteFile, void> {
    const fail = (error: unknown): never => {
      this.failure = error;
      throw error;
    };
    for (const [place, index] of this.#chosen.entries()) {
      const file = this.#files.at(index)!;
      const check = this.#check?.of(file);
      let [ended, bytes] = [false, 0];
      const next = async (): Promise<IteratorResult<Uint8Array>> => {
        const value = ended ? null : await unlessAborted(pull(), this.#signal).catch(fail);
        check?.(value);
        bytes += value?.length ?? 0;
        ended = value === null;
        return value ? { value } : { done: true, value: undefined };
      };
      const readInto = (target: Uint8Array): number => {
        this.#signal.throwIfAborted();
        const length = this.#pieces.inflation.compression ? 0 : (readAhead?.readInto(place, bytes, target) ?? 0);
        if (length > 0) check?.(target.subarray(0, length));
        bytes += length;
        return length;
      };
      const storedBytes = (): number => bytes / this.#pieces.inflation.ratio;
      yield { name: file.name, index, chunks: { [Symbol.asyncIterator]: () => ({ next }) }, readInto, storedBytes };
      while (!ended) await next();
    }
  }
}
