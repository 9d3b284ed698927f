import { readFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { icebergRead } from 'icebird';
import type { Answer } from '../harness/answer.js';
import { Q6_COLUMNS, revenueOf } from './q6-loop.js';

// icebird reads only through `fetch`, which here takes paths and never uses the network.
globalThis.fetch = async (path, init) => {
  const bytes = await readFile(String(path));
  const [, first, last] = /(\d+)-(\d*)/.exec(new Headers(init?.headers).get('range') ?? '') ?? [];
  if (first === undefined) return new Response(bytes);
  return new Response(bytes.subarray(Number(first), last ? Number(last) + 1 : undefined), { status: 206 });
};

/** It has no filters and no choice of columns, and gives every row as an object. */
export async function q6({ location }: { readonly location: string }): Promise<Answer> {
  const rows = await icebergRead({ tableUrl: dirname(dirname(location)), metadataFileName: basename(location) });
  const numberOf = (value: Date | number): number => (value instanceof Date ? value.getTime() / 86_400_000 : value);
  return [{ revenue: revenueOf(Q6_COLUMNS.map((name) => rows.map((row) => numberOf(row[name])))) }];
}
