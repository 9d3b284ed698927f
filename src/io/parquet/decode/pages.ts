import { SpillwayError } from '../../../errors/spillway-error.js';
import type { Account } from '../../../memory/account.js';
import { Composite } from '../../../memory/freeable.js';
import type { Span } from '../../../memory/heap.js';
import { Region } from '../../../memory/region.js';
import { formatSize, GIB, KIB, MIB } from '../../../memory/sizes.js';
import { andThen, type MaybePromise, onFailure } from '../../../streams/maybe-promise.js';
import { type FileBytes, RangeCursor } from '../../fetch/range-cursor.js';
import type { ByteRange } from '../../store/store.js';
import { changed } from '../encryption/errors.js';
import { ModuleType, moduleLength } from '../encryption/modules.js';
import { PageDecryptor } from '../encryption/page-decryptor.js';
import { corrupt } from '../faults.js';
import { Codec, Encoding, PageType } from '../format.js';
import type { ColumnChunk } from '../metadata/metadata.js';
import { OutOfBytes, type Struct, ThriftReader } from '../metadata/thrift.js';
import { PageStream, type Streamed } from '../page-stream.js';
import { inflaterOf, notDecompressed } from './codecs/inflate.js';
import { StoredPage } from './codecs/stored-page.js';
import { BLOCK_STATE, decodeWholeBlock, isBlockCodec } from './codecs/whole-block.js';
import type { PageRules } from './split.js';

/** Headers are a few dozen bytes, unless they carry long statistics. */
const HEADER_GUESS = KIB;
const MAX_HEADER = 16 * MIB;
const MAX_PAGE = GIB;
/** Pages that an offset index locates are fetched one by one, until this many in a row have been wanted. */
const STREAK = 3;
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
  /** How many data pages come before it in the chunk. */
  readonly ordinal: number;
  readonly valueCount: number;
  /** The rows that the offset index gives a data page, if there is one and the leaf is not in a list. */
  readonly rows: number | undefined;
  readonly encoding: Encoding;
  /** The struct that is particular to the type of page. */
  readonly details: Struct;
  readonly start: number;
  readonly storedSize: number;
  readonly size: number;
  readonly checksum: number | undefined;
}

/** A page's bytes. `levels` is set for version 2 pages, which keep them apart. */
export interface OpenPage {
  readonly levels: PageStream | undefined;
  readonly body: PageStream;
}

/** For each type of page, the header's field that describes it, and that struct's field for the encoding. */
const LAYOUTS: Partial<Record<PageType, readonly [details: number, encoding: number]>> = {
  [PageType.DATA_PAGE]: [5, 2],
  [PageType.DICTIONARY_PAGE]: [7, 2],
  [PageType.DATA_PAGE_V2]: [8, 4],
};

/** Walks the pages of one chunk, with at most one of them in memory at a time. */
export class PageReader extends Composite {
  /** The data pages so far whose bytes were never touched. */
  skipped = 0;
  readonly #account: Account;
  readonly #chunk: ColumnChunk;
  readonly #rules: PageRules;
  readonly #source: FileBytes;
  readonly #cursor: RangeCursor;
  readonly #decoded: Region;
  readonly #decryptor: PageDecryptor | undefined;
  #position: number;
  /** The first of the data pages that is not behind. */
  #page = 0;
  /** With an offset index: how many pages in a row have been wanted. */
  #streak = 0;

  constructor(account: Account, source: FileBytes, chunk: ColumnChunk, rules: PageRules) {
    super();
    this.#account = account;
    this.#chunk = chunk;
    this.#rules = rules;
    this.#source = source;
    this.#cursor = this.own(new RangeCursor(account, source, chunk));
    this.#decoded = this.own(new Region(account));
    this.#decryptor = chunk.cipher && this.own(new PageDecryptor(account, source, chunk.cipher));
    this.#position = chunk.pages?.starts[0] ?? chunk.start;
    if (chunk.pages) this.#cursor.horizon = chunk.start;
  }

  warm(): void {
    this.#cursor.warm();
  }

  /** With an offset index, this reader has only data pages. This makes one for a dictionary that lies before them. */
  dictionaryReader(): PageReader | undefined {
    const { start, pages } = this.#chunk;
    if (!pages || pages.starts[0] === start) return undefined;
    const chunk = { ...this.#chunk, end: pages.starts[0]!, pages: undefined };
    const source = { ...this.#source, windowSize: Math.max(this.#source.windowSize, this.#rules.wholeLimit) };
    return new PageReader(this.#account, source, chunk, this.#rules);
  }

  /** Moves to the page that holds a row, if there is an offset index and that page is ahead. Returns its first row. */
  seek(row: number): number | undefined {
    const { pages } = this.#chunk;
    if (!pages) return undefined;
    let page = this.#page;
    while ((pages.firstRows[page + 1] ?? Infinity) <= row) page++;
    if (!(pages.firstRows[page]! <= row)) return undefined;
    if (page > this.#page) this.#streak = 0;
    this.skipped += page - this.#page;
    this.#page = page;
    this.#position = pages.starts[page]!;
    return pages.firstRows[page];
  }

  /** Whether every page is known to start a row, so that a reader need not look into the next to finish one. */
  get indexed(): boolean {
    return this.#chunk.pages !== undefined;
  }

  /** How many data pages are still ahead, if there is an offset index to tell. */
  get pagesAhead(): number {
    return Math.max(0, (this.#chunk.pages?.starts.length ?? 0) - this.#page);
  }

  /** The next page, which the caller knows must exist. */
  next(): MaybePromise<PageHeader> {
    const { end, pages } = this.#chunk;
    // With an offset index, no byte of the next page is asked for: it may not have been fetched.
    const left = (pages?.starts[this.#page + 1] ?? end) - this.#position;
    if (left <= 0) throw corrupt('the chunk ends before all its values');
    if (pages) this.#cursor.horizon = ++this.#streak > STREAK ? end : this.#position + left;
    const guess = pages ? Math.max(HEADER_GUESS, this.#rules.wholeLimit) : HEADER_GUESS;
    // A chunk may have any number of pages of other types, so the stack must not grow with them.
    return andThen(
      this.#decryptor ? this.#decryptHeader(this.#decryptor, guess, left) : this.#readHeader(guess, left),
      (struct) => this.#pass(struct) ?? Promise.resolve().then(() => this.next()),
    );
  }

  /** Opens a page's bytes, which the caller closes before it asks for the next page. */
  open(header: PageHeader): MaybePromise<OpenPage> {
    const { storedSize, size } = header;
    const { codec } = this.#chunk;
    if (Math.max(size, storedSize) > MAX_PAGE) {
      throw new SpillwayError('LIMIT_EXCEEDED', `a page takes more than the limit of ${formatSize(MAX_PAGE)}.`);
    }
    const stored = new StoredPage(this.#account.heap, this.#cursor, header.start, storedSize, header.checksum);
    // The form of legacy LZ4 is found by trial, so it cannot be decompressed a piece at a time.
    const isWhole = Math.max(size, storedSize) <= this.#rules.wholeLimit || codec === Codec.LZ4;
    return this.#decryptor
      ? this.#openEncrypted(this.#decryptor, header, stored, isWhole)
      : this.#openStored(header, stored, isWhole);
  }

  #openEncrypted(
    decryptor: PageDecryptor,
    header: PageHeader,
    stored: StoredPage,
    isWhole: boolean,
  ): MaybePromise<OpenPage> {
    const { ordinal, start, storedSize } = header;
    const type = header.type === PageType.DICTIONARY_PAGE ? ModuleType.DICTIONARY_PAGE : ModuleType.DATA_PAGE;
    const fits = isWhole || storedSize <= this.#rules.wholeLimit;
    const decrypted = decryptor.open(stored, {
      type,
      ordinal,
      end: start + storedSize,
      levelBytes: levelBytesOf(header),
      fits,
    });
    return andThen(decrypted, ({ cursor, end }) => {
      // A page that is decrypted in pieces has windows of its own.
      if (!fits) this.#cursor.free();
      return andThen(
        this.#openStored(header, new StoredPage(this.#account.heap, cursor, 0, end, undefined), isWhole),
        (page) => {
          // The streams of a whole page hold all that they need.
          if (isWhole) decryptor.free();
          return page;
        },
      );
    });
  }

  #openStored(header: PageHeader, stored: StoredPage, isWhole: boolean): MaybePromise<OpenPage> {
    return andThen(isWhole ? stored.peek() : undefined, (whole) =>
      header.type === PageType.DATA_PAGE_V2
        ? this.#openWithLevels(header, stored, whole)
        : andThen(this.#body(stored, this.#chunk.codec, header.size, whole), (body) => ({ levels: undefined, body })),
    );
  }

  #openWithLevels(header: PageHeader, stored: StoredPage, whole: Span | undefined): MaybePromise<OpenPage> {
    const { details, size } = header;
    const levelBytes = levelBytesOf(header);
    if (levelBytes > Math.min(size, stored.remaining)) throw corrupt("a page's levels are longer than the page");
    const plain = details.bool(7) === false && !this.#rules.alwaysCompressed;
    const codec = plain ? Codec.UNCOMPRESSED : this.#chunk.codec;
    return andThen(stored.peek(levelBytes), (span) => {
      const levels = new PageStream(this.#account, span);
      stored.consume(levelBytes);
      const rest = whole && { address: whole.address + levelBytes, length: whole.length - levelBytes };
      const body = closingOnFailure(levels, () => this.#body(stored, codec, size - levelBytes, rest));
      return andThen(body, (body) => ({ levels, body }));
    });
  }

  /** `whole` is what remains of the stored bytes, if the page is to be held whole. */
  #body(stored: StoredPage, codec: Codec, size: number, whole: Span | undefined): MaybePromise<PageStream> {
    const account = this.#account;
    const { remaining } = stored;
    // An encrypted footer does not cover the name of the algorithm, and a GCM page that is read as CTR is too long.
    if (this.#decryptor && codec === Codec.UNCOMPRESSED && remaining !== size) throw changed('a page');
    if (remaining === 0) return new PageStream(account, { address: 0, length: 0 });
    if (codec === Codec.UNCOMPRESSED && whole) return new PageStream(account, whole);
    const length = codec === Codec.UNCOMPRESSED ? remaining : size;
    if (length > MOST_EXPANSION[codec]! * remaining) throw corrupt(`a page claims more than ${Codec[codec]} can give`);
    if (!whole) {
      this.#decoded.free();
      const { source, end } = this.#decryptor?.page ?? { source: this.#source, end: this.#position };
      const range = { start: end - remaining, end };
      const inflater = inflaterOf(account, codec, stored, length, false);
      return new PageStream(account, { inflater, length, again: () => this.#reopen(source, range, codec, length) });
    }
    if (isBlockCodec(codec)) {
      const state = this.#decoded.renew(BLOCK_STATE + length);
      const page = { address: state + BLOCK_STATE, length };
      if (decodeWholeBlock(account.heap, codec, state, whole, page)) return new PageStream(account, page);
      throw notDecompressed(codec, length);
    }
    const address = this.#decoded.renew(length);
    const inflater = inflaterOf(account, codec, stored, length, true);
    return andThen(
      closingOnFailure(inflater, () => inflater.inflate(address, address, length, true)),
      () => {
        inflater.close();
        return new PageStream(account, { address, length });
      },
    );
  }

  /** Reads the compressed bytes in `range` once more. Their checksum is left to the first reader. */
  #reopen(source: FileBytes, range: ByteRange, codec: Codec, length: number): Streamed {
    const account = this.#account;
    const cursor = new RangeCursor(account, { ...source, slow: false }, range);
    const stored = new StoredPage(account.heap, cursor, range.start, range.end - range.start, undefined);
    const inflater = inflaterOf(account, codec, stored, length, false);
    const close = (): void => {
      inflater.close();
      cursor.free();
    };
    return { inflater: { ...inflater, close }, length, again: () => this.#reopen(source, range, codec, length) };
  }

  /** Counts a data page as behind, and returns its rows by the offset index. */
  #passDataPage(): number | undefined {
    const { pages, valueCount } = this.#chunk;
    const page = this.#page++;
    if (pages && this.#position !== (pages.starts[page + 1] ?? this.#chunk.end))
      throw corrupt('a page does not have the size that the offset index gives');
    return pages && (pages.firstRows[page + 1] ?? valueCount) - pages.firstRows[page]!;
  }

  /** Moves past the page that has this header, and describes it unless it is of a type that is not read. */
  #pass(header: Struct): PageHeader | undefined {
    const start = this.#position;
    const storedSize = header.size(3, 'stored size of a page');
    this.#position += storedSize;
    if (this.#position > this.#chunk.end) throw corrupt('a page runs past the end of its chunk');
    const type: PageType = header.size(1, 'type of a page');
    const layout = LAYOUTS[type];
    if (!layout) return undefined;
    const details = header.struct(layout[0]);
    if (!details) throw corrupt(`a ${PageType[type]} has no header of that kind`);
    const encoding = details.size(layout[1], 'encoding of a page');
    const ordinal = this.#page;
    const rows = type === PageType.DICTIONARY_PAGE ? undefined : this.#passDataPage();
    return {
      type,
      ordinal,
      valueCount: details.size(1, 'number of values in a page'),
      encoding: encoding === Encoding.PLAIN_DICTIONARY ? Encoding.RLE_DICTIONARY : encoding,
      rows,
      details,
      start,
      storedSize,
      size: header.size(2, 'size of a page'),
      checksum: header.int(4),
    };
  }

  /** Tries `guess` bytes, and then more of the `left` that the header may take. */
  #readHeader(guess: number, left: number): MaybePromise<Struct> {
    const length = Math.min(guess, left);
    return andThen(this.#cursor.view(this.#position, length), (address) => {
      const reader = new ThriftReader(this.#account.heap.bytes(address, length));
      try {
        const header = reader.struct();
        this.#position += reader.position;
        return header;
      } catch (error) {
        if (!(error instanceof OutOfBytes)) throw error;
        if (length === left || guess >= MAX_HEADER) throw corrupt('a page header has no end');
        return this.#readHeader(4 * guess, left);
      }
    });
  }

  /** As `readHeader`, for a header that is a module, and so starts with its length. */
  #decryptHeader(decryptor: PageDecryptor, guess: number, left: number): MaybePromise<Struct> {
    const length = Math.min(guess, left);
    return andThen(this.#cursor.view(this.#position, length), (address) => {
      const bytes = this.#account.heap.bytes(address, length);
      const needed = moduleLength(bytes);
      if (needed > Math.min(left, MAX_HEADER)) throw changed('a page header');
      if (needed > length) return this.#decryptHeader(decryptor, needed, left);
      const header = decryptor.header(bytes, this.#page, this.#position === this.#chunk.start);
      this.#position += needed;
      try {
        return new ThriftReader(header).struct();
      } catch (error) {
        throw error instanceof OutOfBytes ? corrupt('a page header has no end') : error;
      }
    });
  }
}

/** The size of the levels that a version 2 page keeps apart from its values. */
function levelBytesOf({ type, details }: PageHeader): number {
  return type === PageType.DATA_PAGE_V2 ? details.size(5, 'size of levels') + details.size(6, 'size of levels') : 0;
}

function closingOnFailure<Value>(resource: { close(): void }, step: () => MaybePromise<Value>): MaybePromise<Value> {
  return onFailure(step, (error) => {
    resource.close();
    throw error;
  });
}
