import type { ParquetFormat } from '../../io/parquet/write/options.js';
import { OutputSchema } from '../../io/parquet/write/schema.js';
import { memoryWanted, threadsAffordable } from '../../io/parquet/write/sizes.js';
import { ParquetWriter } from '../../io/parquet/write/writer.js';
import type { Schema } from '../../types/data-type.js';
import { NO_NODE } from '../metrics/run-metrics.js';
import { TaskPool } from '../parallel/task-pool.js';
import type { Run } from '../run/run.js';
import type { FileWriters } from './encode-file.js';

export function parquetWriters(run: Run, fields: Schema, format: ParquetFormat): Required<FileWriters<ParquetWriter>> {
  const schema = new OutputSchema(fields, format.bloomFilters);
  const context = run.context(run.metrics.add(NO_NODE, 'write parquet'));
  const { account } = context;

  const memory = Math.min(memoryWanted(schema.leaves.length, run.options.threads), run.memory.writerRoom);
  let reserved = 0;
  function extend(bytes: number): boolean {
    const granted = reserved + bytes <= run.memory.writerRoom && account.tryReserve(reserved + bytes);
    if (granted) {
      reserved += bytes;
      run.memory.reservedBytes += bytes;
    }
    return granted;
  }
  // Before the first pull, or a blocking operator could leave none.
  extend(memory);
  const tasks = new TaskPool(run, account, threadsAffordable(memory));
  function open(): ParquetWriter {
    // Each file starts again from `memory`, and first grows into what earlier ones were granted.
    let held = memory;
    function extendFile(bytes: number): boolean {
      if (held + bytes > reserved && !extend(held + bytes - reserved)) return false;
      held += bytes;
      return true;
    }
    return new ParquetWriter({ account, tasks, memory, extend: extendFile }, schema, format);
  }
  async function close(): Promise<void> {
    await tasks.close();
    // Other outputs of the run may follow.
    account.tryReserve(0);
    run.memory.reservedBytes -= reserved;
  }
  return { context, open, close };
}
