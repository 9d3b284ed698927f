import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { readLocalSync } from '../store/local/local-file.js';
import type { Files, LocalFile, RequestCounters, StoredFile } from '../store/store.js';
import type { StoredChunks } from './compressed/chunk-reader.js';
import type { CodecMemory } from './compressed/codec-memory.js';
import { CHUNK_BYTES } from './compressed/decompress.js';
import type { Fetcher } from './fetcher.js';

/** A schema or a `limit` needs only the start, so ranges begin at this size. Local reads gain nothing from more. */
const FIRST_RANGE = MIB;
/** So many ranges fit in the memory that reading ahead may take. */
const RANGES_IN_ALLOWANCE = 4;
/** A local read is over before the range ahead of it has been used. */
const LOCAL_DEPTH = 2;
/** Past this many files, progress is counted in files, since adding up their sizes would hold up the event loop. */
const MOST_SIZED_FILES = 4096;

/** What reading many files of text adds. */
interface TextReading {
  /** What it holds is charged to the same account, and does not count as read ahead. */
  readonly codec: CodecMemory;
  /** For local files, which are read here and not by their store. */
  readonly counters: RequestCounters;
}

interface Range {
  readonly file: number;
  readonly length: number;
  readonly address: Address;
  readonly filled: Promise<void>;
}

/** Reads files from start to end, one after another. It runs further ahead the more is taken, across files too. */
export class ReadAhead {
  readonly #files: Files;
  readonly #fetcher: Fetcher;
  readonly #text: TextReading | undefined;
  readonly #queue: Range[] = [];
  /** The ranges whose blocks are not given back yet. */
  readonly #held = new Set<Range>();
  #totalBytes: number | undefined;
  /** Where the next range starts. */
  #file = 0;
  #start = 0;
  #rangesTaken = 0;
  #bytesTaken = 0;
  #filesTaken = 0;

  constructor(files: Files, fetcher: Fetcher, text?: TextReading) {
    this.#text = text;
    this.#files = files;
    this.#fetcher = fetcher;
  }

  get fraction(): number {
    if (this.#files.length > MOST_SIZED_FILES) return this.#filesTaken / this.#files.length;
    if (this.#totalBytes === undefined) {
      this.#totalBytes = 0;
      for (const { size } of this.#files) this.#totalBytes += size;
    }
    return this.#bytesTaken / Math.max(1, this.#totalBytes);
  }

  /** Files are to be asked for in order. A chunk is good until the next is asked for. */
  async *chunksOf(file: number): StoredChunks {
    let wanted: number | undefined;
    for (this.#topUp(); this.#queue[0] && this.#queue[0].file <= file; this.#topUp()) {
      const range = this.#queue.shift()!;
      try {
        if (range.file < file) continue;
        if (this.#rangesTaken++ > 0) this.#topUp(false);
        await range.filled;
        for (let at = 0; at < range.length && this.#held.has(range); ) {
          const length = Math.min(wanted ?? CHUNK_BYTES, range.length - at);
          this.#bytesTaken += length;
          wanted = yield this.#fetcher.account.heap.bytes(range.address + at, length);
          at += length;
        }
      } finally {
        this.#release(range);
      }
    }
    this.#filesTaken = file + 1;
  }

  /**
   * Reads on in a local file, straight into `target`, and returns how many bytes that gave. It gives none unless
   * some chunks of the file have been taken, up to `position`, and nothing lies ahead of those.
   */
  readInto(place: number, position: number, target: Uint8Array): number {
    const file = place === this.#file && position === this.#start ? this.#files.at(place) : undefined;
    if (!file?.local || position === 0 || position === file.size) return 0;
    const part = target.subarray(0, file.size - position);
    this.#readLocal(file.local, part);
    this.#start += part.length;
    this.#bytesTaken += part.length;
    return part.length;
  }

  /** Gives back all memory, once the reads in flight are over. */
  async close(): Promise<void> {
    this.#file = this.#files.length;
    this.#queue.length = 0;
    for (const range of this.#held) this.#release(range);
    await this.#fetcher.settled();
  }

  /** Starts on further ranges. If one is `needed`, the queue is left empty only at the end of the last file. */
  #topUp(needed = true): void {
    const fetcher = this.#fetcher;
    for (let file = this.#files.at(this.#file); file; file = this.#files.at(this.#file)) {
      if (this.#start === file.size) {
        this.#file++;
        this.#start = 0;
        continue;
      }
      const wished = file.remote ? Math.max(FIRST_RANGE, this.#bytesTaken) : FIRST_RANGE;
      const affordable = Math.ceil(fetcher.allowance / RANGES_IN_ALLOWANCE);
      const length = Math.min(file.size - this.#start, wished, affordable, fetcher.settings.targetSize);
      const address = this.#allocate(file, length, needed);
      if (address === 0) return;
      const local = this.#text && file.local;
      const filled = local
        ? this.#readNow(local, fetcher.account.heap.bytes(address, length))
        : fetcher.fill(file, { start: this.#start, end: this.#start + length, address });
      filled.catch(() => {}); // What is read ahead may never be wanted.
      const range = { file: this.#file, length, address, filled };
      this.#queue.push(range);
      this.#held.add(range);
      this.#start += length;
    }
  }

  /**
   * The read is over when this returns, and the result waits only for the event loop's turn. In the thread pool, each of
   * its four calls would wait for such a turn, which is rare while this thread parses, and the workers would run dry.
   */
  async #readNow(file: LocalFile, target: Uint8Array): Promise<void> {
    this.#readLocal(file, target);
    await yieldIfDue();
  }

  #readLocal(file: LocalFile, target: Uint8Array): void {
    readLocalSync(file, this.#start, target);
    this.#text!.counters.bytesRead += target.length;
  }

  /** Returns 0 for a range that can wait, unless it is wanted and its room can be spared. */
  #allocate(file: StoredFile, length: number, needed: boolean): Address {
    const { account, settings, allowance } = this.#fetcher;
    if (needed && this.#queue.length === 0) return account.allocate(length);
    const depth = Math.min(this.#rangesTaken, file.remote ? settings.concurrency : this.#text ? 0 : LOCAL_DEPTH);
    const held = account.used - (this.#text?.codec.bytes ?? 0);
    const isWanted = this.#queue.length < depth && held + length <= allowance;
    return isWanted && this.#fetcher.canSpare(length) ? account.tryAllocate(length) : 0;
  }

  #release(range: Range): void {
    if (this.#held.delete(range)) this.#fetcher.account.allocator.release(range.address);
  }
}
