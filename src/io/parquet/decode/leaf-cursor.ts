import type { Account } from '../../../memory/account.js';
import { Composite } from '../../../memory/freeable.js';
import { andThen, type MaybePromise } from '../../../streams/maybe-promise.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { corrupt } from '../faults.js';
import { Encoding, PageType } from '../format.js';
import type { Leaf } from '../metadata/schema.js';
import type { PageStream } from '../page-stream.js';
import { HybridDecoder, splitBitPacked } from './encodings/hybrid.js';
import type { OpenPage, PageHeader, PageReader } from './pages.js';
import { unsupportedEncoding, ValueReader } from './values.js';

/** For each kind of level: the field of a version 1 header for its encoding, and that of a version 2 header for its size. */
const LEVELS = { repetitions: { encoding: 4, size: 6 }, definitions: { encoding: 3, size: 5 } };

/** Takes one kind of level from the front of a page. */
function splitLevels(
  fields: (typeof LEVELS)[keyof typeof LEVELS],
  width: number,
  { details, valueCount }: PageHeader,
  { levels, body }: OpenPage,
): MaybePromise<PageStream> {
  if (levels) return levels.split(details.size(fields.size, 'size of levels'), 'levels');
  const encoding = details.size(fields.encoding, 'encoding of levels');
  if (encoding === Encoding.RLE) return body.splitPrefixed('levels');
  if (encoding === Encoding.BIT_PACKED) return splitBitPacked(body, width, valueCount);
  throw unsupportedEncoding(encoding);
}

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
  nextPage(): MaybePromise<PageHeader> {
    this.#closeStreams();
    // One batch may take thousands of tiny pages, and their bytes are usually at hand.
    return andThen(yieldIfDue(), () => this.#nextDataPage());
  }

  open(header: PageHeader): MaybePromise<void> {
    if (header.encoding === Encoding.RLE_DICTIONARY && !this.values.dictionary)
      return andThen(this.#fetchDictionary(), () => this.#openPage(header));
    return this.#openPage(header);
  }

  override free(): void {
    this.#closeStreams();
    super.free();
  }

  #nextDataPage(): MaybePromise<PageHeader> {
    return andThen(this.pages.next(), (header) => {
      if (header.type === PageType.DICTIONARY_PAGE)
        return andThen(this.#readDictionary(this.pages, header), () => this.#nextDataPage());
      if (this.leaf.maxRepetition === 0 && header.valueCount !== (header.rows ?? header.valueCount))
        throw corrupt('a page does not have the rows that the offset index gives');
      this.#entriesAhead -= header.valueCount;
      if (this.#entriesAhead < 0) throw corrupt('the pages have more values than their chunk');
      return header;
    });
  }

  #openPage(header: PageHeader): MaybePromise<void> {
    return andThen(this.pages.open(header), (page) => {
      this.#streams.push(page.body);
      if (page.levels) this.#streams.push(page.levels);
      this.values.startPage(header.encoding, page.body);
      return andThen(this.#startLevels('repetitions', header, page), () =>
        this.#startLevels('definitions', header, page),
      );
    });
  }

  #startLevels(kind: keyof typeof LEVELS, header: PageHeader, page: OpenPage): MaybePromise<void> {
    const max = kind === 'repetitions' ? this.leaf.maxRepetition : this.leaf.maxDefinition;
    if (max === 0 && !page.levels) return;
    const width = 32 - Math.clz32(max);
    return andThen(splitLevels(LEVELS[kind], width, header, page), (stream) => {
      this.#streams.push(stream);
      if (max > 0) this[kind].start(stream, width, kind === 'definitions' && this.#asBits ? 'bits' : max + 1);
    });
  }

  /** With an offset index a dictionary waits for a page that uses it, which those after a fallback never do. */
  #fetchDictionary(): MaybePromise<void> {
    const pages = this.pages.dictionaryReader();
    if (!pages) return;
    return andThen(this.own(pages).next(), (header) => {
      if (header.type !== PageType.DICTIONARY_PAGE) throw corrupt('the offset index leaves out a page');
      return andThen(this.#readDictionary(pages, header), () => pages.free());
    });
  }

  #readDictionary(pages: PageReader, header: PageHeader): MaybePromise<void> {
    return andThen(pages.open(header), ({ body }) => {
      this.#streams.push(body);
      return andThen(this.values.readDictionary(header, body), () => this.#closeStreams());
    });
  }

  #closeStreams(): void {
    while (this.#streams.length > 0) this.#streams.pop()!.close();
  }
}
