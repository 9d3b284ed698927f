// Jobs on Temporal's development server, with one worker and with two, beside the same pipelines in one process.

import { writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { scanParquet } from 'spillway';
import type { JobStats } from 'spillway/cluster';
import { temporalCluster } from 'spillway/temporal';
import { TemporalServer } from '../../examples/support/temporal-server.js';
import { openDuckDB } from '../duckdb.js';
import { type Answer, checkAnswer } from '../harness/answer.js';
import type { Case, Settings } from '../harness/case.js';
import { JobProcess } from '../harness/job-process.js';
import { median } from '../harness/race.js';
import { atMost, type Report } from '../harness/report.js';
import { MIB, mebibytes, milliseconds, times } from '../harness/units.js';
import { s3Server, spillwayCluster } from '../jobs/index.js';
import type { ClusterWork, jobs, Places } from '../jobs/spillway-cluster.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';
import { terabytePlan } from './cluster-plan.js';
import { inFolder } from './text-files.js';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const BUDGET = 1024 * MIB;
const MOST_RUNS = 3;

type Counts = Pick<JobStats, 'tasks' | 'requests' | 'shuffledBytes' | 'spilledBytes' | 'peakMemory'>;

interface Contender {
  run(): Promise<Counts>;
  /** Of its largest process. */
  peakRss(): Promise<number>;
}

interface Site {
  readonly folder: string;
  readonly request: { readonly work: ClusterWork; readonly places: Places };
  readonly scratch: string;
  readonly s3: Parameters<typeof spillwayCluster<'inOneProcess'>>[1]['s3'];
  /** Has something done at the end of the case. */
  defer(stop: () => unknown): void;
}

async function oneProcess({ request, s3, defer }: Site): Promise<Contender> {
  const child = await JobProcess.start(spillwayCluster('inOneProcess', { ...request, s3, threads: 2, memory: BUDGET }));
  defer(() => child.stop());
  let peakRss = 0;
  return {
    async run() {
      const outcome = await child.run();
      peakRss = outcome.peakRss;
      return outcome.result;
    },
    peakRss: async () => peakRss,
  };
}

async function workers(
  { folder, request, scratch, s3, defer }: Site,
  address: string,
  count: number,
): Promise<Contender> {
  const queue = { address, taskQueue: `${count} workers`, version: 'bench' };
  const children: JobProcess<void>[] = [];
  while (children.length < count) {
    const workflows = children.length === 0 && { codePath: `${folder}/workflow.js` };
    const child = await JobProcess.start(
      spillwayCluster('work', { ...queue, scratch, s3, workflows, threads: 1, memory: BUDGET }),
    );
    defer(() => child.stop());
    children.push(child);
    await child.run();
  }
  const cluster = await temporalCluster<typeof jobs>(queue);
  defer(cluster.close);
  return {
    run: async () => (await cluster.start('write', request)).result(),
    peakRss: async () =>
      Math.max(...(await Promise.all(children.map((child) => child.run()))).map(({ peakRss }) => peakRss)),
  };
}

/** The same for two results if they have the same rows, and for a sort, in the same order. */
async function digestOf({ folder, request, s3 }: Site): Promise<Answer> {
  const path = `${folder}/result.parquet`;
  await scanParquet(request.places.target, { s3 }).writeParquet(path);
  const { connection, close } = await openDuckDB();
  const hashed =
    request.work === 'sort'
      ? 'l_shipdate, l_extendedprice, l_orderkey, l_partkey, l_shipmode, file_row_number'
      : 'rows';
  const sql = `SELECT count(*), sum(hash(${hashed})) FROM read_parquet(${sqlText(path)}, file_row_number = ${request.work === 'sort'}) AS rows`;
  return (await connection.runAndReadAll(sql).finally(close)).getRowObjectsJS();
}

async function compare(site: Site, runs: number): Promise<Report> {
  const server = await TemporalServer.start();
  site.defer(() => server.close());
  const workflowsPath = createRequire(import.meta.url).resolve('spillway/temporal/workflow');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
  await writeFile(`${site.folder}/workflow.js`, code);
  const contenders = [
    { name: 'one process, 2 threads', ...(await oneProcess(site)) },
    { name: 'one worker', ...(await workers(site, server.address, 1)) },
    { name: 'two workers', ...(await workers(site, server.address, 2)) },
  ].map((contender) => ({ ...contender, outcomes: [] as (Counts & { time: number })[] }));

  let reference: Answer | undefined;
  for (let round = 0; round <= runs; round++) {
    for (const { name, run, outcomes } of contenders) {
      const start = performance.now();
      outcomes.push({ ...(await run()), time: performance.now() - start });
      if (round > 0) continue;
      const digest = await digestOf(site);
      reference ??= digest;
      checkAnswer(name, digest, reference);
    }
  }

  const [alone, one, two] = contenders.map(({ outcomes }) => median(outcomes.slice(1).map(({ time }) => time))) as [
    number,
    number,
    number,
  ];
  const peakOf = (outcomes: readonly Counts[]): number => Math.max(...outcomes.map(({ peakMemory }) => peakMemory));
  const rows = contenders.map(async ({ name, outcomes, peakRss }, place) => ({
    engine: name,
    'first run': milliseconds(outcomes[0]!.time),
    median: milliseconds([alone, one, two][place]!),
    tasks: String(outcomes[0]!.tasks),
    requests: String(outcomes[0]!.requests),
    shuffled: mebibytes(outcomes[0]!.shuffledBytes),
    spilled: mebibytes(outcomes[0]!.spilledBytes),
    peakMemory: mebibytes(peakOf(outcomes)),
    'peak RSS': mebibytes(await peakRss()),
  }));
  return {
    table: await Promise.all(rows),
    targets: [
      { name: 'speed of two workers / one', value: one / two, bound: 'at least', limit: 1.5, unit: times },
      atMost('time of two workers / one process', two / alone, 2, times),
      atMost(
        'peakMemory of a worker',
        peakOf(contenders.slice(1).flatMap(({ outcomes }) => outcomes)),
        BUDGET,
        mebibytes,
      ),
    ],
  };
}

function measure(work: ClusterWork, onS3: boolean, { scale, runs }: Settings): Promise<Report> {
  return inFolder(async (folder) => {
    const stops: (() => unknown)[] = [];
    const defer = (stop: () => unknown): void => void stops.unshift(stop);
    try {
      const files = await tpchTables(['lineitem', 'orders'], { scale });
      const server = onS3 ? await JobProcess.start(s3Server('serve', { bucket: 'bench', files })) : undefined;
      defer(() => server?.stop());
      const root = onS3 ? 's3://bench' : folder;
      const tables = onS3 ? { lineitem: `${root}/lineitem`, orders: `${root}/orders` } : files;
      const request = { work, places: { ...tables, target: `${root}/result/` } };
      const site = { folder, request, scratch: `${root}/scratch`, s3: (await server?.run())?.result, defer };
      return await compare(site, Math.min(runs, MOST_RUNS));
    } finally {
      for (const stop of stops) await stop();
    }
  });
}

export const cluster: readonly Case[] = [
  ...[false, true].flatMap((onS3) =>
    (['join', 'grouping', 'sort'] as const).map((work) => ({
      name: `a ${work}, ${onS3 ? 'on S3' : 'in a shared folder'}`,
      measure: (settings: Settings) => measure(work, onS3, settings),
    })),
  ),
  terabytePlan,
];
