import * as pl from 'nodejs-polars';
import type { Answer } from '../harness/answer.js';
import type { Locations } from '../queries/query-set.js';
import { QUERY_SETS } from '../queries/sets.js';

interface Query {
  readonly set: string;
  readonly position: number;
  readonly locations: Locations;
  readonly threads: number;
}

/** Runs the query at `position` in a set. */
export async function query({ set, position, locations, threads }: Query): Promise<Answer> {
  process.env.POLARS_MAX_THREADS = String(threads); // Read when the first query starts Polars' threads.
  const frames = Object.fromEntries(Object.entries(locations).map(([name, path]) => [name, pl.scanParquet(path)]));
  const result = await QUERY_SETS[set]!.queries[position]!.polars!(frames, pl).collect();
  return result.toRecords();
}
