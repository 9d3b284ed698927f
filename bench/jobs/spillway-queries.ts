import type { RunOptions } from 'spillway';
import type { Answer } from '../harness/answer.js';
import type { Locations } from '../queries/query-set.js';
import { QUERY_SETS } from '../queries/sets.js';

/** Runs the query at `position` in a set. */
export function query({
  set,
  position,
  locations,
  ...options
}: RunOptions & { set: string; position: number; locations: Locations }): Promise<Answer> {
  const { scan, queries } = QUERY_SETS[set]!;
  return queries[position]!.pipeline(scan(locations)).toArray(options) as Promise<Answer>;
}
