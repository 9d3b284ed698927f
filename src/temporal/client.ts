import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import type { Cluster, ClusterRun } from '../cluster/client.js';
import { requestFor } from '../cluster/client.js';
import type { JobStats } from '../cluster/protocol/job-stats.js';
import { NO_STATS } from '../cluster/protocol/job-stats.js';
import type { Jobs } from '../cluster/run/jobs.js';
import type { OptionRules } from '../errors/options.js';
import { checkGroup, PARSED, wholeNumber } from '../errors/options.js';
import { quote, SpillwayError } from '../errors/spillway-error.js';
import type { TemporalOptions } from './connection.js';
import { adviseInstalling, checkQueue, TEMPORAL_RULES } from './connection.js';
import { errorOf } from './failures.js';
import type { WorkflowInput } from './messages.js';
import { JOB_WORKFLOW, STATS_QUERY } from './messages.js';
import { newKeys } from './secrets.js';

/** The options of `temporalCluster`. */
export interface TemporalClusterOptions extends TemporalOptions {
  /** Your own client, in place of `address`, `namespace`, `tls` and `apiKey`. It is never closed. */
  readonly client?: Client | undefined;
  /** The milliseconds that a worker may be silent before its task is given to another. The default is 30,000. */
  readonly heartbeatTimeout?: number | undefined;
  /** How often a task is tried before the job fails. The default is 5. */
  readonly attempts?: number | undefined;
}

/** The workers of one task queue and version. */
export interface TemporalCluster<Defined extends Jobs = Jobs> extends Cluster<Defined> {
  /** A run that was started before, by any process. */
  attach(id: string): Promise<ClusterRun>;
  /** Closes the connection. The runs go on. */
  close(): Promise<void>;
}

/** The history of a workflow that no worker has answered for is no longer than this. */
const FIRST_EVENTS = 3;

const RULES: OptionRules<TemporalClusterOptions> = {
  ...TEMPORAL_RULES,
  client: PARSED,
  heartbeatTimeout: wholeNumber(1000),
  attempts: wholeNumber(1),
};

/**
 * Connects to Temporal, to start jobs on the workers that `runWorker` runs.
 *
 * @example
 * const cluster = await temporalCluster<typeof jobs>({ address, taskQueue: 'etl', version });
 * const run = await cluster.start('revenue', { day: '2026-12-31' });
 * const { rows, tasks } = await run.result();
 */
export async function temporalCluster<Defined extends Jobs = Jobs>(
  options: TemporalClusterOptions,
): Promise<TemporalCluster<Defined>> {
  checkGroup('', options, RULES);
  const taskQueue = checkQueue(options);
  const { address, namespace, tls, apiKey, version, heartbeatTimeout = 30_000, attempts = 5 } = options;
  const sdk = await import('@temporalio/client').catch(adviseInstalling('@temporalio/client'));
  const connection = options.client ? undefined : await sdk.Connection.connect({ address, tls, apiKey });
  const { workflow } = options.client ?? new sdk.Client({ connection, namespace });
  const { publicKey, privateKey } = newKeys();
  const settings = { heartbeatTimeoutMs: heartbeatTimeout, attempts, clientKey: publicKey };

  /** An id may be used again, so a run is known by the first of the workflows that it continues as. */
  function runOf(id: string, firstExecutionRunId: string): ClusterRun {
    const handle = workflow.getHandle(id, undefined, { firstExecutionRunId });
    const result = (): Promise<JobStats> =>
      handle.result().catch((error: Error) => {
        throw error.name === 'WorkflowFailedError' ? errorOf(error, privateKey) : error;
      });
    /** Only a worker can answer a query or act on a cancellation, and there may be none. */
    async function stateNow(): Promise<'waiting' | 'begun' | 'over'> {
      const latest = await handle.describe();
      if (firstRunOf(latest) !== firstExecutionRunId || latest.status.name === 'COMPLETED') return 'over';
      return latest.runId === firstExecutionRunId && latest.historyLength <= FIRST_EVENTS ? 'waiting' : 'begun';
    }
    return {
      id,
      result,
      async progress() {
        const state = await stateNow();
        return state === 'waiting' ? NO_STATS : state === 'over' ? result() : handle.query(STATS_QUERY);
      },
      async cancel() {
        const state = await stateNow();
        // Temporal no longer finds a run that has ended.
        if (state !== 'over')
          await (state === 'waiting' ? handle.terminate() : handle.cancel()).catch(unless('WorkflowNotFoundError'));
      },
    };
  }

  return {
    async start(job, ...[args, startOptions]) {
      const { id, request } = requestFor(job, version, args, startOptions);
      const input: WorkflowInput = { settings, progress: { request, started: Date.now() } };
      const starting = workflow.start(JOB_WORKFLOW, { workflowId: id, taskQueue, args: [input], staticSummary: job });
      const handle = await starting.catch(unless('WorkflowExecutionAlreadyStartedError'));
      if (handle) return runOf(id, handle.firstExecutionRunId);
      throw new SpillwayError(
        'ALREADY_EXISTS',
        `The run ${quote(id)} is under way. Follow it with attach(), or choose another id.`,
      );
    },
    async attach(id) {
      const latest = await workflow.getHandle(id).describe().catch(unless('WorkflowNotFoundError'));
      if (latest?.type === JOB_WORKFLOW) return runOf(id, firstRunOf(latest));
      throw new SpillwayError('NOT_FOUND', `Temporal has no run ${quote(id)} in this namespace.`);
    },
    close: async () => connection?.close(),
  };
}

function firstRunOf({ raw }: WorkflowExecutionDescription): string {
  return raw.workflowExecutionInfo!.firstRunId!;
}

/** Passes over the SDK's errors of one name. The caller's client may come from another copy of it. */
function unless(name: string): (error: Error) => undefined {
  return (error) => {
    if (error.name !== name) throw error;
  };
}
