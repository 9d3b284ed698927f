import { SpillwayError } from '../../errors.js';
import type { Account } from '../../memory/account.js';
import { Region } from '../../memory/region.js';
import { formatSize, GIB, KIB, MIB } from '../../memory/sizes.js';
import { type ByteSource, RangeCursor } from '../range-cursor.js';
import { canStream, inflaterOf } from './codecs/inflate.js';
import { StoredPage } from './codecs/stored-page.js';
import { corrupt } from './faults.js';
import { Codec, Encoding, PageType } from './format.js';
import type { Chunk } from './metadata.js';
import { PageStream } from './page-stream.js';
import { OutOfBytes, type Struct, ThriftReader } from './thrift.js';
import type { PageRules } from './unit.js';

/** Headers are a few dozen bytes, unless they carry long statistics. */
const HEADER_GUESS = KIB;
const MAX_HEADER = 16 * MIB;
const MAX_PAGE = GIB;
/** The most bytes that one stored byte can become, for the codecs where that is few. */
const MOST_EXPANSION: Partial<Record<Codec, number>> = {
  [Codec.SNAPPY]: 22,
  [Codec.LZ4]: 255,
  [Codec.LZ4_RAW]: 255,
  [Codec.GZIP]: 1032,
};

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

/** For each type of page, the header's field that describes it, and that struct's field for the encoding. */
const LAYOUTS: Partial<Record<PageType, readonly [details: number, encoding: number]>> = {
  [PageType.DATA_PAGE]: [5, 2],
  [PageType.DICTIONARY_PAGE]: [7, 2],
  [PageType.DATA_PAGE_V2]: [8, 4],
};

/** Walks the pages of one chunk, with at most one of them in memory at a time. */
export class PageReader {
  /** The data pages whose bytes were never touched. */
  skipped = 0;
  readonly #account: Account;
  readonly #chunk: Chunk;
  readonly #rules: PageRules;
  readonly #cursor: RangeCursor;
  readonly #decoded: Region;
  #position: number;
  /** With an offset index: the first of its pages that is not behind. */
  #page = 0;

  constructor(account: Account, source: ByteSource, chunk: Chunk, rules: PageRules) {
    this.#account = account;
    this.#chunk = chunk;
    this.#rules = rules;
    this.#cursor = new RangeCursor(
      account,
      chunk.pages?.sparse ? { ...source, windowSize: 0, slow: false } : source,
      chunk,
    );
    this.#decoded = new Region(account);
    this.#position = chunk.start;
  }

  warm(): void {
    this.#cursor.warm();
  }

  /** Whether the next page lies before those of the offset index, as a dictionary does. */
  get beforeData(): boolean {
    return this.#position < (this.#chunk.pages?.starts[0] ?? 0);
  }

  /** Moves on to the page that holds a row, if there is an offset index and that page is ahead. Returns its first row. */
  seek(row: number): number | undefined {
    const { pages } = this.#chunk;
    if (!pages) return undefined;
    let page = this.#page;
    while ((pages.firstRows[page + 1] ?? Infinity) <= row) page++;
    if (!(pages.firstRows[page]! <= row)) return undefined;
    this.skipped += page - this.#page;
    this.#page = page;
    this.#position = pages.starts[page]!;
    return pages.firstRows[page];
  }

  /** Whether every page is known to start a row, so that a reader need not look into the next to finish one. */
  get indexed(): boolean {
    return this.#chunk.pages !== undefined;
  }

  /** The next page, which the caller knows must exist. */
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
      if (type !== PageType.DICTIONARY_PAGE) this.#page++;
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

  /**
   * Opens a page's bytes, which the caller closes before it asks for the next page. `levels` is set for version 2 pages,
   * which keep them apart.
   */
  async open(header: PageHeader): Promise<{ levels: PageStream | undefined; body: PageStream }> {
    const { type, details, storedSize, size } = header;
    const account = this.#account;
    if (Math.max(size, storedSize) > MAX_PAGE) {
      throw new SpillwayError('LIMIT_EXCEEDED', `a page takes more than the limit of ${formatSize(MAX_PAGE)}.`);
    }
    const stored = new StoredPage(account.heap, this.#cursor, header.start, storedSize, header.checksum);
    const whole =
      Math.max(size, storedSize) <= this.#rules.wholeLimit ||
      !canStream(this.#chunk.codec) ||
      header.encoding === Encoding.BYTE_STREAM_SPLIT;
    if (whole) await stored.peek();
    if (type !== PageType.DATA_PAGE_V2)
      return { levels: undefined, body: await this.#body(stored, this.#chunk.codec, size, whole) };
    const levelBytes = details.size(5, 'size of levels') + details.size(6, 'size of levels');
    if (levelBytes > Math.min(size, storedSize)) throw corrupt("a page's levels are longer than the page");
    const levels = new PageStream(account, await stored.peek(levelBytes));
    stored.consume(levelBytes);
    const plain = details.bool(7) === false && !this.#rules.alwaysCompressed;
    try {
      return {
        levels,
        body: await this.#body(stored, plain ? Codec.UNCOMPRESSED : this.#chunk.codec, size - levelBytes, whole),
      };
    } catch (error) {
      levels.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.skipped += Math.max(0, (this.#chunk.pages?.starts.length ?? 0) - this.#page);
    this.#decoded.free();
    await this.#cursor.close();
  }

  async #body(stored: StoredPage, codec: Codec, size: number, whole: boolean): Promise<PageStream> {
    const account = this.#account;
    if (stored.remaining === 0) return new PageStream(account, { address: 0, length: 0 });
    if (codec === Codec.UNCOMPRESSED && whole) return new PageStream(account, await stored.peek());
    const length = codec === Codec.UNCOMPRESSED ? stored.remaining : size;
    if (length > this.#chunk.decodedSize + HEADER_GUESS)
      throw corrupt('a page claims to be larger than its whole chunk');
    if (length > MOST_EXPANSION[codec]! * stored.remaining)
      throw corrupt(`a page claims more than ${Codec[codec]} can give`);
    const inflater = inflaterOf(account, codec, stored, length, whole);
    if (!whole) {
      this.#decoded.free();
      return new PageStream(account, { inflater, length });
    }
    try {
      const address = this.#decoded.renew(length);
      await inflater.inflate(address, address, length, true);
      return new PageStream(account, { address, length });
    } finally {
      inflater.close();
    }
  }

  async #readHeader(): Promise<Struct> {
    const { end, pages } = this.#chunk;
    // With an offset index, no byte of the next page is asked for: it may not have been fetched.
    const left = (pages?.starts[this.beforeData ? 0 : this.#page + 1] ?? end) - this.#position;
    if (left <= 0) throw corrupt('the chunk ends before all its values');
    for (let guess = pages?.sparse ? Math.max(HEADER_GUESS, this.#rules.wholeLimit) : HEADER_GUESS; ; guess *= 4) {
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
