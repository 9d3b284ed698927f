import { aggregates } from './aggregates/index.js';
import { clickBench } from './clickbench/index.js';
import { dbBenchmark } from './db-benchmark/index.js';
import { everyday } from './everyday/index.js';
import { exploring } from './exploring/index.js';
import { nestedFunctions } from './nested-functions/index.js';
import type { QuerySet } from './query-set.js';
import { shaping } from './shaping/index.js';
import { star } from './star/index.js';
import { textFunctions } from './text-functions/index.js';
import { timeFunctions } from './time-functions/index.js';

/** By the name of the suite that runs each. */
export const QUERY_SETS = {
  everyday,
  'db-benchmark': dbBenchmark,
  clickbench: clickBench,
  star,
  'text-functions': textFunctions,
  'time-functions': timeFunctions,
  'nested-functions': nestedFunctions,
  aggregates,
  shaping,
  exploring,
} as Readonly<Record<string, QuerySet>>;
