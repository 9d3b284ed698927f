// A worker process with the built package, and the jobs of `temporal.interop.ts`.
import { setTimeout as delay } from 'node:timers/promises';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { count, desc, range, scanCsv, scanParquet } from 'spillway';
import { defineJobs } from 'spillway/cluster';
import { runWorker } from 'spillway/temporal';

const jobs = defineJobs({
  report: ({ input, format, output }) =>
    scanParquet(`${input}sales/`)
      .join(scanParquet(`${input}customers/`), { on: 'customer' })
      .groupBy('name')
      .agg((c) => ({ sales: count(), total: c.id.sum() }))
      .deriveRows(({ name }) => ({ initial: name.at(-1) }))
      .sort(desc('total'))
      .output(format, output, { mode: 'append' }),
  numbers: ({ count: end, output }) =>
    range(0, end)
      .agg((c) => ({ total: c.id.sum(), rows: count() }))
      .output('parquet', output),
  slow: ({ output }) =>
    range(0, 60)
      .mapRows((row) => delay(100, row), { schema: { id: 'int32' } })
      .output('parquet', output),
  busy: ({ output }) =>
    range(0, 1e13)
      .filter((c) => c.id.mul(7).mod(1_000_003).eq(1))
      .output('parquet', output),
  replace: ({ output }) => range(0, 40).output('parquet', output, { mode: 'overwrite' }),
  stuck: () => new Promise(() => {}),
  typed: ({ input, output }) => scanCsv(input, { schema: { id: 'int32' } }).output('parquet', output),
});

console.error = () => {};
Runtime.install({ logger: new DefaultLogger('ERROR', () => {}) });
await runWorker({
  ...JSON.parse(process.argv[2]),
  jobs,
  threads: 1,
  memory: '128MiB',
  onError(error) {
    process.send(error.message);
    throw error; // Which must not reach the history.
  },
});
process.disconnect();
