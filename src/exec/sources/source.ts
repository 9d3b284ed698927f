import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { ArrowInput } from '../../io/arrow/source.js';
import type { DeltaReadSettings } from '../../io/delta/snapshot.js';
import type { IcebergTable } from '../../io/iceberg/catalog/options.js';
import type { IcebergReadSettings } from '../../io/iceberg/snapshot.js';
import type { Progression } from '../../io/range.js';
import type { RowInput } from '../../io/rows/source.js';
import type { TableOptions } from '../../io/table/listing.js';
import type { PinnedSnapshot, PinnedTable } from '../../io/table/pinned.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import type { BoundExpression, BoundStep } from '../../plan/bound/plan.js';
import type { SourceDescription } from '../../plan/statistics/source-description.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import type { FragmentInput } from '../parallel/fragment.js';
import type { SplitSource } from '../parallel/split-source.js';
import type { Run } from '../run/run.js';
import { openArrow } from './arrow-source.js';
import type { CachedRows } from './cached-rows.js';
import { openRange } from './range-source.js';
import { openRows } from './row-source.js';
import type { TableSource } from './table-formats.js';
import { openTable } from './table-source.js';

/** A table that keeps a log. */
export type LoggedSource =
  | { readonly format: 'delta'; readonly table: string | URL; readonly options: TableOptions & DeltaReadSettings }
  | {
      readonly format: 'iceberg';
      readonly table: string | URL | IcebergTable;
      readonly options: TableOptions & IcebergReadSettings;
    };

/** Where a pipeline's rows come from. It is plain data, which may refer to the caller's streams, arrays and clients. */
export type Source =
  | TableSource
  | LoggedSource
  /** One that another source has found, as a table finds its delete files. */
  | { readonly format: 'opened'; open(opening: SourceOpening): Promise<OpenSource> }
  | { readonly format: 'cache'; readonly rows: CachedRows }
  | { readonly format: 'batches'; readonly input: ArrowInput }
  | { readonly format: 'rows'; readonly input: RowInput; readonly declared: Schema | undefined }
  | { readonly format: 'range'; readonly values: Progression };

export async function openSource(opening: SourceOpening, source: Source): Promise<OpenSource> {
  if (source.format === 'cache') {
    opening.run.versionsRead.set(source, source.rows.versionsRead);
    return source.rows.open(opening);
  }
  if (source.format === 'batches') return openArrow(opening, source.input);
  if (source.format === 'rows') return openRows(opening, source.input, source.declared);
  if (source.format === 'range') return openRange(opening, source.values);
  if (source.format === 'opened') return source.open(opening);
  if ('table' in source) return (await import('./snapshot-source.js')).openSnapshot(opening, source);
  return openTable(opening, source);
}

/** What a source is opened with. */
export interface SourceOpening {
  readonly run: Run;
  /** The source's id, under which the run keeps the metrics that it adds. */
  readonly id: number;
  /** Whether only the schema is wanted, so that a stream must not be used up. */
  readonly inspecting: boolean;
  /** What the steps after it ask of it. */
  readonly demand: Demand;
  /** Of a table: the files to read, which an earlier run has found. */
  readonly pinned?: PinnedTable | undefined;
  /** Of a table that keeps a log: the version that an earlier run has opened. */
  readonly snapshot?: PinnedSnapshot | undefined;
}

/** A source for the length of one run, which closes it. */
export interface OpenSource extends Omit<SourceDescription, 'id'> {
  /** Those that its scan works under, if it has needed them already to open. */
  readonly metrics?: MetricsHandle;
  /** The columns of `schema` that its `view` drops. */
  readonly hidden?: readonly string[];
  scan(request: ScanRequest): Scan;
  /** Of a table: what other processes need to read its files as they are now. */
  pin?(): Promise<PinnedTable>;
}

export interface ScanRequest {
  /** That of the scan's node. */
  readonly id: number;
  readonly step: BoundStep<'scan'>;
  /** The step's columns, and then any others that its filters use. */
  readonly fields: Schema;
  readonly metrics: MetricsHandle;
  /** Each gives the conditions that a sort with a limit has found so far. Rows that fail them may be skipped. */
  readonly bounds: readonly (() => readonly BoundExpression[])[];
  /** Whether another scan of the source may follow, so that its files must stay open. */
  readonly keepsOpen?: boolean | undefined;
}

/** The rows of a scan, as batches that the calling thread makes, or as splits that any thread can read. */
export type Scan = (
  | { batches(context: Context): Batches }
  | { readonly input: FragmentInput; readonly splits: SplitSource }
) & {
  /** Whether the rows have passed the step's filters and have only its columns. If not, they have all of `fields`. */
  readonly appliesFilters?: boolean;
};
