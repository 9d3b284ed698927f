import type { Account } from '../../../memory/account.js';
import { Composite } from '../../../memory/freeable.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { corrupt } from '../faults.js';
import { Encoding, PageType } from '../format.js';
import type { Leaf } from '../metadata/schema.js';
import type { PageStream } from '../page-stream.js';
import { HybridDecoder, splitBitPacked } from './encodings/hybrid.js';
import type { PageHeader, PageReader } from './pages.js';
import { unsupportedEncoding, ValueReader } from './values.js';

/** The levels and values of a chunk's current page. */
export class LeafCursor extends Composite {
  readonly leaf: Leaf;
  readonly pages: PageReader;
  readonly definitions: HybridDecoder;
  readonly repetitions: HybridDecoder;
  readonly values: ValueReader;
  readonly #asBits: boolean;
  readonly #streams: PageStream[] = [];
  /** The entries of the pages that are still ahead. Once pages are skipped by an index, it is only a bound. */
  #entriesAhead: number;

  /** With `asBits`, definition levels of 0 and 1 are read into a bitmap. */
  constructor(account: Account, leaf: Leaf, pages: PageReader, entries: number, asBits: boolean) {
    super();
    this.leaf = leaf;
    this.pages = this.own(pages);
    this.definitions = this.own(new HybridDecoder(account, 'definition levels'));
    this.repetitions = this.own(new HybridDecoder(account, 'repetition levels'));
    this.values = this.own(new ValueReader(account, leaf));
    this.#asBits = asBits;
    this.#entriesAhead = entries;
  }

  get hasNextPage(): boolean {
    return this.#entriesAhead > 0;
  }

  /** The header of the next data page. The current one is gone. */
  async nextPage(): Promise<PageHeader> {
    this.#closeStreams();
    // One batch may take thousands of tiny pages, and their bytes are usually at hand.
    await yieldIfDue();
    for (;;) {
      const header = await this.pages.next();
      if (header.type === PageType.DICTIONARY_PAGE) {
        await this.#readDictionary(this.pages, header);
        continue;
      }
      if (this.leaf.maxRepetition === 0 && header.valueCount !== (header.rows ?? header.valueCount))
        throw corrupt('a page does not have the rows that the offset index gives');
      this.#entriesAhead -= header.valueCount;
      if (this.#entriesAhead < 0) throw corrupt('the pages have more values than their chunk');
      return header;
    }
  }

  async open(header: PageHeader): Promise<void> {
    if (header.encoding === Encoding.RLE_DICTIONARY && !this.values.dictionary) await this.#fetchDictionary();
    const { levels, body } = await this.pages.open(header);
    const { details, valueCount } = header;
    this.#streams.push(body, ...(levels ? [levels] : []));
    const kinds = [
      { decoder: this.repetitions, max: this.leaf.maxRepetition, encodingField: 4, sizeField: 6, bits: false },
      { decoder: this.definitions, max: this.leaf.maxDefinition, encodingField: 3, sizeField: 5, bits: this.#asBits },
    ];
    for (const { decoder, max, encodingField, sizeField, bits } of kinds) {
      if (max === 0 && !levels) continue;
      const width = 32 - Math.clz32(max);
      const encoding = levels ? Encoding.RLE : details.size(encodingField, 'encoding of levels');
      let stream: PageStream;
      if (levels) stream = await levels.split(details.size(sizeField, 'size of levels'), 'levels');
      else if (encoding === Encoding.RLE) stream = await body.splitPrefixed('levels');
      else if (encoding === Encoding.BIT_PACKED) stream = await splitBitPacked(body, width, valueCount);
      else throw unsupportedEncoding(encoding);
      this.#streams.push(stream);
      if (max > 0) decoder.start(stream, width, bits ? 'bits' : max + 1);
    }
    this.values.startPage(header.encoding, body);
  }

  override free(): void {
    this.#closeStreams();
    super.free();
  }

  /** With an offset index a dictionary waits for a page that uses it, which those after a fallback never do. */
  async #fetchDictionary(): Promise<void> {
    using pages = this.pages.dictionaryReader();
    if (!pages) return;
    const header = await pages.next();
    if (header.type !== PageType.DICTIONARY_PAGE) throw corrupt('the offset index leaves out a page');
    await this.#readDictionary(pages, header);
  }

  async #readDictionary(pages: PageReader, header: PageHeader): Promise<void> {
    const { body } = await pages.open(header);
    try {
      await this.values.readDictionary(header, body);
    } finally {
      body.close();
    }
  }

  #closeStreams(): void {
    for (const stream of this.#streams.splice(0)) stream.close();
  }
}
