import { join } from 'node:path';
import { col, count, scanCsv, scanParquet, writeAll } from 'spillway';
import type { Answer } from '../harness/answer.js';
import { COLUMNS, Digest } from './row-digest.js';

interface Work {
  readonly path: string;
  readonly threads: number;
}

const scan = (path: string) => (path.endsWith('.csv') ? scanCsv(path) : scanParquet(path));

/** Writes totals, some rows and all rows of one file. The answer has the form of DuckDB's to the last `COPY`. */
export async function threeOutputs({ path, folder, threads }: Work & { readonly folder: string }): Promise<Answer> {
  const rows = scan(path);
  const totals = rows.groupBy('l_shipmode').agg({ n: count(), quantity: col('l_quantity').sum() });
  const outputs = [
    totals.output('csv', join(folder, 'totals.csv')),
    rows.filter(col('l_quantity').gte(49)).output('csv', join(folder, 'large.csv')),
    rows.output('parquet', join(folder, 'all.parquet')),
  ];
  const { files } = await writeAll(outputs, { threads });
  return [{ Count: files.at(-1)!.rows }];
}

/** Keeps some rows, and groups them by each of `keys` in a run of its own. */
export async function cached({ path, keys, threads }: Work & { readonly keys: readonly string[] }): Promise<Answer> {
  const rows = await scan(path)
    .filter(col('l_quantity').gte(25))
    .select(...keys, 'l_extendedprice')
    .cache({ threads });
  let groups = 0;
  for (const key of keys) {
    const totals = rows.groupBy(key).agg({ total: col('l_extendedprice').sum() });
    groups += await totals.filter(col('total').gt(0)).count({ threads });
  }
  await rows.dispose();
  return [{ groups }];
}

/** Takes every row as an object, in arrays. */
export async function chunks({ path, threads }: Work): Promise<Answer> {
  const digest = new Digest();
  const rows = scanParquet(path).select(...COLUMNS);
  for await (const chunk of rows.chunks(1000, { threads })) for (const row of chunk) digest.add(row);
  return digest.answer;
}

/** Reads the body of a response to its end. */
export async function response({ path, threads }: Work): Promise<Answer> {
  let written = 0;
  const onProgress = ({ rows }: { rows: number }): void => {
    written = rows;
  };
  const { body } = await scanParquet(path).toResponse('csv', { threads, onProgress });
  await body!.pipeTo(new WritableStream());
  return [{ Count: written }];
}
