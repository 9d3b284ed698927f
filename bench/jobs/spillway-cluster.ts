import { count, type Pipeline, type RunOptions, scanParquet } from 'spillway';
import { type ClusterOptions, defineJobs } from 'spillway/cluster';
import type { TemporalWorkerOptions } from 'spillway/temporal';

/** The locations of the tables, and of the folder to write. */
export type Places = Readonly<Record<'lineitem' | 'orders' | 'target', string>>;

type Access = Pick<ClusterOptions, 's3'>;
type Tables = Record<'lineitem' | 'orders', Pipeline>;

const PIPELINES = {
  join: ({ lineitem, orders }: Tables) =>
    lineitem
      .join(orders, { on: { l_orderkey: 'o_orderkey' } })
      .groupBy('o_orderdate', 'o_orderpriority')
      .agg((c) => ({ revenue: c.l_extendedprice!.mul(c.l_discount!).sum(), items: count() })),
  grouping: ({ lineitem }: Tables) =>
    lineitem.groupBy('l_partkey', 'l_suppkey').agg((c) => ({ quantity: c.l_quantity!.sum(), items: count() })),
  sort: ({ lineitem }: Tables) =>
    lineitem
      .select('l_shipdate', 'l_extendedprice', 'l_orderkey', 'l_partkey', 'l_shipmode')
      .sort('l_shipdate', 'l_extendedprice'),
};

export type ClusterWork = keyof typeof PIPELINES;

interface Request {
  readonly work: ClusterWork;
  readonly places: Places;
}

function pipelineOf({ work, places }: Request, access: Access = {}): Pipeline {
  return PIPELINES[work]({
    lineitem: scanParquet(places.lineitem, access),
    orders: scanParquet(places.orders, access),
  });
}

export const jobs = defineJobs({
  write: (request: Request) => pipelineOf(request).output('parquet', request.places.target, { mode: 'overwrite' }),
});

export async function inOneProcess(input: Request & Access & Pick<RunOptions, 'threads' | 'memory'>) {
  const { s3, threads, memory, places } = input;
  const options = { s3, threads, memory, mode: 'overwrite' } as const;
  const { requests, spilledBytes, peakMemory } = await pipelineOf(input, { s3 }).writeParquet(places.target, options);
  return { requests, spilledBytes, peakMemory, tasks: 0, shuffledBytes: 0 };
}

let working: Promise<void> | undefined;

/** Starts a worker, which runs until the process is stopped. Further calls only give the process's peak RSS. */
export async function work(options: Omit<TemporalWorkerOptions, 'jobs'>): Promise<void> {
  if (working) return;
  const [{ DefaultLogger, Runtime }, { runWorker }] = await Promise.all([
    import('@temporalio/worker'),
    import('spillway/temporal'),
  ]);
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  // Temporal takes over the signal that would end the process.
  working = runWorker({ ...options, jobs }).then(() => process.exit());
}
