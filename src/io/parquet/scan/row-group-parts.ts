// Cuts a row group into splits by ranges of rows, for a scan that has fewer row groups than threads. The reader of a part
// passes over the pages before its first row by their headers, but must decompress the page that has that row from its
// start. Some writers make pages of a hundred megabytes, so where pages are large, the cuts are made between them.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { KIB } from '../../../memory/sizes.js';
import type { Fetcher } from '../../fetch/fetcher.js';
import type { FileBytes } from '../../fetch/range-cursor.js';
import { findBytes } from '../../fetch/segments.js';
import { PageReader } from '../decode/pages.js';
import type { RowGroupSplit } from '../decode/split.js';
import { PageType } from '../format.js';
import type { ColumnChunk } from '../metadata/metadata.js';
import type { Candidate } from '../skipping/row-groups.js';
import type { ScheduledRowGroup } from './prefetched-ranges.js';

/** A page with no more than this part of a split's rows costs little to decompress twice. */
const SMALL_PAGE = 1 / 4;
/** Numbers and dictionary codes take no more bytes than this for a row, and are quick to pass over even within a page. */
const NARROW_ROW = 9;
/** Only headers are read, and the pages between them are large. */
const HEADER_WINDOW = KIB;

/**
 * Up to `count` splits that follow one another in the scan's order. `weight` is the part of the scan that the whole row
 * group is.
 */
export async function cutRowGroup(
  fetcher: Fetcher,
  candidate: Candidate,
  whole: ScheduledRowGroup,
  count: number,
  weight: number,
): Promise<ScheduledRowGroup[]> {
  const { split } = whole;
  const cuts = canCut(split) ? await findCuts(fetcher, candidate, whole, count) : [];
  if (cuts.length === 0) return [whole];
  return [0, ...cuts]
    .map((first, part) => {
      const last = cuts[part] ?? split.rows;
      const clipped = split.ranges.map(({ start, end }) => ({
        start: Math.max(start, first),
        end: Math.min(end, last),
      }));
      return { ranges: clipped.filter(({ start, end }) => start < end), after: 1 - last / split.rows };
    })
    .filter(({ ranges }) => ranges.length > 0)
    .map(({ ranges, after }, part, parts) => ({
      ...whole,
      split: { ...split, index: split.index + part, ranges, isPart: true },
      cost: whole.cost / parts.length,
      progress: whole.progress - weight * after,
    }));
}

/** Whether the parts of a row group could skip pages, and would fetch no byte twice. */
function canCut({ rules, local, chunks, loaded }: RowGroupSplit): boolean {
  if (rules.chainedPages) return false;
  return local !== undefined || Object.values(chunks).every(({ start, end }) => findBytes(loaded, start, end) !== 0);
}

/** The rows at which the parts after the first start, going by the pages of the largest chunk. */
async function findCuts(
  fetcher: Fetcher,
  { columns, chunks, ranges }: Candidate,
  { split, arrived }: ScheduledRowGroup,
  count: number,
): Promise<number[]> {
  const [, leaf] = columns.leaves.reduce((one, other) =>
    chunks[other[1].index]!.decodedSize > chunks[one[1].index]!.decodedSize ? other : one,
  );
  const chunk = chunks[leaf.index]!;
  // The header of a page of lists does not tell how many rows it has.
  if (leaf.maxRepetition > 0 && !chunk.pages) return [];
  const first = ranges[0]!.start;
  const rows = (ranges.at(-1)!.end - first) / count;
  const even = Array.from({ length: count - 1 }, (_, part) => first + Math.floor((part + 1) * rows));
  if (chunk.decodedSize <= NARROW_ROW * split.rows) return even;
  if (chunk.pages) return atPages(even, chunk.pages.firstRows, split.rows);
  try {
    await arrived;
    const bytes: FileBytes = {
      loaded: split.loaded,
      windowSize: HEADER_WINDOW,
      slow: false,
      read: (start, length, address) => fetcher.fill(columns.open.file, { start, end: start + length, address }),
    };
    using pages = new PageReader(fetcher.account, bytes, chunk, split.rules);
    const firstRows = await startsOfLargePages(pages, chunk, SMALL_PAGE * rows);
    return firstRows ? atPages(even, firstRows, split.rows) : even;
  } catch (error) {
    if (error instanceof SpillwayError) return []; // The reader reports it in its turn, if it gets that far.
    throw error;
  }
}

/** The first row of each page, unless one before the last has no more than `few` rows. */
async function startsOfLargePages(pages: PageReader, chunk: ColumnChunk, few: number): Promise<number[] | undefined> {
  const firstRows: number[] = [];
  for (let row = 0; row < chunk.valueCount; ) {
    const { type, valueCount } = await pages.next();
    if (type === PageType.DICTIONARY_PAGE) continue;
    firstRows.push(row);
    row += valueCount;
    if (valueCount <= few && row < chunk.valueCount) return undefined;
  }
  return firstRows;
}

/** Moves each cut to the nearest start of a page, or drops it if an end of the row group is nearer. */
function atPages(cuts: readonly number[], firstRows: readonly number[], rows: number): number[] {
  const nearest = (cut: number): number =>
    firstRows.reduce((best, row) => (Math.abs(row - cut) <= Math.abs(best - cut) ? row : best), rows);
  return [...new Set(cuts.map(nearest))].filter((row) => row > 0 && row < rows);
}
