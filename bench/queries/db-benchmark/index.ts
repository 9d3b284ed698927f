// The grouping and join questions of db-benchmark, over generated tables of its shape. Each result is summed up, so that
// delivering rows takes no part of the time.

import type { QuerySet } from '../query-set.js';
import { GROUPINGS } from './groupings.js';
import { JOINS } from './joins.js';
import { type DbBenchmarkTable, scan, TABLES } from './tables.js';

export const dbBenchmark: QuerySet<DbBenchmarkTable, ReturnType<typeof scan>> = {
  tables: TABLES,
  scan,
  queries: [...GROUPINGS, ...JOINS],
};
