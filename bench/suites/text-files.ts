// Made-up events of a web shop, as DuckDB writes them to text.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { queryAll } from '../duckdb.js';
import { sqlText } from '../sql.js';

export interface TextInput {
  readonly format: 'csv' | 'flat' | 'nested';
  /** At scale 1. */
  readonly rows: number;
  readonly isGzipped?: boolean;
  /** Into how many files the rows are divided, if not one. */
  readonly files?: number;
}

const choice = (salt: number, ...texts: string[]): string =>
  `[${texts.map(sqlText)}][1 + (hash(id, ${salt}) % ${texts.length})::INT]`;
const below = (salt: number, limit: number): string => `(hash(id, ${salt}) % ${limit})::BIGINT`;

const VALUES = `id, TIMESTAMP '2026-01-01' + to_seconds(3 * id + ${below(1, 3)}) AS seen, ${below(2, 200_000)} AS user_id,
  ${choice(3, 'US', 'DE', 'FR', 'GB', 'BR', 'IN', 'JP', 'MX', 'PL', 'KE')} AS country,
  '/' || ${choice(4, 'shop', 'search', 'help', 'account')} || '/item-' || ${below(5, 50_000)} AS page,
  ${below(6, 100_000)} / 100 AS amount, ${below(7, 9)} + 1 AS quantity, ${below(8, 4)} = 0 AS is_new,
  CASE WHEN ${below(9, 3)} > 0 THEN ${choice(10, 'leave at the door', 'gift, no receipt', 'a "small" café order', 'call first')} END AS note`;

const NESTED = `id, seen, { id: user_id, country: country, is_new: is_new } AS user, page,
  { amount: amount, items: list_transform(range(quantity % 4), lambda n: { sku: 'sku-' || (user_id + n), count: n + 1 }) } AS cart,
  string_split(coalesce(note, 'none'), ' ') AS tags`;

/** Does some work in a folder of its own, which is then removed. */
export async function inFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Writes the events, and returns the path or glob that reads them. */
export async function writeEvents(folder: string, input: TextInput, scale: number): Promise<string> {
  const { format, isGzipped, files } = input;
  const rows = Math.ceil(scale * input.rows);
  const name = join(folder, `events-${format}-${rows}.${format === 'csv' ? 'csv' : 'json'}${isGzipped ? '.gz' : ''}`);
  const columns = format === 'nested' ? NESTED : '*';
  const options = `FORMAT ${format === 'csv' ? 'csv' : 'json'}, COMPRESSION ${isGzipped ? 'gzip' : 'uncompressed'}`;
  const copy = (from: number, to: number, path: string): string =>
    `COPY (SELECT ${columns} FROM (SELECT ${VALUES} FROM range(${from}, ${to}) AS ids(id))) TO ${sqlText(path)} (${options})`;
  const boundOf = (file: number): number => Math.floor((file * rows) / (files ?? 1));
  const pathOf = (part: string): string => (files ? name.replace('events-', `${part}-events-`) : name);
  await queryAll(
    Array.from({ length: files ?? 1 }, (_, file) => copy(boundOf(file), boundOf(file + 1), pathOf(String(1e6 + file)))),
  );
  return pathOf('*');
}
