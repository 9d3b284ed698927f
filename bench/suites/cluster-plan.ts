// Works out what a job over a terabyte would take, from its real plan over a simulated listing. To show how good the
// arithmetic is, it also runs the job over a few files, and counts.
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { JobWorker, localCluster } from 'spillway/cluster';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import type { Case } from '../harness/case.js';
import { MIB } from '../harness/units.js';
import { jobs } from '../jobs/spillway-cluster.js';
import { tpchTables } from '../tpch/generate.js';

type Stage = Awaited<ReturnType<JobWorker['estimate']>>['stages'][number];

/** The files of each table, and the scale at which one has about 67 MB. */
const TABLES = { lineitem: { files: 12_000, scale: 0.335 }, orders: { files: 3000, scale: 1.2 } };
/** The job that is really run has this part of the files. */
const SAMPLE = 1 / 1000;
const TASK_SIZE = 256 * MIB;
/** Of one read, and of one part of an upload. */
const REQUEST_BYTES = 8 * MIB;
/** A task reads its plan, writes its report and checks that the run goes on. The seal reads the report. */
const REQUESTS_PER_TASK = 4;
/** At most: three for the activity, and three for the workflow task that follows it. */
const EVENTS_PER_ACTIVITY = 6;

const PLACES = { lineitem: 's3://lake/lineitem/', orders: 's3://lake/orders/', target: 's3://lake/result/' };
const ARGS = { work: 'join', places: PLACES } as const;

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);
const tasksOf = ({ rows }: Stage) => rows.groups.flatMap(({ tasks }) => tasks);
const whole = (number: number): string => Math.round(number).toLocaleString('en');

/** `perFile` has the requests that reading one file of each table takes. */
function requestsOf(stage: Stage, all: readonly Stage[], perFile: Readonly<Record<string, number>>): number {
  const tasks = tasksOf(stage);
  const reads = tasks.flatMap(({ slices }) =>
    Object.entries(slices).map(([id, slice]) => {
      const source = stage.sources[Number(id)]!;
      if ('files' in slice) return sum(slice.files.map(({ name }) => perFile[name.split('/')[3]!]!));
      if (source.kind !== 'shuffle' || !source.index) return 0;
      // Three ranges of the index, and a range of each earlier task's file.
      const writer = all[Number(source.index.stage) - 1]!;
      const files = tasksOf(writer).length;
      return 3 + files * Math.ceil(writer.size.bytes / tasks.length / files / REQUEST_BYTES);
    }),
  );
  const parts = Math.ceil(stage.size.bytes / tasks.length / REQUEST_BYTES);
  const writes = parts > 1 || stage.output.kind === 'files' ? parts + 2 : 1;
  return sum(reads) + tasks.length * (REQUESTS_PER_TASK + writes);
}

async function calculate(share: number, paths: Readonly<Record<string, string>>) {
  const server = await LoopbackS3.start();
  const options = { jobs, scratch: 's3://lake/scratch/', s3: server.clientConfig, memory: '2GiB' } as const;
  const worker = new JobWorker(options, 'bench');
  try {
    const stagesOf = async () => {
      const request = {
        run: randomUUID(),
        version: 'bench',
        job: 'write',
        args: ARGS,
        taskSize: TASK_SIZE,
        broadcastSize: TASK_SIZE / 4,
      };
      return (await worker.estimate(request, { signal: new AbortController().signal, attempt: 1 })).stages;
    };
    const run = async () => {
      server.reset();
      return (await localCluster(options).start('write', ARGS)).result();
    };
    for (const [table, path] of Object.entries(paths)) server.putFile('lake', `${table}/0.parquet`, path);
    await run();
    const readsOf = (table: string) => server.requests.filter(({ key }) => key === `${table}/0.parquet`).length;
    const perFile = Object.fromEntries(Object.keys(paths).map((table) => [table, readsOf(table)]));

    for (const [table, { files }] of Object.entries(TABLES))
      for (let file = 1; file < share * files; file++)
        server.putFile('lake', `${table}/${file}.parquet`, paths[table]!);
    const stages = await stagesOf();
    const requests = stages.map((stage) => requestsOf(stage, stages, perFile));
    return { stages, requests, counted: share < 1 ? await run() : undefined };
  } finally {
    worker.close();
    await server.close();
  }
}

export const terabytePlan: Case = {
  name: 'a join of a terabyte in 15,000 files, calculated and not run',
  async measure() {
    const paths = {
      ...(await tpchTables(['lineitem'], TABLES.lineitem)),
      ...(await tpchTables(['orders'], TABLES.orders)),
    };
    const { stages, requests } = await calculate(1, paths);
    const rows = stages.map((stage, place) => {
      const tasks = tasksOf(stage).length;
      const waves = (workers: number): number => Math.ceil(tasks / workers);
      // A stage's seal is one more activity.
      return {
        name: stage.name,
        figures: [
          tasks,
          stage.size.bytes / 1e9,
          requests[place]!,
          EVENTS_PER_ACTIVITY * (tasks + 1),
          waves(8),
          waves(100),
        ],
      };
    });
    const bytes = sum(
      Object.entries(TABLES).map(([table, { files }]) => files * statSync(paths[table as keyof typeof TABLES]).size),
    );
    rows.push({
      name: `all, over ${whole(bytes / 1e9)} GB`,
      figures: rows[0]!.figures.map((_, column) => sum(rows.map(({ figures }) => figures[column]!))),
    });
    const sample = await calculate(SAMPLE, paths);
    rows.push({
      name: 'a thousandth of the files, calculated',
      figures: [
        sum(sample.stages.map((stage) => tasksOf(stage).length)),
        sum(sample.stages.map(({ size }) => size.bytes)) / 1e9,
        sum(sample.requests),
      ],
    });
    rows.push({
      name: 'a thousandth of the files, run',
      figures: [sample.counted!.tasks, sample.counted!.shuffledBytes / 1e9, sample.counted!.requests],
    });
    const headings = ['tasks', 'GB written', 'requests', 'events', 'waves on 8 workers', 'on 100'];
    return {
      table: rows.map(({ name, figures }) => ({
        stage: name,
        ...Object.fromEntries(
          figures.map((figure, column) => [headings[column], column === 1 ? figure.toFixed(1) : whole(figure)]),
        ),
      })),
      targets: [],
    };
  },
};
