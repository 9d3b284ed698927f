import type { QuerySet } from '../query-set.js';

export const textFunctions: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
