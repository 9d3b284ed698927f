// Delta Lake and Iceberg tables around the same Parquet files of `lineitem`, whole and with a tenth of the rows deleted.
import { link, mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { openDuckDB } from '../duckdb.js';
import { sqlText } from '../sql.js';
import { lineitemPieces } from '../tpch/generate.js';
import { lineitemSchema } from '../tpch/queries/tables.js';
import { DeltaLogWriter } from './delta-log.js';
import { IcebergWriter, numbered } from './iceberg-metadata.js';

const FILES = 12;
/** Picks the deleted rows at random, so that they form no runs. */
export const IS_DELETED = 'hash(l_orderkey, l_linenumber) % 10 = 0';

function typesWith(int: string): Record<string, string> {
  const names: Record<string, string> = { int64: 'long', int32: int, float64: 'double' };
  return Object.fromEntries(
    Object.entries(lineitemSchema('float64')).map(([name, type]) => [name, names[type] ?? type]),
  );
}

/** The plain files' glob, the Delta tables' folders and the Iceberg tables' metadata files. */
export type LineitemTables = Record<
  'plain' | 'delta' | 'iceberg' | 'deltaVectors' | 'icebergVectors' | 'icebergPositions',
  string
>;

/** They are made anew each time, since Iceberg's metadata holds absolute paths. */
export async function lineitemTables(scale: number): Promise<LineitemTables> {
  const pieces = await lineitemPieces(FILES, { scale });
  const root = `${dirname(pieces[0]!)}-tables`;
  await rm(root, { recursive: true, force: true });
  const { connection, close } = await openDuckDB();
  const rowsOf = (path: string): string => `read_parquet(${sqlText(path)}, file_row_number = true)`;
  const numbers = async (sql: string): Promise<number[]> =>
    (await connection.runAndReadAll(sql)).getColumns()[0]!.map(Number);

  async function folderWithFiles(name: string): Promise<string> {
    await mkdir(join(root, name), { recursive: true });
    for (const path of pieces) await link(path, join(root, name, basename(path)));
    return join(root, name);
  }

  try {
    const files: { path: string; name: string; rows: number; deleted: number[] }[] = [];
    for (const path of pieces) {
      const [rows] = await numbers(`SELECT count(*) FROM ${rowsOf(path)}`);
      const deleted = await numbers(`SELECT file_row_number FROM ${rowsOf(path)} WHERE ${IS_DELETED}`);
      files.push({ path, name: basename(path), rows: rows!, deleted });
    }

    async function delta(name: string, hasVectors: boolean): Promise<string> {
      const log = new DeltaLogWriter(await folderWithFiles(name));
      const adds = files.map(({ name, rows, deleted }) =>
        log.add(name, {
          stats: `{"numRecords":${rows}}`,
          ...(hasVectors && { deletionVector: log.storeVector(deleted) }),
        }),
      );
      log.commit([
        ...DeltaLogWriter.setup(typesWith('integer'), { features: hasVectors ? ['deletionVectors'] : [] }),
        ...adds,
      ]);
      return log.folder;
    }

    async function iceberg(name: string, deletes?: 'vectors' | 'positions'): Promise<string> {
      const table = new IcebergWriter(await folderWithFiles(name), numbered(typesWith('int')));
      const records = deletes === 'vectors' ? files.map(({ name, deleted }) => table.storeVector(name, deleted)) : [];
      for (const { path, name, deleted } of deletes === 'positions' ? files : []) {
        const [file_path, dataFile] = [`deletes-${name}`, table.pathOf(name)];
        const positions = `SELECT ${sqlText(dataFile)} AS file_path, file_row_number AS pos FROM ${rowsOf(path)} WHERE ${IS_DELETED}`;
        await connection.run(`COPY (${positions}) TO ${sqlText(table.pathOf(file_path))}`);
        // As in Spark, each has the deletes of one file, and says so by the bounds of its paths.
        const bounds = [{ key: 2147483546, value: Buffer.from(dataFile) }];
        records.push({
          file_path,
          content: 1,
          record_count: deleted.length,
          lower_bounds: bounds,
          upper_bounds: bounds,
        });
      }
      const data = files.map(({ name, rows }) => ({ file_path: name, record_count: rows }));
      await table.commit({ files: data }, ...(deletes ? [{ files: records }] : []));
      return table.save();
    }

    return {
      plain: join(dirname(pieces[0]!), '*.parquet'),
      delta: await delta('delta', false),
      deltaVectors: await delta('delta-vectors', true),
      iceberg: await iceberg('iceberg'),
      icebergVectors: await iceberg('iceberg-vectors', 'vectors'),
      icebergPositions: await iceberg('iceberg-positions', 'positions'),
    };
  } finally {
    close();
  }
}
