import type { QuerySet } from '../query-set.js';

export const dbBenchmark: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
