import { openAsBlob } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import { ParquetFile } from 'parquet-wasm';
import type { Answer } from '../harness/answer.js';
import { Q6_COLUMNS, revenueOf } from './q6-loop.js';

/** More than a row group holds, since the default of 1,024 rows spends its time on the batches themselves. */
const BATCH_ROWS = 2 ** 17;

/** TPC-H Q6 over doubles: only its columns, a batch at a time, and a plain loop over their typed arrays. */
export async function q6({ path }: { readonly path: string }): Promise<Answer> {
  const file = await ParquetFile.fromFile(await openAsBlob(path));
  let revenue = 0;
  for await (const decoded of await file.stream({ columns: Q6_COLUMNS, batchSize: BATCH_ROWS })) {
    for (const batch of tableFromIPC(decoded.intoIPCStream()).batches) {
      // The buffers themselves, where dates are still days.
      const valuesOf = (name: string) => batch.getChild(name)!.data[0]!.values.subarray(0, batch.numRows);
      revenue += revenueOf(Q6_COLUMNS.map(valuesOf));
    }
  }
  file.free();
  return [{ revenue }];
}
