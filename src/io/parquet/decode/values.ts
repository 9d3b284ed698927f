import {
  bytesOf,
  type Column,
  holdColumn,
  makeColumn,
  type Selection,
  widthOf,
  withValidity,
} from '../../../compute/column/column.js';
import { codesOf, take } from '../../../compute/column/take.js';
import { isText } from '../../../compute/column/utf8.js';
import { copySpans } from '../../../compute/variant/spans.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import { Composite } from '../../../memory/freeable.js';
import type { Address } from '../../../memory/heap.js';
import { andThen, type MaybePromise } from '../../../streams/maybe-promise.js';
import { corrupt, unsupported } from '../faults.js';
import { Encoding, Physical } from '../format.js';
import type { LeafType } from '../metadata/leaf-type.js';
import { decodedStorage, SPAN, storedWidth } from '../metadata/stored-values.js';
import type { PageStream } from '../page-stream.js';
import { byteStreamSplitDecoder } from './encodings/byte-stream-split.js';
import { type Decoder, STEP } from './encodings/decoder.js';
import { DeltaDecoders } from './encodings/delta.js';
import { HybridDecoder } from './encodings/hybrid.js';
import { plainDecoder } from './encodings/plain.js';
import type { PageHeader } from './pages.js';

/** Up to this many values for each stored byte, a dictionary's count is believed before they have been seen. */
const PLAUSIBLE_DENSITY = 4;
/** Byte strings are read so many at a time, since their number does not tell how much memory they take. */
const LONGEST_READ = 4 * STEP;

/**
 * Decodes the values of one chunk. A batch is gathered from one or more pages with `append`, in a form that is cheap to
 * move (dictionary codes for as long as the pages have them, and spans for byte strings), and `finish` makes real
 * values of only those of the `gathered` rows that are wanted.
 */
export class ValueReader extends Composite {
  readonly #account: Account;
  readonly #leaf: LeafType;
  readonly #storage: StorageType;
  /** The storage type of values while they are gathered: a span moves like an I64. */
  readonly #rawStorage: StorageType;
  #runs: HybridDecoder | undefined;
  #deltas: DeltaDecoders | undefined;
  #dictionary: Column | undefined;
  #encoding = Encoding.PLAIN;
  #page!: PageStream;
  /** Made when the first value is wanted: a page of nulls may have no bytes for values at all. */
  #decoder: Decoder | undefined;

  #capacity = 0;
  #count = 0;
  #stringBytes = 0;
  #codes: Address = 0;
  #values: Address = 0;
  /** Whether `#values` lie in their page, where they may be unaligned and must not be changed. */
  #isView = false;

  constructor(account: Account, leaf: LeafType) {
    super();
    this.#account = account;
    this.#leaf = leaf;
    this.#storage = decodedStorage(leaf);
    this.#rawStorage = this.#storage === StorageType.Bytes ? StorageType.I64 : this.#storage;
  }

  get dictionary(): Column | undefined {
    return this.#dictionary;
  }

  /** The bytes of the batch's strings, but for those that are still codes. */
  get stringBytes(): number {
    return this.#stringBytes;
  }

  /** Whether going on with this page would turn the batch's codes into strings, which could be of any size. */
  get wouldExpand(): boolean {
    const coded = this.#encoding === Encoding.RLE_DICTIONARY;
    return this.#storage === StorageType.Bytes && this.#count > 0 && coded === (this.#values !== 0);
  }

  readDictionary({ valueCount, encoding, storedSize }: PageHeader, page: PageStream): MaybePromise<void> {
    if (this.#dictionary) throw corrupt('the chunk has two dictionaries');
    if (encoding !== Encoding.PLAIN && encoding !== Encoding.RLE_DICTIONARY) throw unsupportedEncoding(encoding);
    const leastWidth = this.#leaf.physical === Physical.BOOLEAN ? 1 / 8 : storedWidth(this.#leaf) || 4;
    if (valueCount * leastWidth > page.remaining) throw corrupt('the dictionary is too short for its values');
    const scratch = this.own(new Arena(this.#account));
    const entries = new ValueReader(this.#account, this.#leaf);
    entries.startPage(Encoding.PLAIN, page);
    entries.begin(Math.min(valueCount, PLAUSIBLE_DENSITY * storedSize));
    return andThen(entries.append(scratch, valueCount), () => {
      const dictionary = entries.finish(scratch, entries.gathered(scratch, valueCount, 0));
      this.#dictionary = holdColumn(this.own(new Arena(this.#account)), dictionary);
      scratch.free();
    });
  }

  startPage(encoding: Encoding, page: PageStream): void {
    this.#encoding = encoding;
    this.#page = page;
    this.#decoder = undefined;
  }

  /** Starts a batch of about `capacity` rows. */
  begin(capacity: number): void {
    this.#capacity = capacity;
    this.#count = this.#stringBytes = this.#codes = this.#values = 0;
    this.#isView = false;
  }

  /** Adds the page's next `count` values to the batch, or fewer if `stringBytes` reaches `enough`. Returns how many. */
  append(arena: Arena, count: number, enough = Infinity, appended = 0): MaybePromise<number> {
    let done = appended;
    while (done < count && (done === 0 || this.#stringBytes < enough)) {
      const read = this.#decoder ? this.#appendSome(arena, count - done, enough) : 0;
      const wait = read === 0 ? this.#prepare() : undefined;
      if (wait) return wait.then(() => this.append(arena, count, enough, done));
      done += read;
    }
    return done;
  }

  /** Passes over the page's next `count` values. It resets `scratch` as it goes. */
  skip(scratch: Arena, count: number): MaybePromise<void> {
    for (let left = count; left > 0; scratch.reset()) {
      const done = this.#decoder ? this.#skipSome(this.#decoder, scratch, left) : 0;
      const wait = done === 0 ? this.#prepare() : undefined;
      if (wait) return wait.then(() => this.skip(scratch, left));
      left -= done;
    }
  }

  /** Ends the batch, spreading its values over the rows that `validity` marks. Slice the result, or `finish` it. */
  gathered(arena: Arena, length: number, validity: Address): Column {
    this.#makeRoom(arena, length);
    const coded = this.#values === 0 && this.#count > 0;
    const storage = coded ? StorageType.I32 : this.#rawStorage;
    const values = coded ? this.#codes : this.#values || arena.allocate(bytesOf(storage, length));
    if (validity !== 0) arena.kernels.spread(widthOf(storage), values, validity, length, this.#count);
    return makeColumn(storage, length, validity, values, 0, coded ? this.#dictionary : undefined);
  }

  /** Real values for rows that were `gathered`, or for a selection of them. */
  finish(arena: Arena, gathered: Column, selection?: Selection): Column {
    const raw = selection ? take(arena, gathered, selection) : this.#isView ? copied(arena, gathered) : gathered;
    const { length, validity, dictionary } = raw;
    if (!dictionary) return this.#materialize(arena, raw);
    if (this.#storage === StorageType.Bytes)
      return makeColumn(StorageType.Bytes, length, validity, raw.values, 0, dictionary);
    return withValidity(take(arena, dictionary, codesOf(raw)), validity);
  }

  /** Adds as many of `most` values as the decoder gives at once. */
  #appendSome(arena: Arena, most: number, enough: number): number {
    const start = this.#count;
    const coded = this.#encoding === Encoding.RLE_DICTIONARY;
    const longest = !coded && this.#leaf.physical >= Physical.BYTE_ARRAY ? LONGEST_READ : most;
    // Room is made a step at a time, since `most` may be no more than a claim.
    const count = Math.min(most, Math.max(this.#capacity - start, STEP), longest);
    if (start === 0 && count === this.#capacity && this.#view(arena, count)) return count;
    this.#makeRoom(arena, start + count);
    if (coded) this.#codes ||= arena.allocate(4 * this.#capacity);
    else if (this.#values === 0) {
      this.#values = arena.allocate(bytesOf(this.#rawStorage, this.#capacity));
      if (start > 0) this.#decodeCodes(arena, 0, start);
    }
    const window = this.#page.address;
    const done = this.#decoder!.read(
      arena,
      coded ? this.#codes : this.#values,
      start,
      count,
      Math.max(0, enough - this.#stringBytes),
    );
    this.#count += done;
    if (done === 0 || this.#values === 0) return done;
    if (coded) this.#decodeCodes(arena, start, done);
    if (this.#storage === StorageType.Bytes) {
      if (window !== 0) arena.hold(window);
      this.#stringBytes += arena.kernels.measureSpans(this.#values + start * SPAN, done);
    }
    return done;
  }

  /** Leaves the values of a whole batch in their page if it can, so that only the wanted ones are ever copied. */
  #view(arena: Arena, count: number): boolean {
    const address = this.#decoder!.view?.(arena, count);
    if (!address) return false;
    arena.hold(address);
    this.#values = address;
    this.#count = count;
    this.#isView = true;
    return true;
  }

  #skipSome(decoder: Decoder, scratch: Arena, most: number): number {
    if (decoder.skip) return decoder.skip(most);
    const count = Math.min(most, STEP);
    return decoder.read(scratch, scratch.allocate(bytesOf(this.#rawStorage, count) + 4 * count), 0, count);
  }

  /** For when no value can be read: opens the page's decoder, or else moves its window on. */
  #prepare(): MaybePromise<void> {
    if (this.#decoder) return this.#decoder.more?.() ?? this.#page.more('values');
    return andThen(this.#openDecoder(), (decoder) => {
      this.#decoder = decoder;
    });
  }

  #openDecoder(): MaybePromise<Decoder> {
    const page = this.#page;
    const leaf = this.#leaf;
    const encoding = this.#encoding;
    const { physical } = leaf;
    const strings = physical >= Physical.BYTE_ARRAY;
    if (encoding === Encoding.PLAIN) return plainDecoder(page, leaf);
    if (encoding === Encoding.RLE_DICTIONARY || (encoding === Encoding.RLE && physical === Physical.BOOLEAN)) {
      // Codes follow their width, and booleans their size.
      const prefix = encoding === Encoding.RLE ? 4 : 1;
      this.#runs ??= this.own(
        new HybridDecoder(this.#account, physical === Physical.BOOLEAN ? 'booleans' : 'dictionary codes'),
      );
      const runs = this.#runs;
      return andThen(page.need(prefix, 'values'), () => {
        const width = this.#account.heap.kernels.readUnaligned(page.address, 1);
        page.consume(prefix);
        return encoding === Encoding.RLE
          ? runs.start(page, 1, 'bits')
          : runs.start(page, width, this.#dictionary?.length ?? 0);
      });
    }
    if (encoding === Encoding.BYTE_STREAM_SPLIT && storedWidth(leaf) > 0) return byteStreamSplitDecoder(page, leaf);
    this.#deltas ??= this.own(new DeltaDecoders(this.#account, leaf));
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
    const move = (address: Address, storage: StorageType): Address => {
      const moved = address && arena.allocate(bytesOf(storage, this.#capacity));
      if (moved !== 0) arena.kernels.copy(moved, address, bytesOf(storage, this.#count));
      return moved;
    };
    this.#codes = move(this.#codes, StorageType.I32);
    this.#values = move(this.#values, this.#rawStorage);
    this.#isView = false;
  }

  /** A chunk may fall back from its dictionary in the middle of a batch. */
  #decodeCodes(arena: Arena, start: number, count: number): void {
    const { kernels } = arena;
    const dictionary = this.#dictionary!;
    const codes = this.#codes + 4 * start;
    const target = this.#values + start * widthOf(this.#rawStorage);
    if (this.#storage === StorageType.Bytes)
      kernels.codeSpans(target, dictionary.values, dictionary.offsets, codes, count);
    else if (this.#storage !== StorageType.Bit)
      kernels.take(widthOf(this.#storage), target, dictionary.values, codes, count);
    else kernels.copyBits(target, start, take(arena, dictionary, { rows: codes, count }).values, 0, count);
  }

  #materialize(arena: Arena, raw: Column): Column {
    if (this.#storage !== StorageType.Bytes) return raw;
    const column = copySpans(arena, raw.values, raw.length, raw.validity);
    if (this.#leaf.type.kind === 'string' && !isText(arena.heap, column)) {
      throw corrupt(
        'a text value is not valid UTF-8. To read its bytes, give the column the type "binary" in the schema option',
      );
    }
    return column;
  }
}

function copied(arena: Arena, { storage, length, validity, values }: Column): Column {
  const copy = arena.allocate(bytesOf(storage, length));
  arena.kernels.copy(copy, values, bytesOf(storage, length));
  return makeColumn(storage, length, validity, copy);
}

export function unsupportedEncoding(encoding: Encoding): Error {
  return unsupported(`the encoding ${Encoding[encoding] ?? encoding} cannot be read`);
}
