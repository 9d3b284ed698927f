import { createRequire } from 'node:module';
import { hostname } from 'node:os';
import type { WorkerOptions, WorkflowBundleOption } from '@temporalio/worker';
import type { ClusterOptions, OperationCall } from '../cluster/job-worker.js';
import { JobWorker } from '../cluster/job-worker.js';
import { isUndone } from '../cluster/outputs/commit.js';
import { isPlainObject } from '../errors/messages.js';
import type { OptionRules } from '../errors/options.js';
import { checkValues, wholeNumber } from '../errors/options.js';
import { SpillwayError } from '../errors/spillway-error.js';
import { onAbort } from '../streams/on-abort.js';
import type { TemporalOptions } from './connection.js';
import { adviseInstalling, checkQueue, TEMPORAL_RULES } from './connection.js';
import { safeFailure } from './failures.js';
import type { JobActivities } from './messages.js';

/** The options of `runWorker`. */
export interface TemporalWorkerOptions extends TemporalOptions, ClusterOptions {
  /** Stops the worker. Its tasks are then tried again on others. */
  readonly signal?: AbortSignal | undefined;
  /** How many tasks run at once, within the one `memory`. The default is 1. */
  readonly concurrency?: number | undefined;
  /**
   * Whether it coordinates jobs too, which at least one worker must. That bundles the workflow as the worker starts, unless
   * this is a bundle of `spillway/temporal/workflow`. The default is true.
   */
  readonly workflows?: boolean | WorkflowBundleOption | undefined;
  /** Needed if the clients have one of their own, as for a payload codec. */
  readonly dataConverter?: WorkerOptions['dataConverter'];
  /** Hears of each attempt that fails, with the whole error. The default prints it. */
  readonly onError?: ((error: unknown) => void) | undefined;
}

/** Cancellation comes in the reply to a heartbeat, so those are sent often. */
const HEARTBEAT_MS = 500;
/** A job waits no longer than this for the worker that has coordinated it so far, which may have died. */
const STICKY_MS = 2000;

const RULES: OptionRules<Omit<TemporalWorkerOptions, keyof ClusterOptions>> = {
  ...TEMPORAL_RULES,
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
  concurrency: wholeNumber(1),
  workflows: ['true, false or a workflow bundle', (value) => typeof value === 'boolean' || isPlainObject(value)],
  dataConverter: ['an object', isPlainObject],
  onError: ['a function', (value) => typeof value === 'function'],
};

async function activitiesOf(
  worker: JobWorker,
  identity: string,
  onError: (error: unknown) => void,
): Promise<JobActivities> {
  const { ApplicationFailure, Context } = await import('@temporalio/activity').catch(adviseInstalling(PACKAGES));
  const activity =
    <Order, Result>(operation: (order: Order, call: OperationCall) => Promise<Result>) =>
    async (order: Order, clientKey: string): Promise<Result> => {
      const context = Context.current();
      const { attempt, retryPolicy, heartbeatDetails } = context.info;
      const isRetried = attempt < (retryPolicy?.maximumAttempts ?? 1);
      const timer = setInterval(() => context.heartbeat(), HEARTBEAT_MS / 2);
      try {
        return await operation.call(worker, order, { signal: context.cancellationSignal, attempt, isRetried });
      } catch (thrown) {
        const isStopped = context.cancellationDetails?.workerShutdown === true;
        if (!isStopped) context.cancellationSignal.throwIfAborted();
        const error = isStopped
          ? new SpillwayError('IO', 'The worker was stopped while it ran a part of the job.')
          : thrown;
        // What this throws would reach the history as it is.
        if (!isStopped) Promise.resolve(error).then(onError).catch(console.error);
        // An attempt at a commit that fell silent may have taken effect, or may yet. One that is undone tells the next.
        const allUndone = isUndone(thrown) && (attempt === 1 || heartbeatDetails === attempt - 1);
        if (allUndone) context.heartbeat(attempt);
        throw ApplicationFailure.create(safeFailure(error, identity, clientKey, allUndone));
      } finally {
        clearInterval(timer);
      }
    };
  const { plan, runTask, seal, commit, cleanUp } = worker;
  return {
    plan: activity(plan),
    runTask: activity(runTask),
    seal: activity(seal),
    commit: activity(commit),
    cleanUp: activity(cleanUp),
  };
}

const PACKAGES = '@temporalio/worker @temporalio/activity @temporalio/workflow';

/**
 * Runs the tasks that Temporal hands out, until `signal` aborts or the process is told to stop.
 *
 * @example
 * await runWorker({ address, taskQueue: 'etl', version, jobs, scratch: 's3://shop/tmp/', memory: '2GiB' });
 */
export async function runWorker(options: TemporalWorkerOptions): Promise<void> {
  const operations = new JobWorker(options, options?.version, Object.keys(RULES));
  checkValues(options, RULES);
  const taskQueue = checkQueue(options);
  const {
    address,
    namespace,
    tls,
    apiKey,
    signal,
    concurrency = 1,
    workflows = true,
    onError = console.error,
  } = options;
  const { NativeConnection, Worker } = await import('@temporalio/worker').catch(adviseInstalling(PACKAGES));
  const identity = `${process.pid}@${hostname()}`;
  const connection = await NativeConnection.connect({ address, tls, apiKey });
  try {
    await operations.checkMemory();
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue,
      identity,
      dataConverter: options.dataConverter,
      activities: await activitiesOf(operations, identity, onError),
      ...(workflows === true && {
        workflowsPath: createRequire(import.meta.url).resolve('spillway/temporal/workflow'),
      }),
      ...(typeof workflows === 'object' && { workflowBundle: workflows }),
      maxConcurrentActivityTaskExecutions: concurrency,
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
      stickyQueueScheduleToStartTimeout: STICKY_MS,
    });
    const running = worker.run();
    await running.finally(onAbort(signal, () => worker.getState() === 'RUNNING' && worker.shutdown()));
  } finally {
    operations.close();
    await connection.close();
  }
}
