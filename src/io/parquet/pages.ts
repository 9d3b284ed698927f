import { crc32 } from 'node:zlib';
import { SpillwayError } from '../../errors.js';
import type { Account } from '../../memory/account.js';
import { Region } from '../../memory/region.js';
import { formatSize, GIB, KIB, MIB } from '../../memory/sizes.js';
import { type ByteSource, RangeCursor } from '../range-cursor.js';
import { decompress, type Span } from './codecs.js';
import { corrupt } from './faults.js';
import { Codec, Encoding, PageType } from './format.js';
import type { Chunk } from './metadata.js';
import { OutOfBytes, type Struct, ThriftReader } from './thrift.js';

/** Headers are a few dozen bytes, unless they carry long statistics. */
const HEADER_GUESS = KIB;
const MAX_HEADER = 16 * MIB;
const MAX_PAGE = GIB;

/** A dictionary or data page, before its bytes are touched. */
export interface PageHeader {
  readonly type: PageType;
  readonly valueCount: number;
  readonly encoding: Encoding;
  /** The struct that is particular to the type of page. */
  readonly details: Struct;
  readonly start: number;
  readonly storedSize: number;
  readonly size: number;
  readonly checksum: number | undefined;
}

/** A page's bytes. Version 1 pages have their levels at the start of `body`; version 2 pages have them apart. */
export interface PageBytes {
  readonly levels: Span;
  readonly body: Span;
}

/** For each type of page, the header's field that describes it, and that struct's field for the encoding. */
const LAYOUTS: Partial<Record<PageType, readonly [details: number, encoding: number]>> = {
  [PageType.DATA_PAGE]: [5, 2],
  [PageType.DICTIONARY_PAGE]: [7, 2],
  [PageType.DATA_PAGE_V2]: [8, 4],
};

/** Walks the pages of one chunk, with one of them in memory at a time. */
export class PageReader {
  readonly #account: Account;
  readonly #chunk: Chunk;
  readonly #alwaysCompressed: boolean;
  readonly #cursor: RangeCursor;
  readonly #decoded: Region;
  #position: number;

  constructor(account: Account, source: ByteSource, chunk: Chunk, alwaysCompressed: boolean) {
    this.#account = account;
    this.#chunk = chunk;
    this.#alwaysCompressed = alwaysCompressed;
    this.#cursor = new RangeCursor(account, source, chunk);
    this.#decoded = new Region(account);
    this.#position = chunk.start;
  }

  warm(): void {
    this.#cursor.warm();
  }

  /** The next page, which the caller knows must exist. The bytes of the last one are gone, unless they were retained. */
  async next(): Promise<PageHeader> {
    for (;;) {
      const header = await this.#readHeader();
      const start = this.#position;
      const storedSize = header.size(3, 'stored size of a page');
      this.#position += storedSize;
      if (this.#position > this.#chunk.end) throw corrupt('a page runs past the end of its chunk');
      const type: PageType = header.size(1, 'type of a page');
      const layout = LAYOUTS[type];
      if (!layout) continue;
      const details = header.struct(layout[0]);
      if (!details) throw corrupt(`a ${PageType[type]} has no header of that kind`);
      const encoding = details.size(layout[1], 'encoding of a page');
      return {
        type,
        valueCount: details.size(1, 'number of values in a page'),
        encoding: encoding === Encoding.PLAIN_DICTIONARY ? Encoding.RLE_DICTIONARY : encoding,
        details,
        start,
        storedSize,
        size: header.size(2, 'size of a page'),
        checksum: header.int(4),
      };
    }
  }

  async load(header: PageHeader): Promise<PageBytes> {
    const { type, details, storedSize, size, checksum } = header;
    const { heap } = this.#account;
    if (Math.max(size, storedSize) > MAX_PAGE) {
      const sizes = `${formatSize(Math.max(size, storedSize))}; the limit is ${formatSize(MAX_PAGE)}`;
      throw new SpillwayError('LIMIT_EXCEEDED', `a page takes ${sizes}.`);
    }
    const address = await this.#cursor.view(header.start, storedSize);
    if (checksum !== undefined && (crc32(heap.bytes(address, storedSize)) | 0) !== checksum) {
      throw corrupt('a page does not match its checksum');
    }
    const second = type === PageType.DATA_PAGE_V2;
    const levels = {
      address,
      length: second ? details.size(5, 'size of levels') + details.size(6, 'size of levels') : 0,
    };
    if (levels.length > Math.min(size, storedSize)) throw corrupt("a page's levels are longer than the page");
    const stored = { address: address + levels.length, length: storedSize - levels.length };
    const plain = second && details.bool(7) === false && !this.#alwaysCompressed;
    if (this.#chunk.codec === Codec.UNCOMPRESSED || plain || stored.length === 0) return { levels, body: stored };
    if (size > this.#chunk.decodedSize + HEADER_GUESS) throw corrupt('a page claims to be larger than its whole chunk');
    const body = { address: this.#decoded.renew(size - levels.length), length: size - levels.length };
    decompress(this.#account, this.#chunk.codec, stored, body);
    return { levels, body };
  }

  async close(): Promise<void> {
    this.#decoded.free();
    await this.#cursor.close();
  }

  async #readHeader(): Promise<Struct> {
    const left = this.#chunk.end - this.#position;
    if (left === 0) throw corrupt('the chunk ends before all its values');
    for (let guess = HEADER_GUESS; ; guess *= 4) {
      const length = Math.min(guess, left);
      const reader = new ThriftReader(
        this.#account.heap.bytes(await this.#cursor.view(this.#position, length), length),
      );
      try {
        const header = reader.struct();
        this.#position += reader.position;
        return header;
      } catch (error) {
        if (!(error instanceof OutOfBytes)) throw error;
        if (length === left || guess >= MAX_HEADER) throw corrupt('a page header has no end');
      }
    }
  }
}
