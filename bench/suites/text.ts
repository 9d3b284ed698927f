import { join } from 'node:path';
import { queryAll } from '../duckdb.js';
import { checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import { JobProcess } from '../harness/job-process.js';
import { median, race } from '../harness/race.js';
import { atMost } from '../harness/report.js';
import { mebibytes, milliseconds, times } from '../harness/units.js';
import { duckdb, spillwayText } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { inFolder, type TextInput, writeEvents } from './text-files.js';

const CSV: TextInput = { format: 'csv', rows: 2_000_000 };
const FLAT: TextInput = { format: 'flat', rows: 1_000_000 };
const NESTED: TextInput = { format: 'nested', rows: 1_000_000 };

const GROWTH = { size: 10, time: 12, memory: '64MiB' } as const;

const WARM_UP_RUNS = 2;

const tableOf = ({ format }: TextInput, path: string): string =>
  `${format === 'csv' ? 'read_csv' : 'read_json'}(${sqlText(path)})`;

function groupingSql(input: TextInput, path: string): string {
  const [country, amount] = input.format === 'nested' ? ['"user".country', 'cart.amount'] : ['country', 'amount'];
  return `SELECT ${country} AS country, count(*) AS events, sum(${amount}) AS amount
    FROM ${tableOf(input, path)} GROUP BY ALL ORDER BY 1`;
}

const targetsOf = (limit: number) => [{ engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit }] as const;

function grouping(name: string, input: TextInput, limit: number): Case {
  return {
    name: `${name}, grouping`,
    measure: ({ scale, threads, runs }) =>
      inFolder(async (folder) => {
        const path = await writeEvents(folder, input, scale);
        const DuckDB = duckdb('query', { sql: groupingSql(input, path), threads });
        const Spillway = spillwayText('group', { format: input.format, path, threads });
        return race({ engines: { DuckDB, Spillway }, targets: targetsOf(limit), runs });
      }),
  };
}

function conversion(name: string, input: TextInput, limit: number): Case {
  return {
    name: `${name}, to Parquet`,
    measure: ({ scale, threads, runs }) =>
      inFolder(async (folder) => {
        const path = await writeEvents(folder, input, scale);
        const [reference, target] = [join(folder, 'duckdb.parquet'), join(folder, 'spillway.parquet')];
        const sql = `COPY (FROM ${tableOf(input, path)}) TO ${sqlText(reference)} (COMPRESSION snappy)`;
        const Spillway = spillwayText('convert', { format: input.format, path, target, threads });
        const engines = { DuckDB: duckdb('query', { sql, threads }), Spillway };
        const report = await race({ engines, targets: targetsOf(limit), runs });
        // As text, since the two may choose different widths and units for the same values.
        const digestOf = (file: string): string =>
          `SELECT count(*), sum(hash(rows::VARCHAR)) FROM read_parquet(${sqlText(file)}, file_row_number = true) AS rows`;
        const [expected, actual] = await queryAll([reference, target].map(digestOf));
        checkAnswer('Spillway', actual!, expected!);
        return report;
      }),
  };
}

function growth(name: string, input: TextInput): Case {
  const { size, time, memory } = GROWTH;
  return {
    name: `${name}, ${size} times the size under ${memory}`,
    measure: ({ scale, threads, runs }) =>
      inFolder(async (folder) => {
        const measured = [];
        for (const factor of [1, size]) {
          const path = await writeEvents(folder, input, factor * scale);
          const job = spillwayText('group', { format: input.format, path, threads, memory });
          const child = await JobProcess.start(job);
          const outcomes = [];
          try {
            for (let run = 0; run < WARM_UP_RUNS + runs; run++) outcomes.push(await child.run());
          } finally {
            await child.stop();
          }
          outcomes.splice(0, WARM_UP_RUNS);
          const [expected] = await queryAll([groupingSql(input, path)]);
          checkAnswer('Spillway', outcomes[0]!.result, expected!);
          const { peakRss } = outcomes.at(-1)!;
          measured.push({ factor, peakRss, time: median(outcomes.map((outcome) => outcome.milliseconds)) });
        }
        return {
          table: measured.map((row) => ({
            size: times(row.factor),
            median: milliseconds(row.time),
            'peak RSS': mebibytes(row.peakRss),
          })),
          targets: [atMost('growth of the time', measured[1]!.time / measured[0]!.time, time, times)],
        };
      }),
  };
}

const both = (name: string, input: TextInput, groupingLimit: number, conversionLimit = groupingLimit): Case[] => [
  grouping(name, input, groupingLimit),
  conversion(name, input, conversionLimit),
];

/** Raw text, with no schema declared. */
export const text: readonly Case[] = [
  ...both('CSV', CSV, 0.6, 0.7),
  ...both('gzipped CSV', { ...CSV, isGzipped: true }, 0.5),
  ...both('flat NDJSON', FLAT, 1),
  ...both('nested NDJSON', NESTED, 1),
  grouping('2,000 small CSV files', { ...CSV, rows: 1_000_000, files: 2000 }, 1),
  grouping('2,000 small gzipped NDJSON files', { ...FLAT, isGzipped: true, files: 2000 }, 1),
  grouping('a CSV file of 20,000 rows', { ...CSV, rows: 20_000 }, 1),
  growth('CSV', CSV),
  growth('nested NDJSON', NESTED),
];
