// The table of strings that cells refer to by number. It is parsed only as far as the cells so far have needed, and kept
// in pages. These stay in the heap up to a part of the budget, and later ones go to the spill file. Writers list strings
// in the order of their first use, so a sheet mostly needs the first pages and the last.
//
//   page:  | room for a link | a u32 offset for each string, and one for the end | UTF-8 |
import type { Context } from '../../../../compute/context.js';
import { Freeable } from '../../../../memory/freeable.js';
import type { Address } from '../../../../memory/heap.js';
import { Region } from '../../../../memory/region.js';
import { KIB } from '../../../../memory/sizes.js';
import { LINK_SIZE, type Link } from '../../../../memory/spill-file.js';
import type { Archive } from '../archive/archive.js';
import { damaged } from '../archive/limits.js';
import { XmlReader } from '../archive/xml.js';
import { RichText } from './rich-text.js';

interface StringPage {
  /** The number of its first string. */
  readonly first: number;
  readonly place: Address | Link;
}

/** A longer string has a page to itself, since a string on disk costs the read of its page. */
const PAGE_BYTES = 16 * KIB;
/** The part of the run's memory that pages may take. */
const SHARE = 1 / 4;
/** How many of the pages on disk are also held in the heap. */
const LOADED_PAGES = 8;
/** Short strings are kept as JavaScript's too, in so many slots, since most cells repeat a few. */
const RECENT = { slots: 4096, longest: 64 };

export class SharedStrings extends Freeable {
  readonly #context: Context;
  readonly #pages: StringPage[] = [];
  readonly #loaded: { page?: StringPage; readonly region: Region }[];
  readonly #recentIndexes = new Int32Array(RECENT.slots).fill(-1);
  readonly #recent = new Array<string>(RECENT.slots).fill('');
  readonly #part: { readonly path: string; readonly chunks: AsyncGenerator<Buffer, void> } | undefined;
  #xml: XmlReader | undefined;
  #isParsed: boolean;
  /** The strings that are in no page yet, which follow the `#stored` that are. */
  #pending: string[] = [];
  #pendingBytes = 0;
  #stored = 0;
  #heldBytes = 0;

  /** Whoever makes one must `close` it. */
  constructor(context: Context, archive: Archive, path: string | undefined) {
    super();
    this.#context = context;
    this.#loaded = Array.from({ length: LOADED_PAGES }, () => ({ region: new Region(context.account) }));
    this.#part = path === undefined ? undefined : { path, chunks: archive.chunksOf(path) };
    this.#isParsed = path === undefined;
  }

  /** Makes the strings up to this one available. */
  async loadThrough(index: number): Promise<void> {
    while (index >= this.#stored + this.#pending.length) {
      if (this.#isParsed) throw damaged(`a cell refers to the shared string ${index}, which is not there`);
      this.#xml ??= await this.#startParsing();
      const { value } = await this.#part!.chunks.next();
      if (value) this.#xml.write(value);
      else this.#xml.end();
      this.#isParsed = !value;
      await this.#context.pause();
    }
  }

  /** Reads on to the part's checksum, which vouches for the strings that were used. */
  async verify(): Promise<void> {
    if (this.#xml) for await (const _ of this.#part!.chunks) await this.#context.pause();
  }

  at(index: number): string {
    if (index >= this.#stored) return this.#pending[index - this.#stored]!;
    const slot = index % RECENT.slots;
    if (this.#recentIndexes[slot] === index) return this.#recent[slot]!;
    const { heap } = this.#context.account;
    const place = this.#pageOf(index);
    const block = this.#addressOf(place);
    const offset = block + LINK_SIZE + 4 * (index - this.#pages[place]!.first);
    const text = heap.bytes(block + heap.u32(offset), heap.u32(offset + 4) - heap.u32(offset)).toString();
    if (text.length <= RECENT.longest) [this.#recentIndexes[slot], this.#recent[slot]] = [index, text];
    return text;
  }

  async close(): Promise<void> {
    this.free();
    await this.#part?.chunks.return();
  }

  free(): void {
    const { account, spill } = this.#context;
    for (const { region } of this.#loaded) region.free();
    for (const { place } of this.#pages.splice(0)) {
      if (typeof place === 'number') account.allocator.release(place);
      else spill.discard(place);
    }
  }

  #startParsing(): Promise<XmlReader> {
    const string = new RichText();
    return XmlReader.create(this.#part!.path, {
      open: (name) => string.open(name),
      text: (text) => string.text(text),
      close: (name) => (name === 'si' ? this.#add(string.take()) : string.close(name)),
    });
  }

  #add(text: string): void {
    if (this.#pending.length > 0 && this.#pendingBytes + text.length > PAGE_BYTES) this.#storePending();
    this.#pending.push(text);
    this.#pendingBytes += 4 + text.length;
  }

  #storePending(): void {
    const { account, spill, counters } = this.#context;
    const strings = this.#pending;
    const text = strings.join('');
    const textBytes = Buffer.byteLength(text);
    const start = LINK_SIZE + 4 * (strings.length + 1);
    const size = start + textBytes;
    const kept = this.#heldBytes + size <= SHARE * account.fairShare ? account.tryAllocate(size) : 0;
    using passing = new Region(account);
    const block = kept || passing.renew(size);
    const offsets = account.heap.view(Uint32Array, block + LINK_SIZE, strings.length + 1);
    offsets[0] = start;
    strings.forEach((string, at) => {
      offsets[at + 1] = offsets[at]! + (textBytes === text.length ? string.length : Buffer.byteLength(string));
    });
    account.heap.bytes(block + start, textBytes).write(text);
    const place = kept || spill.write(account, block, size, undefined);
    if (typeof place === 'number') this.#heldBytes += size;
    else counters.add('spilledBytes', place.storedSize);
    this.#pages.push({ first: this.#stored, place });
    this.#stored += strings.length;
    [this.#pending, this.#pendingBytes] = [[], 0];
  }

  #pageOf(index: number): number {
    let [low, high] = [0, this.#pages.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.#pages[middle]!.first <= index) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #addressOf(number: number): Address {
    const page = this.#pages[number]!;
    if (typeof page.place === 'number') return page.place;
    const slot = this.#loaded[number % LOADED_PAGES]!;
    const { account, spill } = this.#context;
    if (slot.page !== page) spill.read(account, page.place, page.place.size, slot.region);
    slot.page = page;
    return slot.region.address;
  }
}
