import type { Batches } from '../compute/column.js';
import type { ParquetFormat } from '../io/parquet/write/options.js';
import { OutputSchema } from '../io/parquet/write/schema.js';
import { memoryWanted, threadsAffordable } from '../io/parquet/write/sizes.js';
import { ParquetWriter } from '../io/parquet/write/writer.js';
import type { Schema } from '../plan/types.js';
import { metered } from './fragment.js';
import type { Run } from './run.js';
import { TaskPool } from './task-pool.js';
import { waitedFor } from './timing.js';

/** The writer takes at most this part of the run's memory. */
const WRITER_SHARE = 1 / 4;

/** The bytes of one Parquet file, in chunks that are the consumer's to keep. None comes before a row group is whole. */
export async function* encodeParquet(
  run: Run,
  fields: Schema,
  batches: Batches,
  format: ParquetFormat,
): AsyncGenerator<Uint8Array, void> {
  const schema = new OutputSchema(fields, format.bloomFilters);
  const meter = run.meter('write parquet');
  const context = run.context(meter);
  const { account, pause } = context;
  const allowance = (): number => WRITER_SHARE * run.budget.fairShare();
  const memory = Math.min(memoryWanted(schema.leaves.length, run.options.threads), allowance());
  let reserved = 0;
  function extend(bytes: number): boolean {
    const granted = reserved + bytes <= allowance() && account.tryReserve(reserved + bytes);
    if (granted) {
      reserved += bytes;
      run.earmarked += bytes;
    }
    return granted;
  }
  // Before the first pull, or a step that gathers its rows could leave none.
  extend(memory);
  const tasks = new TaskPool(run, account, threadsAffordable(memory));
  const writer = new ParquetWriter({ account, tasks, memory, extend }, schema, format);
  try {
    for await (const batch of metered(waitedFor(batches, context), context)) {
      yield* writer.write(batch);
      run.counters.rows += batch.length;
      await pause();
    }
    yield* writer.end();
  } finally {
    await tasks.close();
    writer.free();
  }
}
