import type { Case } from '../harness/case.js';
import { runCold } from '../harness/job-process.js';
import { race } from '../harness/race.js';
import { MIB, mebibytes, milliseconds, times } from '../harness/units.js';
import { arrow, duckdb, hyparquet, parquetWasm, spillwayRows } from '../jobs/index.js';
import { checkSql } from '../jobs/made-rows.js';
import { tpchTables } from '../tpch/generate.js';

const OBJECTS_AT_SCALE_1 = 500_000;
/** Far enough apart that no two kept rows come from one batch of row objects. */
const KEEP_EVERY = 2000;
/** The delay is promised for this many, whatever the command line asks for. */
const SORT_THREADS = 2;
const SORT_BUDGET = 64 * MIB;

const bytes = (value: number): string => `${value.toFixed(0)} B`;

async function lineitem(scale: number): Promise<string> {
  return (await tpchTables(['lineitem-doubles'], { scale }))['lineitem-doubles'];
}

const reading: Case = {
  name: '7 columns as row objects',
  async measure({ scale, threads, runs }) {
    const path = await lineitem(scale);
    const peers = {
      DuckDB: duckdb('rows', { path, threads }),
      hyparquet: hyparquet('rows', { path }),
      'parquet-wasm': parquetWasm('rows', { path }),
    };
    return race<string>({
      engines: { ...peers, Spillway: spillwayRows('read', { path, threads }) },
      targets: Object.keys(peers).map((engine) => ({ engine, against: 'Spillway', bound: 'at least', limit: 2 })),
      runs,
    });
  },
};

const keeping: Case = {
  name: 'what a kept row holds on to',
  async measure({ scale, threads }) {
    const { result } = await runCold(spillwayRows('keep', { path: await lineitem(scale), threads, every: KEEP_EVERY }));
    return {
      table: [{ 'rows kept': String(result.rows), each: bytes(result.bytesPerRow) }],
      targets: [{ name: 'memory for each', value: result.bytesPerRow, bound: 'at most', limit: 4096, unit: bytes }],
    };
  },
};

/** DuckDB only gives the answer. */
const building: Case = {
  name: 'objects to a table',
  measure({ scale, runs }) {
    const length = Math.ceil(scale * OBJECTS_AT_SCALE_1);
    return race({
      engines: {
        DuckDB: duckdb('query', { sql: checkSql(length), threads: 1 }),
        tableFromJSON: arrow('build', { length }),
        fromRows: spillwayRows('build', { length }),
      },
      targets: [{ engine: 'tableFromJSON', against: 'fromRows', bound: 'at least', limit: 3 }],
      runs,
    });
  },
};

const delay: Case = {
  name: 'the event loop while a sort spills',
  async measure({ scale }) {
    const path = await lineitem(scale);
    const { result, milliseconds: time } = await runCold(
      spillwayRows('sortAndWatch', { path, threads: SORT_THREADS, memory: SORT_BUDGET }),
    );
    if (result.spilledBytes === 0) throw new Error('The sort did not spill. Use a larger scale.');
    return {
      table: [
        {
          rows: String(result.rows),
          'cold time': milliseconds(time),
          spilled: mebibytes(result.spilledBytes),
          'median delay': milliseconds(result.median),
          'longest delay': milliseconds(result.most),
        },
      ],
      targets: [{ name: 'p99 delay', value: result.p99, bound: 'at most', limit: 20, unit: milliseconds }],
    };
  },
};

const small: Case = {
  name: '10,000 pipelines of 1,000 rows',
  async measure() {
    const { looks, workers } = (await runCold(spillwayRows('runMany', { pipelines: 10_000, length: 1000 }))).result;
    const growth = (key: 'live' | 'rss'): number => looks.at(-1)![key] / looks[0]![key];
    return {
      table: looks.map(({ done, each, live, rss }) => ({
        pipelines: String(done),
        'mean time': milliseconds(each),
        reachable: mebibytes(live),
        RSS: mebibytes(rss),
      })),
      targets: [
        { name: 'workers started', value: workers, bound: 'at most', limit: 0, unit: String },
        { name: 'reachable memory, last / first', value: growth('live'), bound: 'at most', limit: 1.1, unit: times },
        { name: 'RSS, last / first', value: growth('rss'), bound: 'at most', limit: 1.1, unit: times },
      ],
    };
  },
};

const streamed: Case = {
  name: '100,000 runs through rows() and toReadable(), half of them broken off',
  async measure() {
    const looks = (await runCold(spillwayRows('streamMany', { runs: 100_000 }))).result;
    const growth = looks.at(-1)!.live / looks[0]!.live;
    return {
      table: looks.map(({ done, live }) => ({ runs: String(done), reachable: mebibytes(live) })),
      targets: [{ name: 'reachable memory, last / first', value: growth, bound: 'at most', limit: 1.1, unit: times }],
    };
  },
};

/** Row objects in and out, and what running inside an application costs it. */
export const rows: readonly Case[] = [reading, keeping, building, delay, small, streamed];
