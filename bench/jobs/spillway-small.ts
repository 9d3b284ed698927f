import { count, scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';

/** Counts the suppliers of each nation. */
export function suppliersByNation({ path, threads }: { path: string; threads: number }): Promise<Answer> {
  return scanParquet(path).groupBy('s_nationkey').agg({ suppliers: count() }).sort('s_nationkey').toArray({ threads });
}
