import { crc32, createDeflateRaw, deflateRawSync } from 'node:zlib';
import { SpillwayError } from '../../errors/spillway-error.js';
import { formatSize, KIB } from '../../memory/sizes.js';
import { Compressor } from '../codecs/compressor.js';
import { descriptor, directory, localHeader, type ZipEntry } from './zip-records.js';

/** Deflating takes most of a workbook's time, and higher levels gain little on XML that is so repetitive. */
const LEVEL = 3;
/** An entry of up to this size is deflated at once, which takes less time than the trips to the thread pool would. */
const SMALL_ENTRY = 64 * KIB;

interface OpenEntry {
  readonly entry: ZipEntry;
  /** Its contents, for as long as it is small. */
  readonly waiting: Uint8Array[];
  deflate?: Compressor;
}

/** Streams a zip archive, one entry after another. */
export class ZipWriter {
  readonly #limit: number;
  readonly #output: Uint8Array[] = [];
  readonly #entries: ZipEntry[] = [];
  #size = 0;
  #current: OpenEntry | undefined;

  /** Neither an entry's contents nor the archive may reach `limit` bytes. */
  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Ends the last entry and starts another. */
  async open(name: string): Promise<void> {
    await this.#close();
    const entry = { name, offset: this.#size, crc: 0, storedSize: 0, size: 0 };
    this.#entries.push(entry);
    this.#put(localHeader(entry));
    this.#current = { entry, waiting: [] };
  }

  /** Appends to the open entry, and keeps the bytes. */
  async append(contents: Uint8Array | string): Promise<void> {
    const current = this.#current!;
    const { entry, waiting } = current;
    const bytes = typeof contents === 'string' ? Buffer.from(contents) : contents;
    entry.size += bytes.length;
    entry.crc = crc32(bytes, entry.crc);
    this.#checkSize(entry.size);
    waiting.push(bytes);
    if (entry.size <= SMALL_ENTRY) return;
    current.deflate ??= new Compressor(createDeflateRaw, { level: LEVEL });
    const chunk = waiting.length === 1 ? waiting.pop()! : Buffer.concat(waiting.splice(0));
    this.#putContents(entry, await current.deflate.push(chunk));
  }

  async end(): Promise<void> {
    await this.#close();
    this.#put(directory(this.#entries, this.#size));
  }

  /** The bytes of the archive that are ready. */
  take(): Uint8Array[] {
    return this.#output.splice(0).filter(({ length }) => length > 0);
  }

  free(): void {
    this.#current?.deflate?.free();
  }

  async #close(): Promise<void> {
    if (!this.#current) return;
    const { entry, waiting, deflate } = this.#current;
    this.#putContents(
      entry,
      deflate ? await deflate.end() : [deflateRawSync(Buffer.concat(waiting), { level: LEVEL })],
    );
    this.#put(descriptor(entry));
  }

  #putContents(entry: ZipEntry, chunks: readonly Uint8Array[]): void {
    const stored = Buffer.concat(chunks);
    entry.storedSize += stored.length;
    this.#put(stored);
  }

  #put(bytes: Uint8Array): void {
    this.#output.push(bytes);
    this.#size += bytes.length;
    this.#checkSize(this.#size);
  }

  #checkSize(size: number): void {
    if (size < this.#limit) return;
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `The workbook, or the XML of one of its sheets, would pass ${formatSize(this.#limit)}, which spreadsheets cannot be ` +
        'relied on to open. Write fewer rows or columns, or write CSV or Parquet.',
    );
  }
}
