import { clickBench } from './clickbench/index.js';
import { dbBenchmark } from './db-benchmark/index.js';
import { everyday } from './everyday/index.js';
import type { QuerySet } from './query-set.js';
import { star } from './star/index.js';

/** By the name of the suite that runs each. */
export const QUERY_SETS = {
  everyday,
  'db-benchmark': dbBenchmark,
  clickbench: clickBench,
  star,
} as Readonly<Record<string, QuerySet>>;
