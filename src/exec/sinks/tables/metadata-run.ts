// A short run that reads or writes a table's metadata, before or after the run of its rows. It keeps that work in the budget.
import type { Batches } from '../../../compute/column/column.js';
import type { TableAccess } from '../../../io/lakehouse/table-store.js';
import type { CommitContext } from '../../../io/lakehouse/write/target.js';
import { checkParquetOptions } from '../../../io/parquet/write/options.js';
import { openFolder } from '../../../io/store/open/open-folder.js';
import type { Uploader } from '../../../io/store/s3/upload/uploader.js';
import type { RequestCounters } from '../../../io/store/store.js';
import { EVERYTHING } from '../../../plan/binder/columns/demand.js';
import type { Schema } from '../../../types/data-type.js';
import { during, type Plan } from '../../execute.js';
import { NO_NODE } from '../../metrics/run-metrics.js';
import type { CheckedOptions } from '../../run/options.js';
import type { Run } from '../../run/run.js';
import { ENCODING } from '../../run-needs.js';
import { storeFor } from '../../sources/snapshot-source.js';
import { tableContext } from '../../sources/table-source.js';
import { parquetWriters } from '../encode-parquet.js';

/** A plan without rows. */
export const NO_ROWS: Plan = { op: 'source', source: { format: 'rows', input: [], declared: undefined } };

/** What a write lends to its metadata. */
export interface MetadataAccess {
  readonly options: CheckedOptions;
  readonly access: TableAccess;
  readonly uploader: Uploader;
  readonly counters: RequestCounters;
}

async function* encodeParquet(run: Run, schema: Schema, batches: Batches): AsyncGenerator<Uint8Array> {
  const { open, close } = parquetWriters(run, schema, checkParquetOptions());
  const writer = open();
  try {
    for await (const batch of batches) yield* writer.write(batch);
    yield* writer.end();
  } finally {
    await close();
    writer.free();
  }
}

export function commitContext(
  run: Run,
  { access, uploader, counters }: Omit<MetadataAccess, 'options'>,
): CommitContext {
  const { context } = tableContext({ run, id: NO_NODE, inspecting: false, demand: EVERYTHING });
  run.defer(() => {
    counters.requests += context.counters.requests;
    counters.retries += context.counters.retries;
  });
  return {
    store: storeFor(context, access),
    folder: (location) => openFolder(location, uploader, run.signal, 'ignore'),
    async writeFile(folder, path, chunks) {
      const stopped = new AbortController();
      const sink = await folder.open(path, { signal: stopped.signal, fail: (reason) => stopped.abort(reason) });
      let size = 0;
      try {
        for await (const chunk of chunks) {
          await sink.write(chunk);
          size += chunk.length;
        }
        await sink.commit();
      } catch (error) {
        await sink.discard(error).catch(() => {});
        throw error;
      }
      await folder.sync([]);
      return size;
    },
    encodeParquet: (schema, batches) => encodeParquet(run, schema, batches),
  };
}

/** The work may be started again if it runs out of memory beside other runs. */
export async function inMetadataRun<Result>(
  lent: MetadataAccess,
  signal: AbortSignal,
  work: (context: CommitContext) => Promise<Result>,
): Promise<Result> {
  const { options, uploader } = lent;
  async function* once(run: Run): AsyncGenerator<Result, void> {
    uploader.moveTo(run.budget);
    run.defer(() => uploader.detach());
    yield await work(commitContext(run, lent));
  }
  // It is part of the write, which publishes itself and reports its own progress.
  const hooks = { isDrained: true, needs: () => [ENCODING, ...uploader.needs], outer() {} };
  let result!: Result;
  for await (result of during(NO_ROWS, 'inspected', { ...options, signal, onProgress: undefined }, once, hooks));
  return result;
}
