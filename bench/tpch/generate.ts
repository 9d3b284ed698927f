import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openDuckDB } from '../duckdb.js';
import { RANDOM_MACROS } from '../random.js';
import { sqlText } from '../sql.js';
import { relations, sizesAt } from './relations.js';
import { TABLES, type TableName } from './tables.js';
import { TEXT_MACROS } from './text.js';

export type { TableName };

/** Which data to make, and where to keep it. */
export interface TpchOptions {
  /** TPC-H's scale factor: at 1, `lineitem` has 6M rows. */
  readonly scale: number;
  /** `bench/data` by default. Each scale gets a folder inside it. */
  readonly directory?: string;
}

const DEFAULT_DIRECTORY = fileURLToPath(new URL('../data', import.meta.url));

/**
 * The paths of TPC-H-shaped Parquet files, made now if they are not there yet. One scale always gives the same rows.
 *
 * @example
 * const { orders, lineitem } = await tpchTables(['orders', 'lineitem'], { scale: 0.01 });
 */
export async function tpchTables<Name extends TableName>(
  names: readonly Name[],
  { scale, directory = DEFAULT_DIRECTORY }: TpchOptions,
): Promise<Record<Name, string>> {
  const pathOf = (name: TableName) => join(directory, `sf${scale}`, `${name}.parquet`);
  const missing = names.filter((name) => !existsSync(pathOf(name)));
  if (missing.length > 0) await generate(missing, scale, pathOf);
  return Object.fromEntries(names.map((name) => [name, pathOf(name)])) as Record<Name, string>;
}

/** The paths of `count` files that hold the rows of `lineitem-doubles` between them, made now if need be. */
export async function lineitemPieces(count: number, options: TpchOptions): Promise<string[]> {
  const { 'lineitem-doubles': whole } = await tpchTables(['lineitem-doubles'], options);
  const paths = Array.from({ length: count }, (_, index) =>
    join(dirname(whole), `lineitem-doubles-in-${count}`, `${String(index).padStart(4, '0')}.parquet`),
  );
  if (paths.every(existsSync)) return paths;
  const { connection, close } = await openDuckDB();
  try {
    const counted = await connection.runAndReadAll(`SELECT count(*) FROM read_parquet(${sqlText(whole)})`);
    const rows = Math.ceil(Number(counted.getRows()[0]![0]) / count);
    for (const [index, path] of paths.entries()) {
      const piece = `
        SELECT * EXCLUDE (file_row_number) FROM read_parquet(${sqlText(whole)}, file_row_number = true)
        WHERE file_row_number >= ${index * rows} AND file_row_number < ${(index + 1) * rows}`;
      await writeAtomically(path, (draft) =>
        connection.run(`COPY (${piece}) TO ${sqlText(draft)} (FORMAT parquet, COMPRESSION snappy)`),
      );
    }
    return paths;
  } finally {
    close();
  }
}

async function generate(names: readonly TableName[], scale: number, pathOf: (name: TableName) => string) {
  const sizes = sizesAt(scale);
  const { connection, close } = await openDuckDB();
  try {
    await connection.run(RANDOM_MACROS + TEXT_MACROS + relations(sizes));
    for (const name of names) {
      await writeAtomically(pathOf(name), (draft) =>
        connection.run(`COPY (${TABLES[name](sizes)}) TO ${sqlText(draft)} (FORMAT parquet, COMPRESSION snappy)`),
      );
    }
  } finally {
    close();
  }
}

/** A file that exists is taken to be whole, so an interrupted or concurrent writer must never show a part of one. */
export async function writeAtomically(path: string, write: (draft: string) => Promise<unknown>): Promise<void> {
  const draft = `${path}.${randomUUID()}.partial`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await write(draft);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true, recursive: true });
  }
}
