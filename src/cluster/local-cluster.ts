import { withSentence } from '../errors/spillway-error.js';
import type { Cluster, StartArguments } from './client.js';
import { cancelled, requestFor } from './client.js';
import type { ClusterOptions, OperationCall } from './job-worker.js';
import { JobWorker } from './job-worker.js';
import { isUndone } from './outputs/commit.js';
import { formatStages } from './planning/explain-job.js';
import type { OperationRunner } from './protocol/coordinator.js';
import { Coordinator } from './protocol/coordinator.js';
import type { Jobs } from './run/jobs.js';

/** A cluster of this process alone. */
export interface LocalCluster<Defined extends Jobs = Jobs> extends Cluster<Defined> {
  /**
   * The stages that a job would have, with their tasks and plans. They go by estimates, where a run measures. It reads as
   * much as a pipeline's `explain` does, and writes nothing.
   */
  explain<Name extends keyof Defined & string>(job: Name, ...rest: StartArguments<Defined[Name]>): Promise<string>;
}

/** All its workers are this one. */
const VERSION = 'local';
const UNCANCELLED: OperationCall = { signal: new AbortController().signal, attempt: 1 };

/** Runs each operation once, and one after another. */
function localRunner(worker: JobWorker, signal: AbortSignal): OperationRunner {
  const call = { signal, attempt: 1 };
  return {
    plan: (request) => worker.plan(request, call),
    seal: (order) => worker.seal(order, call),
    commit: (order) => worker.commit(order, UNCANCELLED),
    cleanUp: (order) => worker.cleanUp(order, UNCANCELLED),
    async runTasks(run, { id, tasks }, onDone) {
      const receipts: string[] = [];
      while (receipts.length < tasks) {
        const { receipt, ...tally } = await worker.runTask({ ...run, stage: id, index: receipts.length }, call);
        receipts.push(receipt);
        onDone({ ...tally, tasks: 1 });
      }
      return receipts;
    },
    isUndone,
    throwIfCancelled: () => signal.throwIfAborted(),
  };
}

/**
 * Runs the tasks of jobs one after another in this process, for tests and development. It needs no service.
 *
 * @example
 * const run = await localCluster({ jobs, scratch: 'tmp/' }).start('revenue', { day: '2026-12-31' }, { taskSize: '1MiB' });
 * const { tasks, stages } = await run.result();
 */
export function localCluster<Defined extends Jobs>(options: ClusterOptions<Defined>): LocalCluster<Defined> {
  // Each run has a worker that closes with it. This one checks the options now.
  new JobWorker(options, VERSION).close();
  return {
    async start(job, ...[args, startOptions]) {
      const { id, request } = requestFor(job, VERSION, args, startOptions);
      const worker = new JobWorker(options, VERSION);
      const stopped = new AbortController();
      const coordinator = new Coordinator(localRunner(worker, stopped.signal), { request, started: Date.now() });
      const result = coordinator
        .run()
        .catch((error: unknown) => Promise.reject(coordinator.aftermath.reduce(withSentence, error)))
        .finally(() => worker.close());
      result.catch(() => {}); // Whoever asks for the result hears of it.
      return {
        id,
        result: () => result.then(() => coordinator.stats),
        progress: async () => coordinator.stats,
        cancel: async () => stopped.abort(cancelled()),
      };
    },
    async explain(name, ...[args, startOptions]) {
      const worker = new JobWorker(options, VERSION);
      const estimating = worker.estimate(requestFor(name, VERSION, args, startOptions).request, UNCANCELLED);
      const { job, stages } = await estimating.finally(() => worker.close());
      return formatStages(job, stages);
    },
  };
}
