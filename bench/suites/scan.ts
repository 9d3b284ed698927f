import type { Case, Settings } from '../harness/case.js';
import { race, type TimeTarget } from '../harness/race.js';
import { hyparquet, parquetWasm, spillwayScan } from '../jobs/index.js';
import { tpchTables } from '../tpch/generate.js';
import { withNulls, writtenByPyarrow } from '../tpch/variants.js';
import { duckdbOnLineitem, type LineitemWork } from './lineitem-sql.js';

const MONEY = {
  doubles: { table: 'lineitem-doubles', type: 'float64' },
  decimals: { table: 'lineitem', type: 'decimal(15,2)' },
} as const;

type Money = keyof typeof MONEY;

const ONE_THREAD = 'Spillway (1 thread)';
const TIME_TARGET: TimeTarget<string> = { engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: 1 };
const SPEED_UP_TARGET: TimeTarget<string> = { engine: ONE_THREAD, against: 'Spillway', bound: 'at least', limit: 1.6 };

async function prepare(work: LineitemWork, money: Money, { scale, threads }: Settings) {
  const { table, type } = MONEY[money];
  const { [table]: path } = await tpchTables([table], { scale });
  const spillway = (threads: number) => spillwayScan(work, { location: path, money: type, threads });
  return { path, spillway, engines: { DuckDB: duckdbOnLineitem(work, path, threads), Spillway: spillway(threads) } };
}

function query(work: 'q1' | 'q6', money: Money): Case {
  return {
    name: `${work.toUpperCase()}, ${money}`,
    async measure(settings) {
      const { path, spillway, engines } = await prepare(work, money, settings);
      const parallel = settings.threads > 1;
      return race<string>({
        engines: {
          ...engines,
          ...(parallel && { [ONE_THREAD]: spillway(1) }),
          ...(work === 'q6' &&
            money === 'doubles' && {
              hyparquet: hyparquet('q6', { path }),
              'parquet-wasm': parquetWasm('q6', { path }),
            }),
        },
        targets: parallel ? [TIME_TARGET, SPEED_UP_TARGET] : [TIME_TARGET],
        runs: settings.runs,
      });
    },
  };
}

/** A query over the decimals in another form, which only pyarrow's absence can leave unmade. */
function variant(work: 'q1' | 'q6', name: string, make: (lineitem: string) => Promise<string | undefined>): Case {
  return {
    name: `${work.toUpperCase()}, ${name}`,
    async measure({ scale, threads, runs }) {
      const path = await make((await tpchTables(['lineitem'], { scale })).lineitem);
      if (!path) return { table: [{ skipped: 'Set SPILLWAY_TEST_PYTHON to a Python that has pyarrow.' }], targets: [] };
      const Spillway = spillwayScan(work, { location: path, money: MONEY.decimals.type, threads });
      const engines = { DuckDB: duckdbOnLineitem(work, path, threads), Spillway };
      return race<string>({ engines, targets: [TIME_TARGET], runs });
    },
  };
}

function decoding(name: string, work: 'deliver' | 'summarize'): Case {
  return {
    name,
    async measure(settings) {
      const { engines } = await prepare(work, 'decimals', settings);
      return race<string>({ engines, targets: [TIME_TARGET], runs: settings.runs });
    },
  };
}

/** Reading one large local file, warm. */
export const scan: readonly Case[] = [
  query('q1', 'doubles'),
  query('q1', 'decimals'),
  query('q6', 'doubles'),
  query('q6', 'decimals'),
  variant('q1', 'written by pyarrow', writtenByPyarrow),
  variant('q6', 'written by pyarrow', writtenByPyarrow),
  variant('q1', 'with nulls', withNulls),
  variant('q6', 'with nulls', withNulls),
  decoding('all 16 columns, delivered to JavaScript', 'deliver'),
  decoding('all 16 columns, aggregated in the engine', 'summarize'),
];
