// A stage is a plan that several tasks run, each on its own slices of the plan's sources. All of it is plain data.

import type { PartitionRange } from '../../compute/spill/ordered-blocks.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Progression } from '../../io/range.js';
import type { FilePart, PinnedFile, PinnedTable } from '../../io/table/pinned.js';
import type { ShufflePartitioning } from '../../ops/shuffle.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import type { BoundExpression, BoundSortKey, BuildKeys, KeyBitmap } from '../../plan/bound/plan.js';
import type { TopRows } from '../../plan/bound/window.js';
import type { Schema } from '../../types/data-type.js';
import type { ScratchFile } from '../protocol/protocol.js';

/** `Demand` in a form that survives JSON. */
export type PinnedDemand = Pick<Demand, 'filters' | 'others' | 'combined'> &
  Record<'named' | 'filtered', readonly string[]>;

/** What a scan in a stage reads. `step` is a place among the job's logical steps. */
export type StageSource =
  | {
      readonly kind: 'table';
      readonly step: number;
      readonly demand: PinnedDemand;
      readonly table: Omit<PinnedTable, 'files'>;
      /** Whether it is Parquet whose rows come as they are stored. */
      readonly isRepeatable: boolean;
    }
  | { readonly kind: 'range' }
  /** Rows that the job's own code holds. */
  | { readonly kind: 'memory'; readonly step: number; readonly demand: PinnedDemand; readonly schema: Schema }
  /** The scan's subplan gives the function its input, whose columns before pruning are `schema`. */
  | {
      readonly kind: 'callback';
      readonly step: number;
      readonly demand: PinnedDemand;
      readonly schema: Schema;
      readonly resultColumns: Schema | undefined;
    }
  /** The rows of the scan's subplan. */
  | { readonly kind: 'subplan' }
  /** What an earlier stage has written. Without an index, there are no rows. */
  | { readonly kind: 'shuffle'; readonly schema: Schema; readonly index: ShuffleIndex | undefined };

/** Says where each partition lies in the files of a stage. `tasks/shuffle-index.ts` has its layout. */
export interface ShuffleIndex extends ScratchFile {
  readonly stage: string;
  readonly sections: number;
}

/** The partitions from `first` to before `end`, or one of so many even parts of them. */
export interface PartitionSlice extends PartitionRange {
  readonly part: FilePart;
}

/** What one task reads of a table, a range or a shuffle. */
export type SourceSlice = { readonly files: readonly PinnedFile[] } | Progression | PartitionSlice;

export interface StageTask {
  /** By the id of the source. */
  readonly slices: Readonly<Record<number, SourceSlice>>;
  /** The size of its input: as it is stored in a table, and in memory for a shuffle. */
  readonly bytes: number;
}

/** What becomes of the rows of a stage's tasks. With `top`, only those are needed, and in no order. */
export type StageOutput = { readonly top?: TopRows | undefined } & (
  | { readonly kind: 'rows' | 'count'; readonly sample?: readonly BoundSortKey[] | undefined }
  | { readonly kind: 'partitions'; readonly partitioning: ShufflePartitioning; readonly keepsOrder: boolean }
  /** They are the build side of a join, and give the dynamic filters on these keys. */
  | { readonly kind: 'key filters'; readonly filters: readonly (readonly BoundExpression[])[] }
  | { readonly kind: 'files'; readonly output: number }
);

/** A key bitmap in scratch, which a task loads into its heap. */
export interface StoredBitmap extends KeyBitmap {
  readonly file: ScratchFile;
}

/** How many invalid rows each source with a `maxInvalid` has left out, by its id. `example` is a file that had one. */
export type Rejections = Record<
  string,
  { readonly count: number; readonly maxInvalid: number; readonly example: string }
>;

/** What the winning attempts of a stage have given. */
export interface SealedStage {
  readonly name: string;
  readonly rows: number;
  /** The size in memory of each partition. Rows that are not partitioned are one. */
  readonly bytes: readonly number[];
  readonly index?: ShuffleIndex | undefined;
  /** Of a count: the rows of each task. */
  readonly taskRows?: readonly number[] | undefined;
  /** Of a sample: the sort keys that divide the rows into `MOST_PARTITIONS` even parts. */
  readonly quantiles?: readonly string[] | undefined;
  readonly keyFilters?: readonly BuildKeys[] | undefined;
  /** Those of the earlier stages included. */
  readonly rejections?: Rejections | undefined;
  /** Of an output: the list of its files. */
  readonly files?: ScratchFile | undefined;
}

/** A shuffle takes a request for each task that writes it and each that reads it, so there are no more of those. */
export const MOST_PARTITIONS = 256;

/** The receipts of so many tasks still fit one of Temporal's payloads with room to spare. */
const MOST_TASKS = 40_000;

export function checkTaskCount(count: number): number {
  if (count <= MOST_TASKS) return count;
  throw new SpillwayError(
    'LIMIT_EXCEEDED',
    `A stage would have ${count} tasks, and may have ${MOST_TASKS}. Raise taskSize.`,
  );
}
