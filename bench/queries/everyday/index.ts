// Operations that come up in most reports and scripts, one to a query. A result of many rows is summed up, so that
// delivering rows takes no part of the time.

import type { QuerySet } from '../query-set.js';
import { EXPRESSIONS } from './expressions.js';
import { GROUPINGS } from './groupings.js';
import { JOINS } from './joins.js';
import { SCANS } from './scans.js';
import { type EverydayTable, scan, TABLES } from './tables.js';
import { WINDOWS } from './windows.js';

export const everyday: QuerySet<EverydayTable, ReturnType<typeof scan>> = {
  tables: TABLES,
  scan,
  queries: [...SCANS, ...EXPRESSIONS, ...GROUPINGS, ...JOINS, ...WINDOWS],
};
