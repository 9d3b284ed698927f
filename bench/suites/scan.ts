import type { Case, Settings } from '../harness/case.js';
import { race, type TimeTarget } from '../harness/race.js';
import { hyparquet, spillwayScan } from '../jobs/index.js';
import { tpchTables } from '../tpch/generate.js';
import { duckdbOnLineitem, type LineitemWork } from './lineitem-sql.js';

const MONEY = {
  doubles: { table: 'lineitem-doubles', type: 'float64' },
  decimals: { table: 'lineitem', type: 'decimal(15,2)' },
} as const;

type Money = keyof typeof MONEY;

const ONE_THREAD = 'Spillway (1 thread)';
const QUERY_TARGET: TimeTarget<string> = { engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: 1.5 };
const DECODING_TARGET: TimeTarget<string> = { engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: 2 };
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
          ...(work === 'q6' && money === 'doubles' && { hyparquet: hyparquet('q6', { path }) }),
        },
        targets: parallel ? [QUERY_TARGET, SPEED_UP_TARGET] : [QUERY_TARGET],
        runs: settings.runs,
      });
    },
  };
}

function decoding(name: string, work: 'deliver' | 'summarize'): Case {
  return {
    name,
    async measure(settings) {
      const { engines } = await prepare(work, 'decimals', settings);
      return race<string>({ engines, targets: [DECODING_TARGET], runs: settings.runs });
    },
  };
}

/** Reading one large local file, warm. */
export const scan: readonly Case[] = [
  query('q1', 'doubles'),
  query('q1', 'decimals'),
  query('q6', 'doubles'),
  query('q6', 'decimals'),
  decoding('all 16 columns, delivered to JavaScript', 'deliver'),
  decoding('all 16 columns, aggregated in the engine', 'summarize'),
];
