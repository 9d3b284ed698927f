import type { QuerySet } from '../query-set.js';

export const aggregates: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
