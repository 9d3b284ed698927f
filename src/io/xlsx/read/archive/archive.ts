// yauzl reads the zip format's records. The entries' bytes are fetched into the heap, a range at a time.
import { pipeline, Readable } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { describeValue, excerpt } from '../../../../errors/messages.js';
import { SpillwayError } from '../../../../errors/spillway-error.js';
import { Region } from '../../../../memory/region.js';
import { formatSize, KIB, MIB } from '../../../../memory/sizes.js';
import type { Fetcher } from '../../../fetch/fetcher.js';
import { checkBounds } from '../../../store/sized-file.js';
import type { StoredFile } from '../../../store/store.js';
import { checkCount, damaged, Expansion, limitExceeded } from './limits.js';
import { refuseOtherFile } from './other-formats.js';

/** The record that ends an archive lies within so many bytes of its end. */
export const ARCHIVE_TAIL = 65 * KIB;
/** The directory is held outside the budget. */
const LARGEST_DIRECTORY = 8 * MIB;
/** Each piece of output costs a trip to the thread pool, and the rows of one piece are held together. */
const CHUNK_BYTES = 64 * KIB;
/** How much of an entry is fetched at once. A sheet and the shared strings are read side by side. */
const RANGE_BYTES = { local: 256 * KIB, remote: 4 * MIB };

/** The entries of a zip archive, by paths in any letter case. It holds nothing that must be closed. */
export class Archive {
  readonly #file: StoredFile;
  readonly #fetcher: Fetcher;
  readonly #maxExpansion: number;
  readonly #entries = new Map<string, Entry>();
  /** The file's end and the range that was read last, which save a request for each record and each small entry. */
  readonly #windows: { start: number; bytes: Buffer }[] = [];
  #zip!: ZipFile;
  /** An error of the store, which passes through the libraries as it is. */
  #readFailure: unknown;

  static async open(file: StoredFile, fetcher: Fetcher, maxExpansion: number): Promise<Archive> {
    const archive = new Archive(file, fetcher, maxExpansion);
    const { default: yauzl } = await import('yauzl');
    class Reader extends yauzl.RandomAccessReader {
      override read(buffer: Buffer, at: number, length: number, start: number, done: (error: Error | null) => void) {
        archive.#read(start, buffer.subarray(at, at + length)).then(() => done(null), done);
      }
    }
    try {
      archive.#zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), file.size, { autoClose: false });
      await archive.#readDirectory();
      return archive;
    } catch (error) {
      if (archive.#isOurs(error)) throw error;
      throw (await refuseOtherFile(file)) ?? damaged(`it is cut short, or its zip directory is wrong`, error);
    }
  }

  private constructor(file: StoredFile, fetcher: Fetcher, maxExpansion: number) {
    this.#file = file;
    this.#fetcher = fetcher;
    this.#maxExpansion = maxExpansion;
  }

  /** In lower case. */
  get paths(): string[] {
    return [...this.#entries.keys()];
  }

  has(path: string): boolean {
    return this.#entries.has(path.toLowerCase());
  }

  /** The size that an entry has once it is inflated. */
  sizeOf(path: string): number {
    return this.#entryAt(path).uncompressedSize;
  }

  /** A new count of bytes, up to the limit for this file. */
  expansion(): Expansion {
    return new Expansion(this.#file.size, this.#maxExpansion);
  }

  /** An entry's contents. Their size is checked before and while they come, and their checksum at the end. */
  async *chunksOf(path: string): AsyncGenerator<Buffer, void> {
    const entry = this.#entryAt(path);
    const part = describeValue(path);
    if (!entry.canDecodeFileData()) {
      const how = entry.isEncrypted() ? 'protected by a password' : 'compressed by a method other than deflate';
      throw new SpillwayError('UNSUPPORTED', `The part ${part} is ${how}. Save the workbook from a spreadsheet.`);
    }
    this.expansion().add(entry.uncompressedSize);
    let [size, checksum] = [0, 0];
    try {
      for await (const chunk of this.#inflate(entry)) {
        size += chunk.length;
        if (size > entry.uncompressedSize) break;
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch (error) {
      throw this.#isOurs(error) ? error : damaged(`${part} cannot be unpacked (${excerpt(String(error))})`, error);
    }
    if (size !== entry.uncompressedSize || checksum !== entry.crc32)
      throw damaged(`${part} does not match its size or checksum`);
  }

  async *#inflate(entry: Entry): AsyncGenerator<Buffer, void> {
    const { fileDataStart } = await this.#zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const stored = this.#storedBytes(fileDataStart, fileDataStart + entry.compressedSize);
    try {
      if (entry.compressionMethod === 0) return yield* stored;
      const inflater = createInflateRaw({ chunkSize: CHUNK_BYTES });
      // An error of either stream destroys the inflater, and so comes out of the loop over it.
      yield* pipeline(Readable.from(stored, { objectMode: false }), inflater, () => {});
    } finally {
      await stored.return();
    }
  }

  /** Copies, since zlib reads its input later. */
  async *#storedBytes(first: number, last: number): AsyncGenerator<Buffer, void> {
    const { name, folders, size, remote } = this.#file;
    const file: StoredFile = { name, folders, size, remote, read: (start, target) => this.#read(start, target) };
    const { account, allowance } = this.#fetcher;
    const step = Math.ceil(Math.min(remote ? RANGE_BYTES.remote : RANGE_BYTES.local, allowance / 2));
    using range = new Region(account);
    for (let start = first; start < last; start += step) {
      const length = Math.min(step, last - start);
      await this.#fetcher.fill(file, { start, end: start + length, address: range.renew(length) });
      for (let at = 0; at < length; at += CHUNK_BYTES)
        yield account.heap.read(range.address + at, Math.min(CHUNK_BYTES, length - at));
    }
  }

  async #readDirectory(): Promise<void> {
    checkCount(this.#zip.entryCount, 'parts');
    let bytes = 0;
    for await (const entry of this.#zip.eachEntry()) {
      bytes += entry.fileNameLength + entry.extraFieldLength + entry.fileCommentLength;
      if (bytes > LARGEST_DIRECTORY)
        throw limitExceeded(`The zip directory is larger than ${formatSize(LARGEST_DIRECTORY)}, which is the limit.`);
      this.#entries.set(entry.fileName.toLowerCase(), entry);
    }
  }

  #entryAt(path: string): Entry {
    const entry = this.#entries.get(path.toLowerCase());
    if (!entry) throw damaged(`it lacks the part ${describeValue(path)}`);
    return entry;
  }

  async #read(start: number, target: Uint8Array): Promise<void> {
    const file = this.#file;
    const end = start + target.length;
    checkBounds(file.name, file.size, start, target.length);
    try {
      let window = this.#windows.find((held) => held.start <= start && end <= held.start + held.bytes.length);
      if (!window && target.length > ARCHIVE_TAIL) return await file.read(start, target);
      if (!window) {
        const bytes = Buffer.alloc(Math.min(ARCHIVE_TAIL, file.size));
        window = { start: Math.min(start, file.size - bytes.length), bytes };
        await file.read(window.start, bytes);
        this.#windows.splice(1, 1, window);
      }
      target.set(window.bytes.subarray(start - window.start, end - window.start));
    } catch (error) {
      this.#readFailure = error;
      throw error;
    }
  }

  #isOurs(error: unknown): boolean {
    return error instanceof SpillwayError || error === this.#readFailure;
  }
}
