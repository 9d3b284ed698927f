import type { QuerySet } from '../query-set.js';

export const shaping: QuerySet = { tables: {}, scan: () => ({}), queries: [] };
