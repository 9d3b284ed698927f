import type { RunOptions } from 'spillway';
import type { Answer } from '../harness/answer.js';
import { type Paths, parametersAt, QUERIES, scanTables } from '../tpch/queries/index.js';

/** Runs the query at `position` among the 22. */
export function query({
  position,
  paths,
  scale,
  ...options
}: RunOptions & { position: number; paths: Paths; scale: number }): Promise<Answer> {
  return QUERIES[position]!.pipeline(scanTables(paths), parametersAt(scale)).toArray(options) as Promise<Answer>;
}
