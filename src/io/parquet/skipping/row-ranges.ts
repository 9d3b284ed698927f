import type { BoundExpression } from '../../../plan/bound/plan.js';
import { usesOf } from '../../../plan/statistics/column-paths.js';
import type { ByteRange } from '../../store/store.js';
import type { Origin } from '../decode/origins.js';
import type { RowRange } from '../decode/split.js';
import { boundsOfRowIndex } from '../metadata/statistics.js';
import { codedPages } from './dictionary.js';
import type { Candidate, Zones } from './row-groups.js';

/**
 * Drops the rows of a candidate that its zones rule out. Columns have pages of their own, so the rows are cut wherever
 * any of them has a boundary, and the conditions are put to each piece. That serves an `or` of two columns too.
 */
export function narrowRows(candidate: Candidate, conditions: readonly BoundExpression[]): void {
  const zones = new Map([...candidate.zones, ...rowIndexZones(candidate, conditions)]);
  if (zones.size === 0) return;
  const cuts = ascending([...zones.values()].flatMap(({ firstRows }) => firstRows));
  const places = new Map<Origin, number>();
  const kept: { start: number; end: number }[] = [];
  for (const [position, start] of cuts.entries()) {
    for (const [origin, { firstRows }] of zones) {
      const next = (places.get(origin) ?? -1) + 1;
      if (firstRows[next] === start) places.set(origin, next);
    }
    if (!candidate.mayMatch(conditions, (origin) => zones.get(origin)?.boundsOf[places.get(origin)!])) continue;
    const end = cuts[position + 1] ?? candidate.rows;
    const last = kept.at(-1);
    if (last?.end === start) last.end = end;
    else kept.push({ start, end });
  }
  candidate.ranges = intersect(candidate.ranges, kept);
}

/** The bytes that hold the wanted rows of each chunk, by the leaf's index: pages, and the dictionary if they use it. */
export function wantedBytes({ columns, group, chunks, ranges }: Candidate): Map<number, ByteRange[]> {
  const entries = columns.leaves.map(([, leaf]): [number, ByteRange[]] => {
    const chunk = chunks[leaf.index]!;
    if (!chunk.pages) return [leaf.index, [chunk]];
    const { starts, firstRows } = chunk.pages;
    const wanted: ByteRange[] = [];
    let [range, firstPage] = [0, Infinity];
    for (const [page, start] of starts.entries()) {
      while (range < ranges.length && ranges[range]!.end <= firstRows[page]!) range++;
      if (range === ranges.length || ranges[range]!.start >= (firstRows[page + 1] ?? Infinity)) continue;
      firstPage = Math.min(firstPage, page);
      wanted.push({ start, end: starts[page + 1] ?? chunk.end });
    }
    const usesDictionary = chunk.start < starts[0]! && firstPage < (codedPages(group, leaf) ?? Infinity);
    return [leaf.index, usesDictionary ? [{ start: chunk.start, end: starts[0]! }, ...wanted] : wanted];
  });
  return new Map(entries);
}

/** A row's index is known exactly, so its zones begin and end at the numbers that it is compared with. */
function rowIndexZones({ columns, firstRow, rows }: Candidate, conditions: readonly BoundExpression[]) {
  const uses = conditions.flatMap(usesOf).filter(({ path }) => columns.originOf(path)?.kind === 'row index');
  if (uses.length === 0) return [];
  const cuts = uses.flatMap(({ values }) => values.flatMap((value) => [0, 1].map((past) => Number(value) + past)));
  const firstRows = ascending([0, ...cuts.map((cut) => cut - firstRow).filter((row) => row > 0 && row < rows)]);
  const boundsOf = firstRows.map((row, at) => boundsOfRowIndex(firstRow + row, firstRow + (firstRows[at + 1] ?? rows)));
  return uses.map(({ path }): [Origin, Zones] => [columns.originOf(path)!, { firstRows, boundsOf }]);
}

function ascending(rows: readonly number[]): number[] {
  return [...new Set(rows)].sort((left, right) => left - right);
}

function intersect(left: readonly RowRange[], right: readonly RowRange[]): RowRange[] {
  const shared: RowRange[] = [];
  for (let [first, second] = [0, 0]; first < left.length && second < right.length; ) {
    const [one, other] = [left[first]!, right[second]!];
    const [start, end] = [Math.max(one.start, other.start), Math.min(one.end, other.end)];
    if (start < end) shared.push({ start, end });
    if (one.end === end) first++;
    else second++;
  }
  return shared;
}
