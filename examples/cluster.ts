// `npm run cluster` starts Temporal's development server, an S3 and two workers, runs a job on them, and stops them.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { SingleBar } from 'cli-progress';
import { scanParquet } from 'spillway';
import type { ClusterRun, JobStats } from 'spillway/cluster';
import { temporalCluster } from 'spillway/temporal';
import { type jobs, QUEUE } from './cluster/jobs.js';
import { writeSalesFiles } from './start/sales-files.js';
import { LoopbackS3 } from './support/loopback-s3.js';
import { MissingProgram, TemporalServer } from './support/temporal-server.js';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

/** What stops each thing that has been started, the latest first. */
const stops: (() => unknown)[] = [];

async function stopAll(): Promise<void> {
  for (const stop of stops.splice(0)) await stop();
}

function startWorker(options: object): void {
  const worker = fork(new URL('cluster/worker.ts', import.meta.url), [JSON.stringify(options)]);
  const exit = once(worker, 'exit');
  stops.unshift(() => worker.kill('SIGKILL') && exit);
}

/** Shows the tasks of the stage that runs, until the job ends. */
async function follow(run: ClusterRun): Promise<JobStats> {
  const bar = new SingleBar({ format: '{bar} {value}/{total} tasks  {stage}', noTTYOutput: true });
  const result = run.result();
  bar.start(1, 0, { stage: 'Waiting for a worker' });
  try {
    for (let stats: JobStats | undefined; !stats?.done; ) {
      stats = await Promise.race([result, delay(100).then(run.progress)]);
      const stage = stats.stages.at(-1);
      bar.setTotal(stage?.tasks ?? 1);
      bar.update(stage?.tasksDone ?? 0, { stage: stage ? `Stage ${stats.stages.length}: ${stage.name}` : 'Planning' });
    }
    return await result;
  } finally {
    bar.stop();
  }
}

async function main(): Promise<void> {
  const temporal = await TemporalServer.start();
  stops.unshift(() => temporal.close());
  const server = await LoopbackS3.start();
  stops.unshift(() => server.close());
  const [{ address }, s3] = [temporal, server.clientConfig];
  console.log(`Temporal is at ${address}, and S3 at ${server.endpoint}. Starting two workers.`);
  for (const workflows of [true, false]) startWorker({ address, s3, workflows });

  const directory = await mkdtemp(join(tmpdir(), 'spillway-sample-'));
  stops.push(() => rm(directory, { recursive: true }));
  for (const [key, path] of await writeSalesFiles(directory)) server.putFile('shop', key, path);

  const cluster = await temporalCluster<typeof jobs>({ ...QUEUE, address });
  stops.unshift(cluster.close);
  // The sample is small enough for one task, unless tasks are made tiny.
  const stats = await follow(await cluster.start('bestDays', { from: '2025-10-01' }, { taskSize: '1MiB' }));

  console.table(stats.stages.map(({ name, tasks, shuffledBytes }) => ({ stage: name, tasks, shuffledBytes })));
  console.log(
    `${stats.rows} rows in ${stats.files} files, from ${stats.tasks} tasks and ${stats.requests} requests. The first:`,
  );
  console.table(await scanParquet('s3://shop/best-days/', { s3 }).limit(3).toArray());
}

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopAll().finally(() => process.exit(1)));
try {
  await main();
} catch (error) {
  if (!(error instanceof MissingProgram)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await stopAll();
}
