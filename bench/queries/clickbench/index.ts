// The kinds of query that ClickBench asks of a log of web traffic, over generated rows of a like shape.

import type { QuerySet } from '../query-set.js';
import { REPORTS } from './reports.js';
import { SEARCHES } from './searches.js';
import { MACROS, scan, TABLES } from './tables.js';
import { TOTALS } from './totals.js';

export const clickBench: QuerySet<'hits', ReturnType<typeof scan>> = {
  macros: MACROS,
  tables: TABLES,
  scan,
  queries: [...TOTALS, ...SEARCHES, ...REPORTS],
};
