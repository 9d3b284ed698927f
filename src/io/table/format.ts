import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { Schema } from '../../types/data-type.js';
import type { SizeSample } from './estimate.js';
import type { TableContext, TableOptions } from './listing.js';
import type { SchemaBasis } from './pinned.js';
import type { Table } from './table.js';

/** What a file format adds to the table layer. It reads files, and never decides which. */
export interface TableFormat<Options extends TableOptions, Reader extends TableReader> {
  /** Whether `open` reads the first files' data, and not footers, which makes it costly to do twice. */
  readonly samplesData?: boolean;
  /** How many of a remote file's last bytes to fetch with the request that learns its size. */
  tailLength(options: Options, context: TableContext): number;
  /** Whether a file that starts with these bytes has its index at the end, so that a stream of it must be spooled. */
  needsSeeking?(head: Buffer): boolean;
  /** Whether such a copy is a file of its own, which leaves all of `spill.maxBytes` to the run's operators. */
  readonly spoolsApart?: boolean;
  /** Reads as much of the files as it takes to know their columns. */
  open(table: Table, options: Options): Promise<Reader>;
}

/** A format's reader of one table, for one run. */
export interface TableReader {
  readonly table: Table;
  readonly schema: Schema;
  readonly basis: SchemaBasis;
  /** What the reader saw of the rows while it found the schema, if that says anything of the table's size. */
  readonly sample: SizeSample | undefined;
}

/** A reader that goes through the files one after another, on the calling thread. */
export interface SequentialReader extends TableReader {
  /** How much has been read, from 0 to 1, if that is known. */
  readonly fraction: number | undefined;
  /** Reads some fields of some files. It is called once. */
  read(context: Context, fields: Schema, files: readonly number[]): Batches;
}
