import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { encryptParquet } from '../encryption/encrypt-parquet.js';
import { checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import { runCold } from '../harness/job-process.js';
import { race } from '../harness/race.js';
import { MIB, mebibytes, milliseconds } from '../harness/units.js';
import { duckdb, spillwayMemory, spillwayNested, spillwayScan } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables, writeAtomically } from '../tpch/generate.js';
import { type Rewrite, rewritten } from '../tpch/rewrite.js';
import { duckdbOnEncrypted, duckdbOnLineitem } from './lineitem-sql.js';

const BUDGET = 64 * MIB;
const MONEY = { lineitem: 'decimal(15,2)', 'lineitem-doubles': 'float64' } as const;
type Table = keyof typeof MONEY;

const NESTED_ORDERS: Rewrite = {
  name: 'orders-nested',
  options: 'COMPRESSION snappy',
  query: `
    SELECT
      { lines: count(*)::INT, price: sum(l_extendedprice), comment: min(l_comment) } AS summary,
      list(l_partkey) AS parts,
      list({ quantity: l_quantity, price: l_extendedprice, mode: l_shipmode }) AS lines,
      map_from_entries(list(('line ' || l_linenumber, l_extendedprice))) AS prices
    FROM source
    GROUP BY l_orderkey`,
};

/** DuckDB's side of each function in `jobs/spillway-nested.ts`. Its lists count from 1. */
const NESTED_SQL = {
  structField: 'sum(summary.price) AS total',
  listOfNumbers: 'sum(len(parts)) AS items, sum(parts[2]) AS total',
  listOfStructs: 'sum(lines[2].quantity) AS quantity, sum(lines[2].price) AS price, max(lines[2].mode) AS mode',
  map: "sum(prices['line 2']) AS total",
};

async function formOf(table: Table, scale: number, rewrite: Rewrite): Promise<string> {
  return rewritten((await tpchTables([table], { scale }))[table], rewrite);
}

function nested(name: string, work: keyof typeof NESTED_SQL): Case {
  return {
    name: `nested, ${name}`,
    async measure({ scale, threads, runs }) {
      const path = await formOf('lineitem-doubles', scale, NESTED_ORDERS);
      const sql = `SELECT ${NESTED_SQL[work]} FROM read_parquet(${sqlText(path)})`;
      return race({
        engines: { DuckDB: duckdb('query', { sql, threads }), Spillway: spillwayNested(work, { path, threads }) },
        targets: [{ engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: 2 }],
        runs,
      });
    },
  };
}

/** It has no target: Node 20 lacks zstd, so there the decoder is JavaScript. */
const zstd: Case = {
  name: 'zstd, all 16 columns aggregated',
  async measure({ scale, threads, runs }) {
    const path = await formOf('lineitem', scale, { name: 'lineitem-zstd', options: 'COMPRESSION zstd' });
    const Spillway = spillwayScan('summarize', { location: path, money: MONEY.lineitem, threads });
    return race({ engines: { DuckDB: duckdbOnLineitem('summarize', path, threads), Spillway }, targets: [], runs });
  },
};

/** DuckDB is no target: without its httpfs extension, which is not downloaded, it decrypts with Mbed TLS and not OpenSSL. */
const encrypted: Case = {
  name: 'encrypted with AES-GCM, all 16 columns aggregated',
  async measure({ scale, threads, runs }) {
    const key = 'a key of 16 byte';
    // DuckDB 2.0 fails to authenticate this table's encrypted chunks if they have dictionaries, also when pyarrow wrote them.
    const options = 'PARQUET_VERSION V1, DICTIONARY_SIZE_LIMIT 0, COMPRESSION snappy';
    const plain = await formOf('lineitem', scale, { name: 'lineitem-no-dictionaries', options });
    const path = plain.replace(/\.parquet$/, '-encrypted.parquet');
    if (!existsSync(path)) {
      const bytes = encryptParquet(await readFile(plain), { footerKey: Buffer.from(key) });
      await writeAtomically(path, (draft) => writeFile(draft, bytes));
    }
    const scan = { money: MONEY.lineitem, threads };
    return race({
      engines: {
        DuckDB: duckdbOnEncrypted(path, key, threads),
        Spillway: spillwayScan('summarize', { ...scan, location: path, key }),
        'Spillway, plain file': spillwayScan('summarize', { ...scan, location: plain }),
      },
      targets: [{ engine: 'Spillway', against: 'Spillway, plain file', bound: 'at most', limit: 1.5 }],
      runs,
    });
  },
};

const LAYOUTS = {
  V1: 'PARQUET_VERSION V1',
  V2: 'PARQUET_VERSION V2',
  /** Without dictionaries, doubles are BYTE_STREAM_SPLIT and all else is in the delta encodings. */
  split: 'PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 1',
};

/** DuckDB makes each page of such a group as large as 100 MB. */
function oneRowGroup(table: Table, layout: keyof typeof LAYOUTS, codec: string): Case {
  return {
    name: `one row group of ${table} (${layout}, ${codec}), under ${BUDGET / MIB} MiB`,
    async measure({ scale, threads }) {
      const path = await formOf(table, scale, {
        name: `${table}-one-group-${layout}-${codec}`,
        options: `ROW_GROUP_SIZE 1_000_000_000, ${LAYOUTS[layout]}, COMPRESSION ${codec}`,
      });
      const reference = await runCold(duckdbOnLineitem('summarize', path, threads));
      const scan = { location: path, money: MONEY[table], memory: BUDGET, threads };
      const run = await runCold(spillwayMemory('watch', { ...scan, work: 'summarize' }));
      checkAnswer('Spillway', run.result.answer, reference.result);
      return {
        table: Object.entries({ DuckDB: reference, Spillway: run }).map(([engine, outcome]) => ({
          engine,
          'cold time': milliseconds(outcome.milliseconds),
          'peak RSS': mebibytes(outcome.peakRss),
        })),
        targets: [
          { name: 'peakMemory', value: run.result.peakMemory, bound: 'at most', limit: BUDGET, unit: mebibytes },
        ],
      };
    },
  };
}

/** Reading Parquet's other shapes, codecs and layouts. */
export const formats: readonly Case[] = [
  nested('a field of a struct', 'structField'),
  nested('a list of numbers', 'listOfNumbers'),
  nested('a list of structs', 'listOfStructs'),
  nested('a map', 'map'),
  zstd,
  encrypted,
  oneRowGroup('lineitem', 'V1', 'snappy'),
  oneRowGroup('lineitem-doubles', 'split', 'lz4_raw'),
  oneRowGroup('lineitem-doubles', 'V2', 'zstd'),
];
