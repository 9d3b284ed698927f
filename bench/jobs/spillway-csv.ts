import type { Table } from 'apache-arrow';
import { from, scanCsv } from 'spillway';
import type { Answer } from '../harness/answer.js';
import { digest, type Item } from './csv-rows.js';

/** One thread, as the peers have. */
const OPTIONS = { threads: 1 };

export function read({ path }: { readonly path: string }): Promise<Answer> {
  return digest(scanCsv<Item>(path).rows(OPTIONS), (row) => row);
}

let loaded: Table | undefined;

/** The warm-up loads the rows. */
export async function write({ path, target }: { readonly path: string; readonly target: string }): Promise<Answer> {
  loaded ??= await scanCsv(path).toTable(OPTIONS);
  const { rows } = await from(loaded).writeCsv(target, OPTIONS);
  return [{ Count: rows }];
}
