import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { Table, Utf8, vectorFromArray } from 'apache-arrow';
import { col, count, desc, from, type Pipeline, type RunOptions } from '../../../src/index.js';
import { tuned } from '../../support/settings.js';

export const ROWS = 4000;
const ids = Int32Array.from({ length: ROWS }, (_, row) => row);

export const table = new Table({
  id: vectorFromArray(ids),
  text: vectorFromArray(
    Array.from(ids, (id) => `${'some padding '.repeat(4)}${(id * 7919) % ROWS}`),
    new Utf8(),
  ),
});

export function inBatches(rows: number) {
  return Array.from({ length: ROWS / rows }, (_, index) => table.slice(index * rows, (index + 1) * rows).batches[0]!);
}

/** Has steps spill whatever passes this many bytes. */
export function spilling(options: RunOptions, allowance = 32 * 1024): RunOptions {
  return tuned(options, { batchRows: 200, allowance, forceWorkers: (options.threads ?? 1) > 1 });
}

/** A pipeline used twice, a join, a grouping and a sort, which all spill under `spilling`. */
export function everything(size = 600): Pipeline {
  const rows = from(table)
    .limit(size)
    .derive({ twin: col('id').sub(col('id').mod(2)) });
  return rows
    .join(rows.select({ twin: col('id'), other: col('text') }), { on: 'twin', type: 'full' })
    .groupBy('id', 'text', 'other')
    .agg({ rows: count() })
    .sort(desc('text'), 'other');
}

export const HAS_PROC = existsSync('/proc/self/fd');

/** Paths that reach the files which a process has open in a folder, named there or not. Only Linux has them. */
export function openFilesIn(folder: string, process: number | 'self' = 'self'): string[] {
  const descriptors = HAS_PROC ? readdirSync(`/proc/${process}/fd`).map((name) => `/proc/${process}/fd/${name}`) : [];
  return descriptors.filter((path) => existsSync(path) && readlinkSync(path).startsWith(folder));
}
