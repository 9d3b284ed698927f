import type { QuerySet } from '../query-set.js';

export const nestedFunctions: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
