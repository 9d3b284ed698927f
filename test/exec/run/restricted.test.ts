import { execFile } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import threads from 'node:worker_threads';
import { describe, expect, it } from 'vitest';
import { col, range, scanParquet } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const workers = { failure: 'throws', tried: 0 };

class FailingWorker extends threads.Worker {
  constructor() {
    workers.tried++;
    if (workers.failure === 'throws') throw new Error('Workers are not allowed.');
    super('throw new Error("Out of resources.")', { eval: true });
  }
}
threads.Worker = FailingWorker;
syncBuiltinESMExports();

const folder = temporaryFolder();
const ROWS = 3_000_000;

it.each(['throws', 'exits'] as const)('a run does without a worker that %s as it starts', async (failure) => {
  Object.assign(workers, { failure, tried: 0 });
  const path = join(folder, `${failure}.parquet`);
  await range(0, ROWS).writeParquet(path, { threads: 3, rowGroupSize: 100_000 });
  const totals = scanParquet(path).agg({ rows: col('id').count(), last: col('id').abs().max() });
  expect(await totals.toArray({ threads: 3 })).toEqual([{ rows: ROWS, last: ROWS - 1 }]);
  expect(workers.tried).toBeGreaterThanOrEqual(2);
});

describe.runIf(process.platform === 'linux').concurrent('a process', () => {
  const library = fileURLToPath(new URL('../../../dist/index.js', import.meta.url));
  async function runUnder(limit: string, name: string): Promise<string> {
    const path = JSON.stringify(join(folder, name));
    const job = `const { range, scanParquet } = require(${JSON.stringify(library)});
      range(0, ${ROWS}).writeParquet(${path}, { threads: 16 })
        .then(() => scanParquet(${path}).count(), (error) => error.code + ': ' + error.message)
        .then((outcome) => console.log(String(outcome)))`;
    const args = ['-c', `ulimit ${limit}; "$0" -e "$1"`, process.execPath, job];
    return (await promisify(execFile)('sh', args)).stdout;
  }

  it('with few file descriptors keeps some for its files', async () => {
    expect(await runUnder('-n 64', 'descriptors')).toBe(`${ROWS}\n`);
  });

  it('with address space for the heap, but not for 15 workers, starts fewer', async () => {
    expect(await runUnder(`-v ${14 * 2 ** 20}`, 'fewer')).toBe(`${ROWS}\n`);
  });

  it('with too little address space is told what to do, and that works', async () => {
    expect(await runUnder('-v 4194304', 'refused')).toMatch(/^OUT_OF_MEMORY: The heap .*ulimit -v unlimited/);
    expect(await runUnder('-v unlimited', 'allowed')).toBe(`${ROWS}\n`);
  });
});
