import type { QuerySet } from '../query-set.js';

export const star: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
