import { Arena } from '../../memory/arena.js';
import { KIB } from '../../memory/sizes.js';
import { BatchBuilder } from '../column/batch-builder.js';
import type { Batch } from '../column/column.js';
import type { Context } from '../context.js';
import { readSpillable, type SpillableBatches } from './spillable-batches.js';

/** Blocks that are no larger than `small` cost less to copy into batches of about `batch` than to process one by one. */
const BYTES = { small: 256 * KIB, batch: 1024 * KIB };

/** Reads rows for the last time, as `readSpillable` does, but puts the small blocks of a partition together. */
export function* readCoalesced(context: Context, spillable: SpillableBatches): Generator<Batch, void> {
  const { account, limits } = context;
  const bytes = Math.min(BYTES.batch, limits.bytes);
  if (spillable.largest > Math.min(BYTES.small, bytes / 2)) return yield* readSpillable(context, spillable, 'last');
  const share = Math.min(1, (bytes + spillable.largest) / spillable.bytes);
  const rows = Math.min(limits.rows, Math.ceil(share * spillable.rows));
  const expected = { rows, dataBytes: spillable.dataBytes.map((size) => Math.ceil((size * rows) / spillable.rows)) };
  using builder = new BatchBuilder(account);
  using scratch = new Arena(account);
  for (const batch of readSpillable(context, spillable, 'last')) {
    if (builder.length > 0 && (builder.length + batch.length > rows || builder.bytes >= bytes)) {
      yield builder.batch;
      // The consumer may have retained the batch, so its memory cannot be reused.
      builder.free();
    }
    builder.append(scratch, batch, expected);
    scratch.reset();
  }
  if (builder.length > 0) yield builder.batch;
}
