import type { BatchLimits } from '../../../compute/column/batch-limits.js';
import { storageOf, widthOf } from '../../../compute/column/column.js';
import type { Leaf } from '../metadata/schema.js';
import { decodedStorage } from '../metadata/stored-values.js';
import { leavesOf } from './origins.js';
import type { RowGroupSplit } from './split.js';

/** What a leaf in a list takes for each entry while it is decoded, beside the value: its levels, and offsets. */
const LEVEL_BYTES = 12;
/** A leaf may take this many times its average before it ends a batch, so that even data never does. */
const SLACK = 2;

/** How a row group is cut into batches. */
export interface BatchSize {
  /** As many rows as fit a batch, going by their average size. */
  readonly rows: number;
  /** The bytes at which a leaf ends a batch early, where its rows are larger than the average. */
  enough(leaf: Leaf): number;
}

/** The bytes of each entry of a leaf, leaving out what its strings hold. */
export function entryBytes(leaf: Leaf): number {
  return widthOf(decodedStorage(leaf)) + (leaf.maxRepetition > 0 ? LEVEL_BYTES : 0);
}

export function batchSizeOf(limits: BatchLimits, { origins, chunks, rows: total }: RowGroupSplit): BatchSize {
  const leaves = leavesOf(origins);
  const perRow = (leaf: Leaf): number => {
    const { decodedSize, valueCount } = chunks[leaf.index]!;
    return Math.max(decodedSize, valueCount * entryBytes(leaf)) / total;
  };
  const made = origins.reduce((sum, { kind, slot }) => sum + (kind === 'leaf' ? 0 : widthOf(storageOf(slot.type))), 0);
  const read = leaves.reduce((sum, leaf) => sum + perRow(leaf), 0);
  const rows = Math.max(1, Math.min(limits.rows, Math.floor(limits.bytes / (1 + made + read))));
  return { rows, enough: (leaf) => Math.max(limits.bytes / leaves.length, SLACK * rows * perRow(leaf)) };
}
