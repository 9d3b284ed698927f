// How a writer divides its memory: write batches of rows that wait to be encoded, the encoded row group, what running
// tasks need for one page each, and page indexes.
import { KIB, MIB } from '../../../memory/sizes.js';
import type { ParquetFormat } from './options.js';
import { PAGE_ROWS } from './page-encoder.js';

const SHARES = {
  writeBatch: 1 / 8,
  writeBatches: 1 / 4,
  rowGroup: 3 / 8,
  /** These are part of the row group. */
  dictionaries: 1 / 4,
  page: 1 / 32,
  tasks: 1 / 4,
  indexes: 1 / 16,
};
/** A larger write batch would leave the cache before its tasks ran. Only a wide table needs one, to fill its pages. */
const WRITE_BATCH = { rows: 4 * PAGE_ROWS, bytes: 4 * MIB, leafBytes: 32 * KIB };
/** A row group ends between write batches, so it needs several to come near its size. */
const LEAST_WRITE_BATCHES = 4;
const MOST_PAGE_BYTES = MIB;
/** A task holds a page's values as they came, plain, compressed, and as codes. */
const PAGES_PER_TASK = 4;
/** The smallest block of the heap. */
const LEAST_DICTIONARY = KIB;
/** Enough to be worth a request for each chunk, and few enough to give every thread of a reader some row groups. */
const DEFAULT_ROW_GROUP = { rows: 2 ** 20, leafBytes: 512 * KIB, least: 8 * MIB, most: 128 * MIB };
/** With this much for each thread, pages and write batches have their full size. */
const THREAD_BYTES = 16 * MIB;

export interface WriterSizes {
  readonly writeBatch: { readonly rows: number; readonly bytes: number };
  /** How many write batches may be with the tasks while the next is gathered. */
  readonly writeBatchesAhead: number;
  /** `stored` is bytes in the file, and `held` in memory. */
  readonly rowGroup: { readonly rows: number; readonly stored: number; readonly held: number };
  readonly pageBytes: number;
  /** The memory of each leaf's dictionary, or 0 if there is too little for any. */
  readonly dictionaryBytes: number;
  readonly indexBytes: number;
}

function rowGroupLimits({ rowGroup: { rows, bytes } }: ParquetFormat, leafCount: number) {
  if (rows || bytes) return { rows: rows ?? Infinity, stored: bytes ?? Infinity };
  const { leafBytes, least, most } = DEFAULT_ROW_GROUP;
  return { rows: DEFAULT_ROW_GROUP.rows, stored: Math.min(Math.max(leafCount * leafBytes, least), most) };
}

const pageBytesIn = (memory: number): number => Math.min(Math.floor(SHARES.page * memory), MOST_PAGE_BYTES);
const fullWriteBatch = (leafCount: number): number => Math.max(WRITE_BATCH.bytes, leafCount * WRITE_BATCH.leafBytes);

/** The memory that a writer would like to start with. It works in far less, with smaller row groups and pages. */
export function memoryWanted(leafCount: number, threads: number): number {
  return Math.max(fullWriteBatch(leafCount) / SHARES.writeBatch, threads * THREAD_BYTES);
}

/** How many tasks may run at once. */
export function threadsAffordable(memory: number): number {
  return Math.floor((SHARES.tasks * memory) / (PAGES_PER_TASK * pageBytesIn(memory)));
}

export function writerSizes(format: ParquetFormat, leafCount: number, memory: number): WriterSizes {
  const { rows, stored } = rowGroupLimits(format, leafCount);
  const rowGroup = {
    rows,
    stored: Math.min(stored, format.rowGroup.mostBytes ?? Infinity),
    held: SHARES.rowGroup * memory,
  };
  const writeBatchBytes = Math.min(
    SHARES.writeBatch * memory,
    fullWriteBatch(leafCount),
    rowGroup.stored / LEAST_WRITE_BATCHES,
  );
  const dictionaryBytes = (SHARES.dictionaries * memory) / leafCount;
  return {
    writeBatch: { rows: WRITE_BATCH.rows, bytes: writeBatchBytes },
    writeBatchesAhead: Math.min(
      Math.floor((SHARES.writeBatches * memory) / writeBatchBytes) - 1,
      threadsAffordable(memory),
    ),
    rowGroup,
    pageBytes: pageBytesIn(memory),
    dictionaryBytes: dictionaryBytes < LEAST_DICTIONARY ? 0 : dictionaryBytes,
    indexBytes: SHARES.indexes * memory,
  };
}
