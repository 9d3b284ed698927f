import type { QuerySet } from '../query-set.js';

export const exploring: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
