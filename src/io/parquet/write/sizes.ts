// How a writer divides its memory: stripes of rows that wait to be encoded, the encoded row group, what running tasks
// need for one page each, and page indexes.
import { KIB, MIB } from '../../../memory/sizes.js';
import type { ParquetFormat } from './options.js';
import { PAGE_ROWS } from './page-encoder.js';

const STRIPE = { share: 1 / 8, most: 4 * MIB, rows: 4 * PAGE_ROWS };
const STRIPES_SHARE = 1 / 4;
const ROW_GROUP_SHARE = 3 / 8;
const PAGE = { share: 1 / 32, most: MIB };
const TASKS_SHARE = 1 / 4;
/** A task holds a page's values as they came, plain, compressed, and as codes. */
const PAGES_PER_TASK = 4;
const INDEX_SHARE = 1 / 16;
/** All dictionaries together, whose hash tables may take several times their entries. */
const DICTIONARIES_SHARE = 1 / 4;
/** Below the least, a dictionary's block would take more memory than its codes could save. */
const DICTIONARY = { least: KIB, most: MIB };
/** Enough to be worth a request for each chunk, and few enough to give every thread of a reader some row groups. */
const DEFAULT_ROW_GROUP = { rows: 2 ** 20, leafBytes: 512 * KIB, least: 8 * MIB, most: 128 * MIB };
/** What a value is taken to need once it is encoded, where a row group is asked for by its rows. */
const VALUE_BYTES = 8;
/** With this much for each thread, pages and stripes have their full size. */
const THREAD_BYTES = 16 * MIB;

export interface WriterSizes {
  readonly stripe: { readonly rows: number; readonly bytes: number };
  /** How many stripes may be with the tasks while the next is gathered. */
  readonly stripesAhead: number;
  /** `stored` is bytes in the file, and `held` in memory. */
  readonly rowGroup: { readonly rows: number; readonly stored: number; readonly held: number };
  readonly pageBytes: number;
  readonly dictionaryBytes: number;
  readonly indexBytes: number;
  /** The size of the chunks that the file comes out in. */
  readonly outputBytes: number;
}

function rowGroupLimits({ rowGroup: { rows, bytes } }: ParquetFormat, leafCount: number) {
  if (rows || bytes) return { rows: rows ?? Infinity, stored: bytes ?? Infinity };
  const { leafBytes, least, most } = DEFAULT_ROW_GROUP;
  return { rows: DEFAULT_ROW_GROUP.rows, stored: Math.min(Math.max(leafCount * leafBytes, least), most) };
}

const pageBytesIn = (memory: number): number => Math.min(PAGE.share * memory, PAGE.most);

/** The most memory that a writer has a use for. It works in far less, with smaller row groups and pages. */
export function memoryWanted(format: ParquetFormat, leafCount: number, threads: number): number {
  const { rows, stored } = rowGroupLimits(format, leafCount);
  const rowGroup = stored < Infinity ? stored : rows * leafCount * VALUE_BYTES;
  // Blocks are rounded up, and dictionaries and hashes are held beside the pages.
  return Math.max((1.5 * rowGroup) / ROW_GROUP_SHARE, Math.max(2, threads) * THREAD_BYTES);
}

/** How many tasks may run at once. */
export function threadsAffordable(memory: number): number {
  return Math.floor((TASKS_SHARE * memory) / (PAGES_PER_TASK * pageBytesIn(memory)));
}

export function writerSizes(format: ParquetFormat, leafCount: number, memory: number): WriterSizes {
  const rowGroup = { ...rowGroupLimits(format, leafCount), held: ROW_GROUP_SHARE * memory };
  const stripeBytes = Math.min(STRIPE.share * memory, STRIPE.most, rowGroup.stored);
  const dictionaryBytes = Math.min((DICTIONARIES_SHARE * memory) / leafCount, DICTIONARY.most);
  return {
    stripe: { rows: STRIPE.rows, bytes: stripeBytes },
    stripesAhead: Math.min(Math.floor((STRIPES_SHARE * memory) / stripeBytes) - 1, threadsAffordable(memory)),
    rowGroup,
    pageBytes: pageBytesIn(memory),
    dictionaryBytes: dictionaryBytes < DICTIONARY.least ? 0 : dictionaryBytes,
    indexBytes: INDEX_SHARE * memory,
    outputBytes: Math.floor(pageBytesIn(memory)),
  };
}
