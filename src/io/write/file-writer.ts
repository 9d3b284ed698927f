import type { Batch } from '../../compute/column/column.js';

/** Bytes that are the consumer's to keep. */
export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/**
 * Makes the bytes of one file, from batches that have been through its format's operator: the part of the encoding that
 * depends on no other row, and that therefore runs on every thread. Each result must be used up before the next call.
 */
export interface FileWriter {
  /** Nothing comes before the first rows, so that a run that fails before them leaves its destination untouched. */
  write(batch: Batch): Chunks;
  end(): Chunks;
  /** Gives back what it holds, whether or not it has ended. */
  free(): void;
}
