import { sqlText } from '../../sql.js';
import { FIRST_HALF } from './first-half.js';
import { SECOND_HALF } from './second-half.js';
import { type Paths, type Query, TABLE_NAMES } from './tables.js';

export { type Paths, parametersAt, scanTables, TABLE_NAMES } from './tables.js';

/** The 22 queries of TPC-H, in order. */
export const QUERIES: readonly Query[] = [...FIRST_HALF, ...SECOND_HALF];

/** SQL that gives the Parquet files the names that the queries use. */
export function viewsOver(paths: Paths): string {
  return TABLE_NAMES.map((name) => `CREATE VIEW ${name} AS FROM ${sqlText(paths[name])};`).join('\n');
}
