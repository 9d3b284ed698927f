import { splitRows } from '../../../compute/column/batch-limits.js';
import { type Column, int32Column, makeEncoded, type Selection } from '../../../compute/column/column.js';
import { slice, take } from '../../../compute/column/take.js';
import { splitVariant } from '../../../compute/variant/parts.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Address, Span } from '../../../memory/heap.js';
import { type Codec, Encoding } from '../format.js';
import { hashValues } from './bloom-filter.js';
import { type ChunkDictionary, entriesOf, intern } from './dictionary.js';
import { entriesAtMost, shred } from './levels.js';
import { type Arenas, codesSection, dataPage, type Page, plainSection, type Section } from './page.js';
import type { OutputLeaf } from './schema.js';
import { type Bounds, boundsOf, hasOrder } from './statistics.js';
import { toStored, usedCodes, usedEntries } from './values.js';

/** A reader can skip no less than a page, and smaller ones would compress worse and swell the page index. */
export const PAGE_ROWS = 20_000;
/** What an entry of a nested leaf counts for in a page's size, however few bits its value has, for its levels' sake. */
const ENTRY_BYTES = 8;
/** A dictionary is given up if, after this many values, so large a part of those that start a run were new to it. */
const TRIAL = { values: 4096, novelty: 0.9 };
/** Runs of this length on average are short as codes, even if no value ever comes back. */
const LONG_RUN = 16;
/** Codes are few if a page has this many values for each. */
const FEW_CODES = 4;

/** What all chunks of one leaf are encoded by. */
export interface ChunkFormat {
  readonly leaf: OutputLeaf;
  readonly codec: Codec;
  readonly pageBytes: number;
  readonly dictionaryBytes: number;
}

/** What the pages of a chunk so far leave for the next. */
export interface ChunkState {
  readonly dictionary: ChunkDictionary | undefined;
  /** Once it is set, the dictionary stays as it is and pages no longer depend on each other. */
  readonly plain: boolean;
  /** How many values have been given codes, and how many runs of equal ones those make. */
  readonly coded: number;
  readonly runs: number;
}

export interface DataPage extends Page {
  readonly encoding: Encoding;
  readonly rows: number;
  readonly entries: number;
  readonly nulls: number;
  readonly nans: number;
  readonly bounds: Bounds | undefined;
  /** For the bloom filter, if the values are not in the dictionary. */
  readonly hashes: Span | undefined;
}

interface EncodedValues extends Pick<DataPage, 'encoding' | 'nans' | 'bounds' | 'hashes'> {
  readonly section: Section | undefined;
}

const NO_VALUES: EncodedValues = {
  encoding: Encoding.PLAIN,
  section: undefined,
  nans: 0,
  bounds: undefined,
  hashes: undefined,
};

/** Turns some more rows of a chunk into pages. */
export class PageEncoder {
  state: ChunkState;
  readonly #arenas: Arenas;
  readonly #format: ChunkFormat;

  constructor(arenas: Arenas, format: ChunkFormat, state: ChunkState) {
    this.#arenas = arenas;
    this.#format = format;
    this.state = state;
  }

  /** Pages start at rows, so a single row may make one that is over the limits. */
  *encode(branch: Column): Generator<DataPage> {
    const { length } = branch;
    const limits = { rows: Math.ceil(length / Math.ceil(length / PAGE_ROWS)), bytes: this.#format.pageBytes };
    for (const { start, count } of splitRows(this.#arenas.scratch, { length, columns: [branch] }, limits)) {
      yield* this.#encodeRows(branch, start, count);
    }
  }

  *#encodeRows(branch: Column, start: number, rows: number): Generator<DataPage> {
    const { scratch } = this.#arenas;
    const { leaf, codec, pageBytes } = this.#format;
    const levelBytes = leaf.steps.length > 1 ? ENTRY_BYTES * entriesAtMost(scratch.heap, branch, start, rows) : 0;
    if (rows > 1 && levelBytes > pageBytes) {
      const half = rows >> 1;
      yield* this.#encodeRows(branch, start, half);
      yield* this.#encodeRows(branch, start + half, rows - half);
      return;
    }
    const shredded = shred(scratch, slice(scratch, branch, start, rows), leaf);
    const { entries, values } = shredded;
    const { section, encoding, nans, bounds, hashes } = values.length > 0 ? this.#encodeValues(values) : NO_VALUES;
    const { address, length, uncompressedLength } = dataPage(this.#arenas, codec, shredded, encoding, section);
    scratch.reset();
    const nulls = entries - values.length;
    yield { address, length, uncompressedLength, encoding, rows, entries, nulls, nans, bounds, hashes };
  }

  #encodeValues(source: Column): EncodedValues {
    const { scratch, output } = this.#arenas;
    const { leaf } = this.#format;
    const { type, physical } = leaf;
    const column = leaf.part === undefined ? source : splitVariant(scratch, source).children[leaf.part]!;
    const { entries, places } = usedEntries(scratch, column);
    const stored = toStored(scratch, entries, leaf);
    const nans = type.kind === 'float' ? scratch.kernels.countNans(column.values, column.length) : 0;
    const codes = this.state.plain ? 0 : this.#codesOf(stored, places);
    const bounds =
      hasOrder(type) && leaf.part === undefined ? this.#boundsOf(entries, stored, places ? 0 : codes) : undefined;
    if (codes !== 0) {
      const section = codesSection(scratch, codes, column.length, this.state.dictionary!.size);
      return { encoding: Encoding.RLE_DICTIONARY, section, nans, bounds, hashes: undefined };
    }
    if (!this.state.plain) this.state = { ...this.state, plain: true };
    const section = plainSection(scratch, places ? take(scratch, stored, places) : stored, physical);
    const hashes = leaf.bloomFilter ? hashValues(output, stored) : undefined;
    return { encoding: Encoding.PLAIN, section, nans, bounds, hashes };
  }

  /** Byte strings that have `codes` are compared once for each code, if those are few. */
  #boundsOf(values: Column, stored: Column, codes: Address): Bounds | undefined {
    const { scratch } = this.#arenas;
    const { type } = this.#format.leaf;
    const { dictionary } = this.state;
    if (codes === 0 || values.storage !== StorageType.Bytes || FEW_CODES * dictionary!.size > values.length)
      return boundsOf(scratch, values, stored, type);
    const entries = entriesOf(dictionary!);
    const used = take(scratch, entries, usedCodes(scratch, makeEncoded(values.length, 0, codes, entries)));
    return boundsOf(scratch, used, used, type);
  }

  /** The code of each row's value, or 0 if the chunk is better off without more of them. */
  #codesOf(stored: Column, places: Selection | undefined): Address {
    const { scratch, output } = this.#arenas;
    const before = this.state;
    const interned = intern(scratch, before.dictionary, stored, this.#format.dictionaryBytes);
    if (!interned) return 0;
    const { dictionary } = interned;
    const ofEntries = int32Column(interned.codes, stored.length);
    const { values: codes, length } = places ? take(scratch, ofEntries, places) : ofEntries;
    const [coded, runs] = [before.coded + length, before.runs + scratch.kernels.countRuns(codes, length)];
    // Neighbours that are equal do not speak for a dictionary, since the codec finds those too.
    if (coded >= TRIAL.values && dictionary.size > TRIAL.novelty * runs && coded < LONG_RUN * runs) return 0;
    if (dictionary.block !== before.dictionary?.block) output.hold(dictionary.block);
    this.state = { dictionary, plain: false, coded, runs };
    return codes;
  }
}
