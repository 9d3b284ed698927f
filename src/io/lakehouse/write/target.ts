// What a table format gives the commit loop. The data files are the same for every format, and are written before it starts.
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import type { Batches } from '../../../compute/column/column.js';
import type { Scalar } from '../../../plan/literals/scalars.js';
import type { Insertion } from '../../../plan/logical/insertion.js';
import type { LogicalExpression } from '../../../plan/logical/plan.js';
import type { Schema } from '../../../types/data-type.js';
import type { CommitOutcome, Folder } from '../../store/folder.js';
import type { WriteMode } from '../../write/folder-layout.js';
import type { TableVersion } from '../snapshot.js';
import type { TableStore } from '../table-store.js';
import type { NewDataFile } from './data-files.js';
import type { TableTransaction } from './options.js';

/** A table that may not exist yet, for the length of one write. */
export interface WriteTarget {
  /** Its name in messages. */
  readonly label: string;
  readonly shared: SharedCommit | undefined;
  /** The table as it is now, or undefined if there is none. It refuses a table that may not be written to. */
  load(store: TableStore): Promise<TableState | undefined>;
  /** The table that a commit would create for rows of this schema. It need not be visible before that. */
  create(schema: Schema): Promise<TableState>;
  /** Refuses a place that has no table, if none may be created there. */
  checkVacant?(context: CommitContext): Promise<void>;
}

/** A commit that several processes may attempt, even at once. At most one attempt takes effect. */
export interface SharedCommit {
  /** A UUID, which each attempt leaves in the table. */
  readonly id: string;
  /** The version of the table before any attempt, if that is known yet. */
  readonly after?: string | undefined;
}

/** How the rows of a table lie in its data files. */
export interface DataLayout {
  readonly insertion: Insertion<LogicalExpression>;
  /** The stored columns, with the names and ids that files give them. */
  readonly schema: Schema;
  /** Where new files go, and how their names end. */
  readonly folder: string;
  readonly extension: string;
  /** The subfolder for a partition. It may refuse the values. */
  subfolderOf(values: readonly Scalar[]): string;
  /** What a catalog has vended for that folder. */
  readonly storage?: S3ClientConfig | undefined;
}

/** One version of a table. It holds nothing of the run that loaded it. */
export interface TableState extends TableVersion {
  readonly version: string;
  /** False for what `create` gives, unless that had to make the table. */
  readonly exists: boolean;
  readonly layout: DataLayout;
  /** The newest version that a job has committed. */
  transactionOf(appId: string): bigint | undefined;
  holdsData(store: TableStore): Promise<boolean>;
  /** Whether an earlier attempt of this write is part of the table. */
  includesAttempt(store: TableStore): Promise<boolean>;
  /** Tries to commit on top of this very version. If it rejects, the table is as it was. */
  commit(context: CommitContext, change: TableChange): Promise<CommitOutcome>;
  /** Work that may follow a commit, such as a checkpoint. The commit stands whatever becomes of it. */
  maintain?(context: CommitContext): Promise<void>;
}

/** What a write does to a table. */
export interface TableChange {
  readonly mode: WriteMode;
  /** Those of one partition are adjacent. */
  readonly files: Iterable<NewDataFile> & { readonly length: number };
  readonly transaction: TableTransaction | undefined;
}

/** What a run lends to a commit. */
export interface CommitContext {
  readonly store: TableStore;
  /** Opens a folder of the table for writing. */
  folder(location: string): Promise<Folder>;
  /** Writes a whole file, and gives its size. */
  writeFile(folder: Folder, path: string, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<number>;
  encodeParquet(schema: Schema, batches: Batches): AsyncIterable<Uint8Array>;
}
