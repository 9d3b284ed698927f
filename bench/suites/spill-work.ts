// The work of the spill suite in SQL, and the data that it needs.
import { join } from 'node:path';
import { openDuckDB } from '../duckdb.js';
import type { Answer } from '../harness/answer.js';
import type { Files, WorkName } from '../jobs/spillway-spill.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';

interface Work {
  /** Makes the files that it reads, in `folder` unless they are worth keeping. */
  prepare(scale: number, folder: string): Promise<Files>;
  /** Each path is given as a SQL literal. */
  sql(files: Files): string;
  /** The operators that must have spilled, at a scale of 1 or more, for the work to have shown anything. */
  readonly spills: readonly string[];
}

async function ask(sql: string): Promise<Answer> {
  const { connection, close } = await openDuckDB();
  try {
    return (await connection.runAndReadAll(sql)).getRowObjectsJS();
  } finally {
    close();
  }
}

function generated(queries: (scale: number) => Record<string, string>): Work['prepare'] {
  return async (scale, folder) => {
    const files: Record<string, string> = {};
    for (const [name, query] of Object.entries(queries(scale))) {
      files[name] = join(folder, `${name}.parquet`);
      await ask(`COPY (${query}) TO ${sqlText(files[name])}`);
    }
    return files;
  };
}

const numbers = (count: number): string => `range(${Math.ceil(count)}) AS numbers(i)`;
const lineitem: Work['prepare'] = (scale) => tpchTables(['lineitem'], { scale });
const withOrders: Work['prepare'] = (scale) => tpchTables(['lineitem', 'orders'], { scale });

/** 160 MiB on each side. Every pair is tested, so it is the pairs that follow the scale. */
const oneKey = (scale: number, step: number): string =>
  `SELECT 1 AS key, ${step} * i AS n, repeat(md5((${step} * i)::VARCHAR), 320) AS padding FROM ${numbers(2 ** 14 * Math.sqrt(scale))}`;

/** Strings of 1 MiB, of which some come twice. */
const longStrings = generated((scale) => ({
  long: `SELECT i AS id, repeat(md5((i % ${Math.ceil(150 * scale)})::VARCHAR), ${2 ** 15}) AS text FROM ${numbers(200 * scale)}`,
}));

const groupSizes = (file: string | undefined, key: string): string =>
  `SELECT count(*) AS groups, sum(size) AS rows, max(size) AS largest FROM (SELECT count(*) AS size FROM ${file} GROUP BY ${key})`;

const SORT_KEYS = 'l_shipdate, l_extendedprice, l_orderkey';

export const WORK: Readonly<Record<WorkName, Work>> = {
  sort: {
    prepare: lineitem,
    sql: ({ lineitem, target }) => `COPY (FROM ${lineitem} ORDER BY ${SORT_KEYS}) TO ${target} (COMPRESSION snappy)`,
    spills: ['sort'],
  },
  join: {
    prepare: withOrders,
    sql: ({ lineitem, orders }) => `SELECT count(*) AS rows, count(*) FILTER (l_comment < o_comment) AS before
      FROM ${lineitem} JOIN ${orders} ON l_orderkey = o_orderkey`,
    spills: ['join build', 'join'],
  },
  group: { prepare: lineitem, sql: ({ lineitem }) => groupSizes(lineitem, 'l_comment'), spills: ['partial aggregate'] },
  giantKey: {
    prepare: generated((scale) => ({ left: oneKey(scale, 3), right: oneKey(scale, 5) })),
    sql: ({ left, right }) => `SELECT count(*) AS rows, sum(l.n) AS lefts, sum(r.n) AS rights,
        count(*) FILTER (l.padding < r.padding) AS before
      FROM ${left} AS l FULL JOIN ${right} AS r ON l.key = r.key AND l.n >= r.n AND l.n <= r.n + 1`,
    spills: ['join build', 'join', 'join partitions'],
  },
  distinctKeys: {
    prepare: generated((scale) => ({ keys: `SELECT (hash(i) >> 1)::BIGINT AS key FROM ${numbers(20e6 * scale)}` })),
    sql: ({ keys }) => groupSizes(keys, 'key'),
    spills: ['partial aggregate'],
  },
  sortLong: {
    prepare: longStrings,
    sql: ({ long }) => `SELECT id, text < '8' AS low FROM ${long} ORDER BY text, id`,
    spills: ['sort'],
  },
  joinLong: {
    prepare: longStrings,
    sql: ({ long }) => `SELECT count(*) AS rows, sum(l.id * r.id) AS products, count(*) FILTER (text < '8') AS low
      FROM ${long} AS l JOIN ${long} AS r USING (text)`,
    spills: ['join build', 'join'],
  },
  groupLong: { prepare: longStrings, sql: ({ long }) => groupSizes(long, 'text'), spills: ['partial aggregate'] },
  allThree: {
    prepare: withOrders,
    sql: ({ lineitem, orders }) => `SELECT count(*) AS rows,
        arg_min(l_orderkey, (note, o_comment, l_orderkey)) AS head, arg_max(l_orderkey, (note, o_comment, l_orderkey)) AS tail
      FROM (SELECT l_orderkey, o_comment, max(l_comment) AS note FROM ${lineitem} JOIN ${orders} ON l_orderkey = o_orderkey GROUP BY ALL)`,
    spills: ['join build', 'partial aggregate', 'sort'],
  },
};

/** The same for two sorted files if they have the same rows, and the same keys in each place. */
export function digestOfSorted(path: string): Promise<Answer> {
  return ask(`SELECT
    (SELECT sum(hash(rows)) FROM read_parquet(${sqlText(path)}) AS rows) AS rows,
    (SELECT sum(hash(${SORT_KEYS}, file_row_number)) FROM read_parquet(${sqlText(path)}, file_row_number = true)) AS places`);
}
