// Reports on a retailer's star schema, of the kinds that TPC-DS has.

import type { QuerySet } from '../query-set.js';
import { CHANNELS } from './channels.js';
import { COMPARISONS } from './comparisons.js';
import { type StarTable, scan, TABLES } from './tables.js';
import { TOTALS } from './totals.js';

export const star: QuerySet<StarTable, ReturnType<typeof scan>> = {
  tables: TABLES,
  scan,
  queries: [...TOTALS, ...COMPARISONS, ...CHANNELS],
};
