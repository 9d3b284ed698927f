import type { Address } from '../../memory/heap.js';
import type { BoundsLookup } from '../../plan/statistics/pruning.js';
import type { Schema } from '../../types/data-type.js';
import type { Members } from './members.js';
import type { FileBucket } from './pinned.js';

/** What the log of a Delta Lake or Iceberg table knows, and the files of a plain folder would have to show. */
export interface TableLog {
  readonly schema: Schema;
  readonly members: Members;
  /** How many of the table's files were ruled out as the log was read, and are not in the list. */
  readonly filesSkipped: number;
  /** The rows of the listed files together, if that is known for certain. */
  readonly rows: number | undefined;
  boundsOf(file: number): BoundsLookup;
  bucketsOf(file: number): readonly FileBucket[] | undefined;
  /**
   * Set if some of the files have deleted rows. For a file with so many rows, it gives a bit for each row that is
   * deleted, or 0 if none is. The caller releases the bitmap.
   */
  readonly deletedRows: ((file: number, rows: number) => Promise<Address>) | undefined;
}
