import type { BoundExpression, Scalar } from '../../plan/bound.js';
import type { Schema } from '../../plan/types.js';
import type { Segment } from '../segments.js';
import type { LocalFile } from '../store/store.js';
import type { Chunk } from './metadata.js';
import type { Leaf } from './schema.js';

// All of this is plain data: it is what the calling thread tells the others about a scan.

/** What every unit of a scan has in common. */
export interface ScanTask {
  /** The columns to put out, then those that only the filters use. */
  readonly fields: Schema;
  readonly outputCount: number;
  readonly filters: readonly BoundExpression[];
}

/** Where one of the task's fields comes from in one row group. */
export type Origin =
  | { readonly kind: 'chunk'; readonly leaf: Leaf; readonly chunk: Chunk }
  | { readonly kind: 'constant'; readonly value: Scalar };

/** One row group: the unit of work that threads take. */
export interface Unit {
  /** Its place in the scan's order. */
  readonly index: number;
  /** Which of the table's files it is in. */
  readonly file: number;
  /** The file and row group, for messages. */
  readonly place: string;
  /** How many of its rows to read, from the first on. */
  readonly rows: number;
  readonly origins: readonly Origin[];
  readonly alwaysCompressed: boolean;
  /** Set if any thread can read the file by itself. Otherwise bytes that are not `loaded` must be asked for. */
  readonly local: LocalFile | undefined;
  readonly loaded: readonly Segment[];
  readonly windowSize: number;
}

export function chunksOf(origins: readonly Origin[]): Chunk[] {
  return origins.flatMap((origin) => (origin.kind === 'chunk' ? [origin.chunk] : []));
}
