import {
  bytesOf,
  type Column,
  makeColumn,
  type Selection,
  visitBlocks,
  widthOf,
  withValidity,
} from '../../compute/column.js';
import { checkColumnBytes, codesOf, take } from '../../compute/take.js';
import { isText } from '../../compute/utf8.js';
import { Lane } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { byteStreamSplitDecoder } from './encodings/byte-stream-split.js';
import type { Decoder } from './encodings/decoder.js';
import { DeltaDecoders } from './encodings/delta.js';
import { HybridDecoder } from './encodings/hybrid.js';
import { plainDecoder } from './encodings/plain.js';
import { corrupt, unsupported } from './faults.js';
import { Encoding, Physical } from './format.js';
import type { LeafType } from './leaf-type.js';
import type { PageStream } from './page-stream.js';
import type { PageHeader } from './pages.js';
import { decodedLane, storedWidth } from './stored-values.js';

/** Skipped values are decoded this many at a time, so that a long skip needs little memory. */
export const SKIP_STEP = 8192;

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
  readonly #runs: HybridDecoder;
  readonly #deltas: DeltaDecoders;
  #dictionary: Column | undefined;
  #encoding = Encoding.PLAIN;
  #page!: PageStream;
  /** Made when the first value is wanted: a page of nulls may have no bytes for values at all. */
  #decoder: Decoder | undefined;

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
    this.#runs = new HybridDecoder(account, leaf.physical === Physical.BOOLEAN ? 'booleans' : 'dictionary codes');
    this.#deltas = new DeltaDecoders(account, leaf);
  }

  get dictionary(): Column | undefined {
    return this.#dictionary;
  }

  async readDictionary({ valueCount, encoding }: PageHeader, page: PageStream): Promise<void> {
    if (this.#dictionary) throw corrupt('the chunk has two dictionaries');
    if (encoding !== Encoding.PLAIN && encoding !== Encoding.RLE_DICTIONARY) throw unsupportedEncoding(encoding);
    const leastWidth = this.#leaf.physical === Physical.BOOLEAN ? 1 / 8 : storedWidth(this.#leaf) || 4;
    if (valueCount * leastWidth > page.remaining) throw corrupt('the dictionary is too short for its values');
    const scratch = new Arena(this.#account);
    try {
      const values = scratch.allocate(bytesOf(this.#rawLane, valueCount));
      this.startPage(Encoding.PLAIN, page);
      await this.#decode(scratch, values, 0, valueCount);
      this.#dictionary = this.#materialize(scratch, makeColumn(this.#rawLane, valueCount, 0, values));
      visitBlocks(this.#dictionary, (address) => this.#dictionaryMemory.hold(address));
    } finally {
      scratch.clear();
    }
  }

  startPage(encoding: Encoding, page: PageStream): void {
    this.#encoding = encoding;
    this.#page = page;
    this.#decoder = undefined;
  }

  /** Starts a batch of about `capacity` rows. */
  begin(capacity: number): void {
    this.#capacity = capacity;
    this.#count = this.#codes = this.#values = 0;
  }

  /** Adds the page's next `count` values to the batch. */
  async append(arena: Arena, count: number): Promise<void> {
    if (count === 0) return;
    const start = this.#count;
    this.#makeRoom(arena, start + count);
    this.#count += count;
    if (this.#encoding === Encoding.RLE_DICTIONARY) {
      this.#codes ||= arena.allocate(4 * this.#capacity);
      await this.#decode(arena, this.#codes, start, count);
      if (this.#values !== 0) this.#decodeCodes(arena, start, count);
      return;
    }
    if (this.#values === 0) {
      this.#values = arena.allocate(bytesOf(this.#rawLane, this.#capacity));
      if (start > 0) this.#decodeCodes(arena, 0, start);
    }
    await this.#decode(arena, this.#values, start, count);
  }

  /** Passes over up to `SKIP_STEP` of the page's values. */
  async skip(scratch: Arena, count: number): Promise<void> {
    if (count === 0) return;
    this.#decoder ??= await this.#openDecoder();
    const left = count - (this.#decoder.skip?.(count) ?? 0);
    if (left > 0) await this.#decode(scratch, scratch.allocate(bytesOf(Lane.I128, left)), 0, left);
  }

  /** The batch, with its values spread over the rows that `validity` marks. */
  finish(arena: Arena, length: number, validity: Address, selection?: Selection): Column {
    this.#makeRoom(arena, length);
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
    this.#deltas.free();
  }

  async #decode(arena: Arena, target: Address, start: number, count: number): Promise<void> {
    const page = this.#page;
    this.#decoder ??= await this.#openDecoder();
    const makesSpans = this.#lane === Lane.Bytes && this.#encoding !== Encoding.RLE_DICTIONARY;
    for (let done = 0; ; await page.more('values')) {
      if (makesSpans && page.length > 0) arena.hold(page.address);
      done += this.#decoder.read(arena, target, start + done, count - done);
      if (done === count) return;
    }
  }

  async #openDecoder(): Promise<Decoder> {
    const [page, leaf, encoding] = [this.#page, this.#leaf, this.#encoding];
    const { physical } = leaf;
    const strings = physical >= Physical.BYTE_ARRAY;
    if (encoding === Encoding.PLAIN) return plainDecoder(page, leaf);
    if (encoding === Encoding.RLE_DICTIONARY || (encoding === Encoding.RLE && physical === Physical.BOOLEAN)) {
      // Codes follow their width, and booleans their size.
      const prefix = encoding === Encoding.RLE ? 4 : 1;
      await page.need(prefix, 'values');
      const width = this.#account.heap.bytes(page.address, 1)[0]!;
      page.consume(prefix);
      return encoding === Encoding.RLE
        ? this.#runs.start(page, 1, 'bits')
        : this.#runs.start(page, width, this.#dictionary?.length ?? 0);
    }
    if (encoding === Encoding.BYTE_STREAM_SPLIT && storedWidth(leaf) > 0) return byteStreamSplitDecoder(page, leaf);
    if (encoding === Encoding.DELTA_LENGTH_BYTE_ARRAY && strings) return this.#deltas.strings(page, false);
    if (encoding === Encoding.DELTA_BYTE_ARRAY && strings) return this.#deltas.strings(page, true);
    const integers = physical === Physical.INT32 || physical === Physical.INT64;
    if (encoding === Encoding.DELTA_BINARY_PACKED && integers) return this.#deltas.integers(page);
    if (encoding < Encoding.ALP && Encoding[encoding])
      throw corrupt(`${Physical[physical]} cannot be encoded as ${Encoding[encoding]}`);
    throw unsupportedEncoding(encoding);
  }

  /** Lists make the number of values in a batch unknown until it has been read. */
  #makeRoom(arena: Arena, count: number): void {
    if (count <= this.#capacity) return;
    this.#capacity = Math.max(count, 2 * this.#capacity);
    const move = (address: Address, lane: Lane): Address => {
      const moved = address && arena.allocate(bytesOf(lane, this.#capacity));
      if (moved !== 0) arena.kernels.copy(moved, address, bytesOf(lane, this.#count));
      return moved;
    };
    this.#codes = move(this.#codes, Lane.I32);
    this.#values = move(this.#values, this.#rawLane);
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
