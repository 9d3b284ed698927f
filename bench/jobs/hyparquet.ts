import {
  asyncBufferFromFile,
  asyncBufferFromUrl,
  parquetMetadataAsync,
  parquetRead,
  parquetReadObjects,
  parquetScan,
} from 'hyparquet';
import type { Answer } from '../harness/answer.js';
import { Q6_COLUMNS as columns, revenueOf } from './q6-loop.js';
import { COLUMNS, Digest } from './row-digest.js';

const parsers = { dateFromDays: (days: number) => days };

/** TPC-H Q6 over doubles, as fast as hyparquet allows: whole columns, dates left as days, and a plain loop. */
export async function q6({ path }: { readonly path: string }): Promise<Answer> {
  const scan = await parquetScan({ file: await asyncBufferFromFile(path), columns, parsers });
  let revenue = 0;
  for (const range of scan.ranges) {
    const read = (column: string) => scan.readColumn({ column, ...range }) as Promise<ArrayLike<number>>;
    revenue += revenueOf(await Promise.all(columns.map(read)));
  }
  return [{ revenue }];
}

/** The same over HTTP, by the call that merges neighbouring ranges and starts them all at once. */
export async function q6FromUrl(source: { readonly url: string; readonly byteLength: number }): Promise<Answer> {
  // DuckDB writes each chunk of these columns as one page, so their pieces line up.
  const waiting = new Map<number, Map<string, ArrayLike<number>>>();
  let revenue = 0;
  await parquetRead({
    file: await asyncBufferFromUrl(source),
    columns,
    parsers,
    onChunk({ columnName, columnData, rowStart }) {
      const pieces = (waiting.get(rowStart) ?? new Map()).set(columnName, columnData);
      waiting.set(rowStart, pieces);
      if (pieces.size < columns.length) return;
      revenue += revenueOf(columns.map((column) => pieces.get(column)));
      waiting.delete(rowStart);
    },
  });
  return [{ revenue }];
}

/** Takes every row as an object, a row group at a time so that memory stays flat. */
export async function rows({ path }: { readonly path: string }): Promise<Answer> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  const digest = new Digest();
  let rowEnd = 0;
  for (const group of metadata.row_groups) {
    const rowStart = rowEnd;
    rowEnd += Number(group.num_rows);
    for (const row of await parquetReadObjects({ file, metadata, columns: [...COLUMNS], rowStart, rowEnd }))
      digest.add(row);
  }
  return digest.answer;
}
