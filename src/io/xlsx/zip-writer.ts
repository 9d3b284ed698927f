import { crc32, createDeflateRaw } from 'node:zlib';
// This entry point leaves out fflate's worker threads, whose `require` does not survive every bundler.
import { Zip, type ZipInputFile } from 'fflate/browser';
import { SpillwayError } from '../../errors.js';
import { formatSize } from '../../memory/sizes.js';
import { Compressor } from '../codecs/compressor.js';

const DEFLATE = 8;
/** Deflating takes most of a workbook's time, and higher levels gain little on XML that is so repetitive. */
const LEVEL = 3;
/** Any fixed time makes the same rows give the same bytes. Zip's times are local. */
const MODIFIED = '2000-01-01T00:00:00';

/** Streams a zip archive, one entry after another. fflate lays it out, and zlib, which is faster, compresses. */
export class ZipWriter {
  readonly #limit: number;
  readonly #output: Uint8Array[] = [];
  readonly #zip = new Zip((error, chunk) => {
    if (error) throw error;
    this.#output.push(chunk);
    this.#size += chunk.length;
  });
  #size = 0;
  #entry: { readonly file: ZipInputFile; readonly deflate: Compressor } | undefined;

  /** Neither an entry's contents nor the archive may reach `limit` bytes. */
  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Ends the last entry and starts another. */
  async open(filename: string): Promise<void> {
    await this.#close();
    const file = { filename, size: 0, crc: 0, compression: DEFLATE, mtime: MODIFIED };
    this.#zip.add(file);
    this.#entry = { file, deflate: new Compressor(createDeflateRaw, { level: LEVEL }) };
  }

  /** Appends to the open entry, and keeps the bytes. */
  async append(contents: Uint8Array | string): Promise<void> {
    const { file, deflate } = this.#entry!;
    const bytes = typeof contents === 'string' ? Buffer.from(contents) : contents;
    file.size += bytes.length;
    file.crc = crc32(bytes, file.crc);
    this.#pass(file, await deflate.push(bytes), false);
  }

  async end(): Promise<void> {
    await this.#close();
    this.#zip.end();
  }

  /** The bytes of the archive that are ready. */
  take(): Uint8Array[] {
    return this.#output.splice(0).filter(({ length }) => length > 0);
  }

  free(): void {
    this.#entry?.deflate.free();
  }

  async #close(): Promise<void> {
    if (this.#entry) this.#pass(this.#entry.file, await this.#entry.deflate.end(), true);
  }

  #pass(file: ZipInputFile, chunks: readonly Uint8Array[], isLast: boolean): void {
    file.ondata!(null, Buffer.concat(chunks), isLast);
    if (Math.max(file.size, this.#size) < this.#limit) return;
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `The workbook, or the XML of one of its sheets, would pass ${formatSize(this.#limit)}, which spreadsheets cannot be ` +
        'relied on to open. Write fewer rows or columns, or write CSV or Parquet.',
    );
  }
}
