import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Case } from '../harness/case.js';
import { runCold, withJob } from '../harness/job-process.js';
import { race } from '../harness/race.js';
import type { Report } from '../harness/report.js';
import { mebibytes, percent } from '../harness/units.js';
import { duckdb, s3Server, spillwayLookup } from '../jobs/index.js';
import type { Lookup } from '../jobs/spillway-lookup.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';

const ORDERS_AT_SCALE_1 = 1_500_000;
const MOST_READ = 0.05;
/** The first pages of a chunk need its dictionary and the later ones may not, so several places are tried. */
const PLACES = [0.01, 0.3, 0.6, 0.99];

async function keyAt(path: string, row: number): Promise<bigint> {
  const sql = `SELECT o_orderkey FROM ${sqlText(path)} LIMIT 1 OFFSET ${Math.floor(row)}`;
  return (await runCold(duckdb('query', { sql, threads: 1 }))).result[0]!.o_orderkey as bigint;
}

/** DuckDB reads the file in both cases, since it needs a download to read S3. */
async function compare(path: string, keys: readonly bigint[], s3: Lookup['s3'], threads: number, runs: number) {
  const { size } = await stat(path);
  const key = keys[keys.length >> 1]!;
  const sources = {
    'Spillway (file)': { location: path, threads },
    'Spillway (S3)': { location: 's3://tpch/orders.parquet', s3, threads },
  };
  const { table } = await race<string>({
    engines: {
      DuckDB: duckdb('query', { sql: `FROM ${sqlText(path)} WHERE o_orderkey = ${key}`, threads }),
      ...Object.fromEntries(
        Object.entries(sources).map(([name, at]) => [name, spillwayLookup('lookUp', { ...at, key })]),
      ),
    },
    targets: [],
    runs,
  });
  const worst = new Map<string, { bytesRead: number; requests: number }>();
  for (const [name, source] of Object.entries(sources)) {
    for (const key of keys) {
      const { result } = await runCold(spillwayLookup('measure', { ...source, key }));
      if (result.bytesRead > (worst.get(name)?.bytesRead ?? 0)) worst.set(name, result);
    }
  }
  return {
    table: table.map((row) => {
      const stats = worst.get(row.engine!);
      return { ...row, 'most read': stats ? mebibytes(stats.bytesRead) : '', GETs: String(stats?.requests || '') };
    }),
    targets: [...worst].map(([name, { bytesRead }]) => ({
      name: `share of ${mebibytes(size)} read by ${name}`,
      value: bytesRead / size,
      bound: 'at most',
      limit: MOST_READ,
      unit: percent,
    })),
  } satisfies Report;
}

function pointLookup(name: string, part: number): Case {
  return {
    name,
    async measure({ scale, threads, runs }) {
      const { orders } = await tpchTables(['orders'], { scale });
      const folder = await mkdtemp(join(tmpdir(), 'spillway-lookup-'));
      try {
        const [path, rows] = [join(folder, 'orders.parquet'), Math.floor(part * scale * ORDERS_AT_SCALE_1)];
        await runCold(spillwayLookup('rewrite', { from: orders, to: path, rows }));
        const keys = await Promise.all(PLACES.map((place) => keyAt(path, place * rows)));
        const server = s3Server('serve', { bucket: 'tpch', files: { 'orders.parquet': path } });
        return await withJob(server, ({ result: s3 }) => compare(path, keys, s3, threads, runs));
      } finally {
        await rm(folder, { recursive: true });
      }
    },
  };
}

/** Finding one row of a sorted file by its page index. */
export const lookup: readonly Case[] = [
  pointLookup('one of all orders', 1),
  pointLookup('one of half the orders', 1 / 2),
];
