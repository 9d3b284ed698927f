import { openAsBlob } from 'node:fs';
import { type RecordBatch, tableFromIPC } from 'apache-arrow';
import { ParquetFile } from 'parquet-wasm';
import type { Answer } from '../harness/answer.js';
import { Q6_COLUMNS, revenueOf } from './q6-loop.js';
import { COLUMNS, Digest } from './row-digest.js';

/** More than a row group holds, since the default of 1,024 rows spends its time on the batches themselves. */
const BATCH_ROWS = 2 ** 17;

async function* batchesOf(path: string, columns: readonly string[]): AsyncGenerator<RecordBatch> {
  const file = await ParquetFile.fromFile(await openAsBlob(path));
  for await (const decoded of await file.stream({ columns: [...columns], batchSize: BATCH_ROWS })) {
    yield* tableFromIPC(decoded.intoIPCStream()).batches;
  }
  file.free();
}

/** TPC-H Q6 over doubles: only its columns, a batch at a time, and a plain loop over their typed arrays. */
export async function q6({ path }: { readonly path: string }): Promise<Answer> {
  let revenue = 0;
  for await (const batch of batchesOf(path, Q6_COLUMNS)) {
    // The buffers themselves, where dates are still days.
    const valuesOf = (name: string) => batch.getChild(name)!.data[0]!.values.subarray(0, batch.numRows);
    revenue += revenueOf(Q6_COLUMNS.map(valuesOf));
  }
  return [{ revenue }];
}

/** Takes every row as an object. Arrow's own rows are slow proxies, so these are made from its columns. */
export async function rows({ path }: { readonly path: string }): Promise<Answer> {
  const digest = new Digest();
  for await (const batch of batchesOf(path, COLUMNS)) {
    const [key, line, quantity, price, day, mode, comment] = COLUMNS.map((name) => batch.getChild(name)!);
    for (let row = 0; row < batch.numRows; row++) {
      digest.add({
        l_orderkey: key!.get(row),
        l_linenumber: line!.get(row),
        l_quantity: quantity!.get(row),
        l_extendedprice: price!.get(row),
        l_shipdate: new Date(day!.get(row)),
        l_shipmode: mode!.get(row),
        l_comment: comment!.get(row),
      });
    }
  }
  return digest.answer;
}
