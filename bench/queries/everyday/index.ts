import type { QuerySet } from '../query-set.js';

export const everyday: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
