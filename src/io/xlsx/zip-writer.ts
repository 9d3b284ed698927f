import { crc32 } from 'node:zlib';
import { SpillwayError } from '../../errors/spillway-error.js';
import { formatSize } from '../../memory/sizes.js';
import { type DeflateLimits, PieceDeflater } from './piece-deflater.js';
import { descriptor, directory, localHeader, type ZipEntry } from './zip-records.js';

/** Streams a zip archive, one entry after another. */
export class ZipWriter {
  readonly #limit: number;
  readonly #deflating: DeflateLimits;
  readonly #output: Uint8Array[] = [];
  readonly #entries: ZipEntry[] = [];
  #size = 0;
  #current: { readonly entry: ZipEntry; readonly deflate: PieceDeflater } | undefined;

  /** Neither an entry's contents nor the archive may reach `limit` bytes. */
  constructor(limit: number, deflating: DeflateLimits) {
    this.#deflating = deflating;
    this.#limit = limit;
  }

  /** Ends the last entry and starts another. */
  async open(name: string): Promise<void> {
    await this.#close();
    const entry = { name, offset: this.#size, crc: 0, storedSize: 0, size: 0 };
    this.#entries.push(entry);
    this.#put(localHeader(entry));
    this.#current = { entry, deflate: new PieceDeflater(this.#deflating) };
  }

  /** Appends to the open entry, and keeps the bytes. */
  async append(contents: Uint8Array | string): Promise<void> {
    const { entry, deflate } = this.#current!;
    const bytes = typeof contents === 'string' ? Buffer.from(contents) : contents;
    entry.size += bytes.length;
    entry.crc = crc32(bytes, entry.crc);
    this.#checkSize(entry.size);
    this.#putContents(entry, await deflate.push(bytes));
  }

  async end(): Promise<void> {
    await this.#close();
    this.#put(directory(this.#entries, this.#size));
  }

  /** The bytes of the archive that are ready. */
  take(): Uint8Array[] {
    return this.#output.splice(0).filter(({ length }) => length > 0);
  }

  async #close(): Promise<void> {
    if (!this.#current) return;
    const { entry, deflate } = this.#current;
    this.#putContents(entry, await deflate.end());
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
