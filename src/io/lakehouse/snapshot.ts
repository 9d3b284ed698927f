// What a table format gives the table layer: one version of a table, as its columns and a stream of its files.

import { SpillwayError } from '../../errors/spillway-error.js';
import type { Address } from '../../memory/heap.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { FileBucket, PinnedSnapshot } from '../table/pinned.js';
import type { FileBounds } from './bounds.js';
import type { LogField } from './fields.js';
import type { TableStore } from './table-store.js';

/** Which version of which table a run has read. */
export interface TableVersion {
  readonly tableId: string;
  /** Unset if the run asked for an earlier version, which no later change can affect. */
  readonly version: string | undefined;
}

export interface Snapshot extends TableVersion {
  /** What opens this very version again. */
  readonly pin: PinnedSnapshot;
  readonly fields: readonly LogField[];
  /** The columns whose bounds are known without statistics. */
  readonly partitionColumns: readonly LogField[];
  /** Reads as much of the metadata as it takes to know which columns a scan needs. The rest is read with the entries. */
  plan(store: TableStore, request: FileRequest): Promise<SnapshotFiles>;
}

/** What a scan wants of a snapshot's files. */
export interface FileRequest {
  /** Whether `rows`, or the bounds of any column that is not a partition column, will be asked for. */
  readonly statistics: boolean;
  /** Whether rows with these bounds may be wanted. */
  mayMatch(boundsOf: (field: LogField) => FileBounds | undefined): boolean;
  /** Counts files that were ruled out together, and never came by. */
  skip(files: number): void;
}

/** A Parquet file as the log describes it. */
export interface LogEntry {
  readonly size: number;
  /** Deleted ones included. */
  readonly rows: number | undefined;
  /** What `deletedRows` needs to find them, in a form that survives JSON. Undefined if no row is deleted. */
  readonly deletes: unknown;
  /** Set if its partition is by the hashes of some columns. */
  readonly buckets?: readonly FileBucket[] | undefined;
  /** Its path or URL. This fails if it is one that may not be read. */
  locate(): string;
  /** The value of one of the `constants` throughout the file, if the log gives it. */
  constantOf(field: LogField): Scalar | undefined;
  /** What the statistics and the partition say of a field that only structs lie above. */
  boundsOf(field: LogField): FileBounds | undefined;
}

/** Some files, and the columns to read them by. */
export interface LogEntries {
  /** Columns that the engine needs, and users never see. */
  readonly hidden: readonly LogField[];
  /** The columns, hidden ones among them, that may have one value in a file. */
  readonly constants: readonly LogField[];
  /** A few hundred at a time. */
  readonly entries: AsyncIterable<readonly LogEntry[]> | Iterable<readonly LogEntry[]>;
  /** As in a `TableLog`, given an entry's `deletes`. */
  deletedRows?(deletes: unknown, rows: number): Promise<Address>;
}

export interface SnapshotFiles extends LogEntries {
  /** It may be asked once the entries have been read. */
  equalityDeletes?(): readonly EqualityDeletes[];
}

/** Files of rows that delete each row which has the same keys and a lower sequence number. All their columns are hidden. */
export interface EqualityDeletes extends LogEntries {
  /** The names that lead to each key, in the data files and in these alike. */
  readonly keys: readonly (readonly string[])[];
  /** The name of the column with the sequence number. */
  readonly sequence: string;
}

/** The error for a time, in milliseconds, before the `first` that a table remembers. */
export function tooEarly(table: string, time: number, first: number | undefined): SpillwayError {
  const [wanted, known] = [time, first].map((each) => each !== undefined && new Date(each).toJSON());
  return new SpillwayError(
    'NOT_FOUND',
    `${table} has no version as old as ${wanted}.${known ? ` Its oldest is from ${known}.` : ''}`,
  );
}
