// Carries out the operations of runs, as functions from JSON to JSON. Each is an ordinary run under the worker's budget.

import { resolve } from 'node:path';
import { invalidPlan } from '../errors/messages.js';
import { checkGroup, wrongOption } from '../errors/options.js';
import { quote, SpillwayError, withSentence } from '../errors/spillway-error.js';
import type { Plan } from '../exec/execute.js';
import { during } from '../exec/execute.js';
import type { RunStats } from '../exec/metrics/stats.js';
import type { CheckedOptions, RunOptions } from '../exec/run/options.js';
import { checkRunOptions } from '../exec/run/options.js';
import type { Run } from '../exec/run/run.js';
import type { Need } from '../exec/run/run-minimum.js';
import { ENCODING } from '../exec/run-needs.js';
import { NO_ROWS } from '../exec/sinks/tables/metadata-run.js';
import { isRemote } from '../io/lakehouse/paths.js';
import { describeAddress, locationOf, parseAddress } from '../io/store/address.js';
import { DEFAULT_REQUESTS } from '../io/store/remote/request-options.js';
import type { StoreOptions } from '../io/store/s3/client.js';
import { ClientLease } from '../io/store/s3/client.js';
import { KIB, MIB } from '../memory/sizes.js';
import { isPathOrUrl } from '../pipeline/arguments.js';
import { unlessAborted } from '../streams/abortable.js';
import { cleanUpOutputs } from './outputs/clean-up.js';
import { commitOutput } from './outputs/commit.js';
import type { EstimatedStage } from './planning/explain-job.js';
import { estimateStages } from './planning/explain-job.js';
import { planNextStage } from './planning/next-stage.js';
import { NO_COUNTS } from './protocol/job-stats.js';
import type {
  CleanUpOrder,
  CleanUpResult,
  CommitOrder,
  CommitResult,
  Counted,
  JobRequest,
  RunName,
  RunPosition,
  SealOrder,
  TaskOrder,
  WorkCounts,
} from './protocol/protocol.js';
import { isStageId, REQUEST_FILE, SUBFOLDERS } from './run/files.js';
import type { BuiltJob, Jobs } from './run/jobs.js';
import { buildJob, defineJobs } from './run/jobs.js';
import type { OperationScope } from './run/scope.js';
import { whileOpen } from './run/scope.js';
import { Scratch } from './run/scratch.js';
import { firstState, readState } from './run/state.js';
import { runTask } from './tasks/run-task.js';
import { sealStage } from './tasks/seal.js';

/** What every worker of a cluster is given. */
export interface ClusterOptions<Defined extends Jobs = Jobs> extends Pick<RunOptions, 'memory' | 'threads' | 'spill'> {
  /** What `defineJobs` gave. */
  readonly jobs: Defined;
  /** An `s3://` prefix or a folder that all workers share, for the files that stages hand on. */
  readonly scratch: string | URL;
  /** How to reach S3, for `scratch` and for each source and destination that has no `s3` option of its own. */
  readonly s3?: StoreOptions['s3'];
}

/** What one attempt at an operation is given besides. */
export interface OperationCall {
  readonly signal: AbortSignal;
  /** From 1. */
  readonly attempt: number;
  /** Whether another attempt follows if this one fails. */
  readonly isRetried?: boolean;
}

/** The jobs of so many runs are kept as they were built. */
const KEPT_JOBS = 8;
/** What an operation needs for its files in scratch. */
const SCRATCH_NEED: Need = { least: 512 * KIB, wanted: 8 * MIB };
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

type Worked<Result> = Result & { readonly counts?: Partial<WorkCounts> };

export class JobWorker {
  readonly #jobs: Jobs;
  readonly #version: string;
  readonly #scratch: string;
  readonly #access: StoreOptions;
  /** One client serves all operations, which so keep its connections and its credentials. */
  readonly #client: ClientLease;
  readonly #options: CheckedOptions;
  readonly #built = new Map<string, BuiltJob>();

  /** Whoever makes one must `close` it. `others` names the options that the caller takes besides. */
  constructor(options: ClusterOptions, version: string, others: readonly string[] = []) {
    const own = ['jobs', 'scratch', 's3', ...others];
    checkGroup('', options, {}, ['memory', 'threads', 'spill', ...own]);
    const { jobs, scratch, s3 } = options;
    if (!isPathOrUrl(scratch) || parseAddress(scratch).store === 'http')
      throw wrongOption(
        'scratch',
        'a folder or an s3:// prefix that all workers share',
        scratch && describeAddress(String(scratch)),
      );
    const location = locationOf(scratch);
    this.#jobs = defineJobs(jobs);
    this.#version = version;
    this.#scratch = isRemote(location) ? location.replace(/\/+$/, '') : resolve(location);
    this.#access = s3 ? { s3 } : {};
    this.#client = new ClientLease(this.#access, DEFAULT_REQUESTS.concurrency);
    this.#options = checkRunOptions({ ...options, signal: undefined }, own);
  }

  async plan(request: JobRequest, call: OperationCall): Promise<Counted<RunPosition>> {
    return this.#inScope(await this.#build(request, call), call, async (scope) => {
      await scope.scratch.create(SUBFOLDERS);
      await scope.scratch.writeJson(REQUEST_FILE, request);
      return whileOpen(scope, () => planNextStage(scope, firstState(scope)));
    });
  }

  async runTask(order: TaskOrder, call: OperationCall): Promise<Counted<{ receipt: string }>> {
    this.#check(order);
    if (!isStageId(order.stage) || !Number.isSafeInteger(order.index))
      throw invalidPlan('A task must name its stage and its index.');
    const read = async (_: Run, scratch: Scratch) => ({
      request: await scratch.readJson<JobRequest>(REQUEST_FILE).catch(notShared),
    });
    const job =
      this.#built.get(order.run) ?? (await this.#build((await this.#inRun(order, NO_ROWS, call, read)).request, call));
    return this.#inScope(job, call, (scope) => runTask(scope, order));
  }

  async seal({ request, state: file, receipts }: SealOrder, call: OperationCall): Promise<Counted<RunPosition>> {
    return this.#inScope(await this.#build(request, call), call, (scope) =>
      whileOpen(scope, async () => {
        const state = await readState(scope, file);
        state.stages.push(await sealStage(scope, state, receipts));
        return planNextStage(scope, state);
      }),
    );
  }

  async commit(
    { request, state, output }: CommitOrder,
    call: OperationCall,
  ): Promise<Counted<{ result: CommitResult }>> {
    return this.#inScope(await this.#build(request, call), call, async (scope) => {
      const files = await commitOutput(scope, state, output);
      return { result: files === undefined ? 'undone' : 'committed', counts: { files: files ?? 0 } };
    });
  }

  cleanUp(
    { request, state: file, commits: given }: CleanUpOrder,
    call: OperationCall,
  ): Promise<Counted<CleanUpResult>> {
    this.#check(request);
    return this.#inRun(request, NO_ROWS, call, async (run, scratch) => {
      // From here on, a task that ends late removes its own files.
      await scratch.remove([REQUEST_FILE]);
      const names = await scratch.list();
      const commits = [...given];
      let isClean = true;
      try {
        if (file && names.includes(file.name)) {
          const job = await this.#build(request, call);
          await cleanUpOutputs({ run, scratch, job, access: this.#access }, file, names, commits);
        }
      } catch (error) {
        // Only scratch tells which files to remove, so it stays while another attempt may do better.
        const isLasting = error instanceof SpillwayError && error.code !== 'IO';
        if (call.isRetried && !isLasting) throw error;
        isClean = false;
      }
      await scratch.removeAll(names);
      this.#built.delete(request.run);
      return { isClean, commits };
    });
  }

  /** Fails unless the worker has the memory for an operation. */
  async checkMemory(): Promise<void> {
    const { signal } = new AbortController();
    await this.#inRun({ run: '', version: this.#version }, NO_ROWS, { signal, attempt: 1 }, async () => ({}));
  }

  /** The stages that a job is expected to have. */
  async estimate(request: JobRequest, call: OperationCall): Promise<{ job: BuiltJob; stages: EstimatedStage[] }> {
    const job = await buildJob(this.#jobs, request, this.#access);
    return this.#inScope(job, call, async (scope) => ({ job, stages: await estimateStages(scope) }));
  }

  close(): void {
    this.#client.release();
  }

  #check({ run, version }: RunName): void {
    if (!UUID.test(run)) throw invalidPlan('A run must be named by a UUID.');
    if (version !== this.#version)
      throw invalidPlan(
        `This worker has the version ${quote(this.#version)}, and the job was started for ${quote(String(version))}.`,
      );
  }

  async #build(request: JobRequest, { signal }: OperationCall): Promise<BuiltJob> {
    this.#check(request);
    const job =
      this.#built.get(request.run) ?? (await unlessAborted(buildJob(this.#jobs, request, this.#access), signal));
    this.#built.delete(request.run);
    this.#built.set(request.run, job);
    if (this.#built.size > KEPT_JOBS) this.#built.delete(this.#built.keys().next().value!);
    return job;
  }

  #inScope<Result extends object>(
    job: BuiltJob,
    call: OperationCall,
    work: (scope: OperationScope) => Promise<Worked<Result>>,
  ): Promise<Counted<Result>> {
    return this.#inRun(job.request, job.plan, call, (run, scratch) =>
      work({ run, scratch, job, access: this.#access }),
    );
  }

  /** The run is sure of the memory that `plan` needs. */
  async #inRun<Result extends object>(
    name: RunName,
    plan: Plan,
    { signal, attempt }: OperationCall,
    work: (run: Run, scratch: Scratch) => Promise<Worked<Result>>,
  ): Promise<Counted<Result>> {
    const location = `${this.#scratch}/${name.run}`;
    const access = isRemote(location) ? { s3: (await this.#client.open()).client } : {};
    async function* once(run: Run): AsyncGenerator<Worked<Result>, void> {
      yield await work(run, new Scratch(run, location, access));
    }
    let stats!: RunStats;
    const finish = (final: RunStats): void => {
      stats = final;
    };
    let result!: Worked<Result>;
    const hooks = { isDrained: true, needs: () => [ENCODING, SCRATCH_NEED], finish };
    for await (result of during(plan, 'inspected', { ...this.#options, signal }, once, hooks));
    const { bytesRead, requests, spilledBytes, peakMemory } = stats;
    // Planning reads some rows that a task will read again.
    const rowsRejected = 'receipt' in result ? stats.rowsRejected : 0;
    const counts = { ...NO_COUNTS, bytesRead, requests, spilledBytes, rowsRejected, peakMemory, ...result.counts };
    return { ...result, counts, retries: attempt - 1 };
  }
}

function notShared(error: unknown): never {
  const isMissing = error instanceof SpillwayError && error.code === 'NOT_FOUND';
  throw isMissing
    ? withSentence(error, 'Every worker must be given the same scratch, and a folder must be one that they share.')
    : error;
}
