import { count } from 'spillway';
import type { Answer } from '../harness/answer.js';
import { lineitem, runOptions, type Scan } from './spillway-scan.js';

const KEYS = ['l_returnflag', 'l_linestatus', 'l_shipmode'] as const;

export function rollup(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .rollup(...KEYS)
    .agg((c) => ({ lines: count(), quantity: c.l_quantity.sum(), price: c.l_extendedprice.avg() }))
    .sort(...KEYS)
    .toArray(runOptions(scan));
}
