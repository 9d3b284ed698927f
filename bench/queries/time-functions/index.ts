import type { QuerySet } from '../query-set.js';

export const timeFunctions: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
