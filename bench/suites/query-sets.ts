import { fileURLToPath } from 'node:url';
import type { Case } from '../harness/case.js';
import { type RatioLimits, raceQueries } from '../harness/race-queries.js';
import { duckdb, polars, spillwayQueries } from '../jobs/index.js';
import { makeTables, viewsFor } from '../queries/data.js';
import { QUERY_SETS } from '../queries/sets.js';

/** The small input's part of the large one. */
const SMALL = 0.01;

const EVERYDAY_LIMITS: RatioLimits = { mean: 0.8, worst: 1.5 };
const LIMITS: Record<string, RatioLimits> = {
  everyday: EVERYDAY_LIMITS,
  'db-benchmark': EVERYDAY_LIMITS,
  clickbench: EVERYDAY_LIMITS,
  star: { mean: 1, worst: 2 },
};
/** For the sets that time one function or step in each query. */
const LIMIT_OF_EACH: RatioLimits = { each: 1.5 };

function caseOf(set: string, name: string, factor: number, limits?: RatioLimits): Case {
  return {
    name,
    async measure(settings) {
      const { threads } = settings;
      const scale = settings.scale * factor;
      const directory = fileURLToPath(new URL(`../data/sf${scale}/${set}`, import.meta.url));
      const locations = await makeTables(QUERY_SETS[set]!, scale, directory);
      const jobs = QUERY_SETS[set]!.queries.map((query, position) => ({
        name: query.name,
        limit: query.limit,
        engines: {
          DuckDB: duckdb('query', { sql: query.sql, threads, setup: viewsFor(query.sql, locations) }),
          Spillway: spillwayQueries('query', { set, position, locations, threads }),
          Polars: query.polars && polars('query', { set, position, locations, threads }),
        },
      }));
      return raceQueries(jobs, settings, limits);
    },
  };
}

/** A suite for each set of queries, which runs it on a large input and on a small one. */
export const querySets: Record<string, readonly Case[]> = Object.fromEntries(
  Object.keys(QUERY_SETS).map((set) => [
    set,
    [caseOf(set, 'large', 1, LIMITS[set] ?? LIMIT_OF_EACH), caseOf(set, 'small', SMALL)],
  ]),
);
