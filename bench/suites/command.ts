// The `spillway` command against a script that has DuckDB do the same, each as a whole process.

import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AGAINST_DUCKDB } from '../chart/ratios.js';
import { openDuckDB } from '../duckdb.js';
import type { Case } from '../harness/case.js';
import { median } from '../harness/race.js';
import { geometricMean } from '../harness/race-queries.js';
import { atMost } from '../harness/report.js';
import { milliseconds, times } from '../harness/units.js';
import { timeWholeProcess } from '../harness/whole-process.js';
import { duckdb } from '../jobs/index.js';
import { TABLES } from '../queries/everyday/tables.js';
import { EVENT_COLUMNS, summarySql } from '../queries/exploring/index.js';
import { RANDOM_MACROS } from '../random.js';
import { sqlText } from '../sql.js';

const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const LIMIT = 1.5;

interface Task {
  readonly name: string;
  readonly words: readonly string[];
  readonly sql: string;
  /** The file that it writes. */
  readonly output?: string;
}

function tasksIn(folder: string): Task[] {
  const [csv, parquet] = [join(folder, 'events.csv'), join(folder, 'events.parquet')];
  function convert(name: string, from: string, to: string): Task {
    const output = join(folder, to);
    return {
      name,
      words: ['convert', from, output],
      sql: `COPY (FROM ${sqlText(from)}) TO ${sqlText(output)}`,
      output,
    };
  }
  return [
    { name: 'head of Parquet', words: ['head', parquet], sql: `FROM ${sqlText(parquet)} LIMIT 10` },
    { name: 'schema of CSV', words: ['schema', csv], sql: `DESCRIBE FROM ${sqlText(csv)}` },
    { name: 'count of CSV', words: ['count', csv], sql: `SELECT count(*) FROM ${sqlText(csv)}` },
    {
      name: 'describe of Parquet',
      words: ['describe', parquet],
      sql: summarySql(sqlText(parquet), EVENT_COLUMNS, false),
    },
    convert('CSV to Parquet', csv, 'out.parquet'),
    convert('Parquet to CSV', parquet, 'out.csv'),
  ];
}

function timeCommand(words: readonly string[], threads: number): number {
  const start = performance.now();
  execFileSync(process.execPath, [COMMAND, ...words, '--threads', String(threads)]);
  return performance.now() - start;
}

/** `share` is the input's part of the five million events at scale 1. */
function caseOf(name: string, share: number): Case {
  return {
    name,
    async measure({ scale, threads, runs, query }) {
      const folder = await mkdtemp(join(tmpdir(), 'spillway-command-'));
      const { connection, close } = await openDuckDB();
      const countIn = async (path: string): Promise<unknown> =>
        (await connection.runAndReadAll(`SELECT count(*) FROM ${sqlText(path)}`)).getRows()[0]![0];
      try {
        const [csv, parquet] = ['events.csv', 'events.parquet'].map((file) => sqlText(join(folder, file)));
        await connection.run(`${RANDOM_MACROS} COPY (${TABLES.events.rows(scale * share)}) TO ${parquet}`);
        await connection.run(`COPY (FROM ${parquet}) TO ${csv}`);
        const rows = await countIn(join(folder, 'events.parquet'));
        const results = [];
        for (const { name, words, sql, output } of tasksIn(folder).filter((task) => query.test(task.name))) {
          const [peer, own]: [number[], number[]] = [[], []];
          for (let round = 0; round < runs; round++) {
            peer.push((await timeWholeProcess(duckdb('query', { sql, threads }))).milliseconds);
            own.push(timeCommand(words, threads));
          }
          if (output && (await countIn(output)) !== rows) throw new Error(`"${name}" lost or added rows.`);
          results.push({ name, peer: median(peer), own: median(own), ratio: median(own) / median(peer) });
        }
        return {
          table: results.map(({ name, peer, own, ratio }) => ({
            task: name,
            DuckDB: milliseconds(peer),
            Spillway: milliseconds(own),
            ratio: times(ratio),
          })),
          targets: [
            atMost(`${AGAINST_DUCKDB}, geometric mean`, geometricMean(results.map(({ ratio }) => ratio)), 1, times),
            ...results.map(({ name, ratio }) => atMost(name, ratio, LIMIT, times)),
          ],
        };
      } finally {
        close();
        await rm(folder, { recursive: true });
      }
    },
  };
}

/** The wall time of the command, from its start to its exit. */
export const command: readonly Case[] = [caseOf('small', 0.001), caseOf('large', 0.4)];
