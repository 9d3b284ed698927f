import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Table, tableFromIPC } from 'apache-arrow';
import { expect } from 'vitest';
import { localCluster } from '../../src/cluster/index.js';
import { from } from '../../src/index.js';

/** Runs a job on a local cluster, and checks that it leaves nothing in scratch, whatever becomes of it. */
export async function runJob(job, start = {}, options = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'spillway-scratch-'));
  try {
    return await (
      await localCluster({ jobs: { job }, scratch, threads: 1, ...options }).start('job', undefined, start)
    ).result();
  } finally {
    expect(readdirSync(scratch)).toEqual([]);
    rmSync(scratch, { recursive: true });
  }
}

/** A pipeline's result on a local cluster, in the order of its files. */
export async function onCluster(pipeline, start = {}, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'spillway-output-'));
  try {
    const stats = await runJob(() => pipeline.output('arrow', `${folder}/`), start, options);
    const tables = readdirSync(folder)
      .sort()
      .map((name) => tableFromIPC(readFileSync(join(folder, name))));
    const table = new Table(
      tables[0].schema,
      tables.flatMap(({ batches }) => batches),
    );
    return {
      stats,
      table,
      rows: () => from(table).toArray(),
      notes: new Set(stats.stages.flatMap(({ notes }) => notes)),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const BROADCAST = 'broadcasts one side of a join';
export const SKEW = 'splits skewed partitions';

/** Checks that a pipeline gives the rows of one machine on a local cluster, and gives what `onCluster` does. */
export async function expectSame(pipeline, start, order = 'in any order', options = {}) {
  const result = await onCluster(pipeline, start, options);
  const lines = (rows) => {
    const texts = rows.map((row) =>
      JSON.stringify(row, (_, value) => (typeof value === 'bigint' ? `${value}n` : value)),
    );
    return order === 'in order' ? texts : texts.sort();
  };
  expect(lines(await result.rows())).toEqual(lines(await pipeline.toArray()));
  return result;
}
