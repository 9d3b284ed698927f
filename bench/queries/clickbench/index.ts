import type { QuerySet } from '../query-set.js';

export const clickBench: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
