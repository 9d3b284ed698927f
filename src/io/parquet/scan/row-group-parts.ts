// Cuts a row group into splits by ranges of rows, for a scan that has fewer row groups than threads. A reader gets to
// its first row by the offset index, or else by the headers of the pages before it, which it does not decompress.
import { findBytes } from '../../fetch/segments.js';
import type { RowGroupSplit, RowRange } from '../decode/split.js';
import type { ScheduledRowGroup } from './prefetched-ranges.js';

/** Whether the parts of a row group could skip pages, and would fetch no byte twice. */
export function canCut({ rules, local, chunks, loaded }: RowGroupSplit): boolean {
  if (rules.chainedPages) return false;
  return local !== undefined || Object.values(chunks).every(({ start, end }) => findBytes(loaded, start, end) !== 0);
}

/** One of `count` splits, which have equal numbers of the wanted rows and follow one another in the scan's order. */
export function partOf(whole: ScheduledRowGroup, part: number, count: number): ScheduledRowGroup {
  const { split } = whole;
  const rows = split.ranges.reduce((sum, { start, end }) => sum + end - start, 0);
  const ranges = sliceRanges(split.ranges, Math.floor((rows * part) / count), Math.floor((rows * (part + 1)) / count));
  return { ...whole, split: { ...split, index: split.index + part, ranges, isPart: true }, cost: whole.cost / count };
}

/** Of the rows in some ranges, those from place `from` up to `to`. */
function sliceRanges(ranges: readonly RowRange[], from: number, to: number): RowRange[] {
  const kept: RowRange[] = [];
  let before = 0;
  for (const range of ranges) {
    const start = range.start + Math.max(0, from - before);
    const end = Math.min(range.end, range.start + to - before);
    if (start < end) kept.push({ start, end });
    before += range.end - range.start;
  }
  return kept;
}
