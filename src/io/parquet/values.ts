import { bytesOf, type Column, makeColumn, type Selection, widthOf, withValidity } from '../../compute/column.js';
import { checkColumnBytes, codesOf, take } from '../../compute/take.js';
import { isText } from '../../compute/utf8.js';
import { Lane } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { Span } from './codecs.js';
import { corrupt, unsupported } from './faults.js';
import { Encoding, Physical } from './format.js';
import { HybridReader, splitPrefixed } from './hybrid.js';
import type { LeafType } from './leaf-type.js';
import type { PageHeader } from './pages.js';
import { decodedLane, PlainReader } from './plain.js';

/**
 * Decodes the values of one chunk. A batch is gathered from one or more pages with `append`, in a form that is cheap to
 * move (dictionary codes for as long as the pages have them, and spans for byte strings), and `finish` makes real values
 * of only the rows that are wanted.
 */
export class ValueReader {
  readonly #account: Account;
  readonly #leaf: LeafType;
  readonly #lane: Lane;
  /** The lane of values while they are gathered: a span moves like an I64. */
  readonly #rawLane: Lane;
  readonly #dictionaryMemory: Arena;
  readonly #runs: HybridReader;
  #dictionary: Column | undefined;
  #encoding = Encoding.PLAIN;
  #page: Span = { address: 0, length: 0 };
  #plain: PlainReader | undefined;

  #capacity = 0;
  #count = 0;
  #codes: Address = 0;
  #values: Address = 0;

  constructor(account: Account, leaf: LeafType) {
    this.#account = account;
    this.#leaf = leaf;
    this.#lane = decodedLane(leaf);
    this.#rawLane = this.#lane === Lane.Bytes ? Lane.I64 : this.#lane;
    this.#dictionaryMemory = new Arena(account);
    this.#runs = new HybridReader(account, leaf.physical === Physical.BOOLEAN ? 'booleans' : 'dictionary codes');
  }

  get dictionary(): Column | undefined {
    return this.#dictionary;
  }

  readDictionary({ valueCount, encoding }: PageHeader, page: Span): void {
    if (this.#dictionary) throw corrupt('the chunk has two dictionaries');
    if (encoding !== Encoding.PLAIN && encoding !== Encoding.RLE_DICTIONARY) throw unsupportedEncoding(encoding);
    const plain = new PlainReader(this.#leaf, page);
    if (!plain.couldHold(valueCount)) throw corrupt('the dictionary is too short for its values');
    const arena = this.#dictionaryMemory;
    const values = arena.allocate(bytesOf(this.#rawLane, valueCount));
    plain.read(arena, values, 0, valueCount);
    this.#dictionary = this.#materialize(arena, makeColumn(this.#rawLane, valueCount, 0, values));
  }

  startPage(encoding: Encoding, page: Span): void {
    this.#encoding = encoding;
    this.#page = page;
    this.#plain = undefined;
    if (encoding === Encoding.PLAIN) this.#plain = new PlainReader(this.#leaf, page);
    else if (encoding === Encoding.RLE_DICTIONARY) {
      const width = page.length > 0 ? this.#account.heap.bytes(page.address, 1)[0]! : 0;
      this.#runs.start({ address: page.address + 1, length: Math.max(0, page.length - 1) }, width);
    } else if (encoding === Encoding.RLE && this.#leaf.physical === Physical.BOOLEAN) {
      this.#runs.start(page.length > 0 ? splitPrefixed(this.#account, page)[0] : page, 1);
    } else throw unsupportedEncoding(encoding);
  }

  /** Starts a batch that will have at most `capacity` rows. */
  begin(capacity: number): void {
    this.#capacity = capacity;
    this.#count = this.#codes = this.#values = 0;
  }

  /** Adds the page's next `count` values to the batch. */
  append(arena: Arena, count: number): void {
    if (count === 0) return;
    const start = this.#count;
    this.#count += count;
    if (this.#encoding === Encoding.RLE_DICTIONARY) {
      this.#codes ||= arena.allocate(4 * this.#capacity);
      this.#runs.read(this.#codes + 4 * start, count, this.#dictionary?.length ?? 0);
      if (this.#values !== 0) this.#decodeCodes(arena, start, count);
      return;
    }
    if (this.#values === 0) {
      this.#values = arena.allocate(bytesOf(this.#rawLane, this.#capacity));
      if (start > 0) this.#decodeCodes(arena, 0, start);
    }
    if (this.#lane === Lane.Bytes) arena.hold(this.#page.address);
    if (this.#plain) this.#plain.read(arena, this.#values, start, count);
    else this.#runs.readBits(this.#values, start, count);
  }

  skip(arena: Arena, count: number): void {
    if (this.#plain) this.#plain.skip(arena, count);
    else this.#runs.read(arena.allocate(4 * count), count, Infinity);
  }

  /** The batch, with its values spread over the rows that `validity` marks. */
  finish(arena: Arena, length: number, validity: Address, selection?: Selection): Column {
    const coded = this.#values === 0 && this.#count > 0;
    const lane = coded ? Lane.I32 : this.#rawLane;
    const values = coded ? this.#codes : this.#values || arena.allocate(bytesOf(lane, length));
    if (validity !== 0) arena.kernels.spread(widthOf(lane), values, validity, length, this.#count);
    const all = makeColumn(lane, length, validity, values);
    const raw = selection ? take(arena, all, selection) : all;
    if (!coded) return this.#materialize(arena, raw);
    if (this.#lane === Lane.Bytes)
      return makeColumn(Lane.Bytes, raw.length, raw.validity, raw.values, 0, this.#dictionary);
    return withValidity(take(arena, this.#dictionary!, codesOf(raw)), raw.validity);
  }

  free(): void {
    this.#dictionaryMemory.clear();
    this.#runs.free();
  }

  /** A chunk may fall back from its dictionary in the middle of a batch. */
  #decodeCodes(arena: Arena, start: number, count: number): void {
    const { kernels } = arena;
    const dictionary = this.#dictionary!;
    const codes = this.#codes + 4 * start;
    const target = this.#values + start * widthOf(this.#rawLane);
    if (this.#lane === Lane.Bytes) kernels.codeSpans(target, dictionary.values, dictionary.offsets, codes, count);
    else if (this.#lane !== Lane.Bit) kernels.take(widthOf(this.#lane), target, dictionary.values, codes, count);
    else kernels.copyBits(target, start, take(arena, dictionary, { rows: codes, count }).values, 0, count);
  }

  #materialize(arena: Arena, raw: Column): Column {
    if (this.#lane !== Lane.Bytes) return raw;
    const { length } = raw;
    const offsets = arena.allocate(4 * (length + 1));
    const data = arena.allocate(checkColumnBytes(arena.kernels.spanOffsets(offsets, raw.values, length)));
    arena.kernels.copySpans(data, raw.values, length);
    const column = makeColumn(Lane.Bytes, length, raw.validity, data, offsets);
    if (this.#leaf.type.kind === 'string' && !isText(arena.heap, column)) {
      throw corrupt(
        'a text value is not valid UTF-8. To read its bytes, give the column the type "binary" in the schema option',
      );
    }
    return column;
  }
}

export function unsupportedEncoding(encoding: Encoding): Error {
  return unsupported(`the encoding ${Encoding[encoding] ?? encoding} cannot be read`);
}
