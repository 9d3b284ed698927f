import { countBits } from '../../compute/bitmap.js';
import { bitmapBytes, type Column, type Selection } from '../../compute/column.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { corrupt } from './faults.js';
import { Encoding, PageType } from './format.js';
import { HybridReader, splitPrefixed } from './hybrid.js';
import type { PageHeader, PageReader } from './pages.js';
import type { Leaf } from './schema.js';
import { unsupportedEncoding, ValueReader } from './values.js';

/** Reads one column of a row group, a run of rows at a time. */
export interface ColumnReader {
  /** The next `count` rows, or those of them that are selected. */
  read(arena: Arena, count: number, selection?: Selection): Promise<Column>;
  /** Passes over rows. It costs nothing until the next `read`, and whole pages are then never decompressed. */
  skip(count: number): void;
  close(): Promise<void>;
}

/** Skipped values are decoded this many at a time, so that a long skip needs little memory. */
const SKIP_STEP = 8192;

/** Reads a column that is not nested, whose definition levels are therefore its validity bitmap. */
export class FlatReader implements ColumnReader {
  readonly #account: Account;
  readonly #optional: boolean;
  readonly #pages: PageReader;
  readonly #levels: HybridReader;
  readonly #values: ValueReader;
  #unreadRows: number;
  #leftInPage = 0;
  #skipped = 0;

  constructor(account: Account, leaf: Leaf, pages: PageReader, rows: number) {
    this.#account = account;
    this.#optional = leaf.maxDefinition > 0;
    this.#pages = pages;
    this.#levels = new HybridReader(account, 'definition levels');
    this.#values = new ValueReader(account, leaf);
    this.#unreadRows = rows;
  }

  async read(arena: Arena, count: number, selection?: Selection): Promise<Column> {
    if (this.#skipped > 0) await this.#catchUp();
    const validity = this.#optional ? arena.allocate(bitmapBytes(count)) : 0;
    let valid = 0;
    this.#values.begin(count);
    for (let done = 0; done < count; ) {
      while (this.#leftInPage === 0) await this.#open(await this.#nextDataPage());
      const size = Math.min(this.#leftInPage, count - done);
      if (this.#optional) this.#levels.readBits(validity, done, size);
      done += size;
      this.#leftInPage -= size;
      const present = countBits(arena, validity, done) - valid;
      this.#values.append(arena, present);
      valid += present;
    }
    return this.#values.finish(arena, count, valid < count ? validity : 0, selection);
  }

  skip(count: number): void {
    this.#skipped += count;
  }

  async close(): Promise<void> {
    this.#levels.free();
    this.#values.free();
    await this.#pages.close();
  }

  async #catchUp(): Promise<void> {
    while (this.#skipped >= this.#leftInPage) {
      this.#skipped -= this.#leftInPage;
      const header = await this.#nextDataPage();
      if (header.valueCount > this.#skipped) await this.#open(header);
      else this.#leftInPage = header.valueCount;
    }
    const scratch = new Arena(this.#account);
    try {
      for (; this.#skipped > 0; scratch.reset()) {
        const size = Math.min(this.#skipped, SKIP_STEP);
        const validity = this.#optional ? scratch.allocate(bitmapBytes(size)) : 0;
        if (this.#optional) this.#levels.readBits(validity, 0, size);
        this.#values.skip(scratch, countBits(scratch, validity, size));
        this.#skipped -= size;
        this.#leftInPage -= size;
      }
    } finally {
      scratch.clear();
    }
  }

  async #nextDataPage(): Promise<PageHeader> {
    for (;;) {
      const header = await this.#pages.next();
      if (header.type === PageType.DICTIONARY_PAGE) {
        this.#values.readDictionary(header, (await this.#pages.load(header)).body);
        continue;
      }
      this.#unreadRows -= header.valueCount;
      if (this.#unreadRows < 0) throw corrupt('the pages have more values than the row group has rows');
      return header;
    }
  }

  async #open(header: PageHeader): Promise<void> {
    let { levels, body } = await this.#pages.load(header);
    if (header.type === PageType.DATA_PAGE_V2) {
      const repetition = header.details.size(6, 'size of levels');
      levels = { address: levels.address + repetition, length: levels.length - repetition };
    } else if (this.#optional) {
      const encoding = header.details.size(3, 'encoding of levels');
      if (encoding !== Encoding.RLE) throw unsupportedEncoding(encoding);
      [levels, body] = splitPrefixed(this.#account, body);
    }
    if (this.#optional) this.#levels.start(levels, 1);
    this.#values.startPage(header.encoding, body);
    this.#leftInPage = header.valueCount;
  }
}
