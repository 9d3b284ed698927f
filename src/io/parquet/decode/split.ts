import type { Address } from '../../../memory/heap.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';
import type { Schema } from '../../../types/data-type.js';
import type { Segment } from '../../fetch/segments.js';
import type { LocalFile } from '../../store/store.js';
import type { ColumnChunk } from '../metadata/metadata.js';
import type { WriterQuirks } from '../metadata/writer-quirks.js';
import type { Origin } from './origins.js';

// All of this is plain data: it is what the calling thread tells the others about a scan.

/** What every split of a scan has in common. */
export interface ScanTask {
  /** The columns to put out, then those that only the filters use. */
  readonly fields: Schema;
  readonly outputCount: number;
  readonly filters: readonly BoundExpression[];
}

/** How the pages of a split are to be read. */
export interface PageRules extends Pick<WriterQuirks, 'alwaysCompressed' | 'chainedPages'> {
  /** A page larger than this is decompressed a piece at a time. */
  readonly wholeLimit: number;
}

/** Rows of a row group, from `start` up to but not including `end`. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

/** One row group, or a part of a large one: the split that threads take. */
export interface RowGroupSplit {
  /** Its place in the scan's order. */
  readonly index: number;
  /** Which of the table's files it is in. */
  readonly file: number;
  /** The file and row group, for messages. */
  readonly place: string;
  /** The place of its first row in the file. */
  readonly firstRow: number;
  readonly rows: number;
  /** The rows that may be wanted, in order. */
  readonly ranges: readonly RowRange[];
  /** Set if other splits have other rows of the row group, so that the pages which this one passes over are not skipped. */
  readonly isPart?: boolean;
  /** The places of the task's filters that every row passes, going by the footer. */
  readonly passed: readonly number[];
  /** A bit for each row of the file that its table has deleted, or 0. */
  readonly deleted: Address;
  /** One for each of the task's fields. */
  readonly origins: readonly Origin[];
  /** The chunk of each leaf that the origins name, by the leaf's index. */
  readonly chunks: Readonly<Record<number, ColumnChunk>>;
  /** The leaves of which nothing is to be fetched until a row has passed the filters. */
  readonly deferred: readonly number[];
  readonly rules: PageRules;
  /** Set if any thread can read the file by itself. Otherwise bytes that are not `loaded` must be asked for. */
  readonly local: LocalFile | undefined;
  readonly loaded: readonly Segment[];
  readonly windowSize: number;
  /** How large a window may grow to take in the rest of its chunk. */
  readonly windowRoom: number;
  /** Small row groups that the same thread reads next, as part of this split. */
  readonly followers?: readonly Follower[];
}

/** It has no origins if they are those of its split's first row group. */
export type Follower = Omit<RowGroupSplit, 'origins'> & { readonly origins: readonly Origin[] | undefined };

/** The row groups of a split, in order. */
export function rowGroupsOf(split: RowGroupSplit): RowGroupSplit[] {
  const rest = split.followers?.map((follower) => ({ ...follower, origins: follower.origins ?? split.origins }));
  return rest ? [split, ...rest] : [split];
}
