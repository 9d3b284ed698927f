import { invalidPlan, suggest } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Plan } from '../../exec/execute.js';
import { withResults } from '../../exec/execute.js';
import type { FolderWriteRequest, TableWriteRequest } from '../../exec/sinks/output.js';
import { checkApart } from '../../exec/sinks/related-destinations.js';
import type { Source } from '../../exec/sources/source.js';
import { closeUnread, isStreamed } from '../../exec/sources/stream-inputs.js';
import { hasSchema } from '../../io/arrow/source.js';
import type { StoreOptions } from '../../io/store/s3/client.js';
import { wrongArgument } from '../../pipeline/arguments.js';
import { Output } from '../../pipeline/outputs/output.js';
import { plansIn } from '../../plan/binder/step-definitions.js';
import type { JobRequest } from '../protocol/protocol.js';
import { fingerprintOf } from './fingerprint.js';

/** What a job gives: the outputs to write, each to a folder or a table. */
export type JobOutputs = Output | readonly Output[];

/** Functions by name, each from JSON arguments to outputs. */
export type Jobs = Readonly<Record<string, (args: never) => JobOutputs | PromiseLike<JobOutputs>>>;

/**
 * Names the jobs that a cluster can run. Each worker calls a job's function itself, so callbacks work and no code travels.
 * Given the same arguments, it must build the same pipelines on every worker.
 *
 * @example
 * export const jobs = defineJobs({
 *   revenue: ({ day }: { day: string }) => report(day).output('parquet', `s3://shop/revenue/${day}/`),
 * });
 */
export function defineJobs<const Defined extends Jobs>(jobs: Defined): Defined {
  const isSound =
    typeof jobs === 'object' && jobs !== null && Object.values(jobs).every((job) => typeof job === 'function');
  if (!isSound) throw wrongArgument('defineJobs', 'an object of functions', jobs);
  return jobs;
}

/** A write that several tasks can share. */
export type JobOutput = FolderWriteRequest | TableWriteRequest;

/** A job as one worker has built it for one run. */
export interface BuiltJob {
  readonly request: JobRequest;
  readonly outputs: readonly JobOutput[];
  /** The rows of all the outputs. */
  readonly plan: Plan;
  /** Its steps. Plans that travel name a source or a callback by its place here. */
  readonly steps: readonly Plan[];
  /** The same wherever the job has built the same pipelines. */
  readonly fingerprint: string;
}

/** `access` serves the destinations that do not say how to reach S3. */
export async function buildJob(jobs: Jobs, request: JobRequest, access: StoreOptions): Promise<BuiltJob> {
  const { job: name, args } = request;
  if (!Object.hasOwn(jobs, name)) throw invalidPlan(`No job ${quote(name)}. ${suggest(name, Object.keys(jobs))}`);
  const given: readonly unknown[] = [await jobs[name]!(structuredClone(args) as never)].flat();
  if (given.length === 0 || !given.every((output) => output instanceof Output))
    throw invalidPlan(
      `The job ${quote(name)} must return an output, or an array of them. Make one as in rows.output('parquet', 's3://bucket/folder/').`,
    );
  const planned = given.map((output) => output.planned);
  const plan = withResults(planned.flatMap(({ plans }) => plans));
  const steps = plansIn(plan) as Plan[];
  try {
    for (const step of steps) if (step.op === 'source') checkRepeatable(step.source);
  } finally {
    closeUnread(plan);
  }
  checkApart(planned);
  const outputs = planned.map(({ request: output }) => {
    if (output) return { ...output, options: withAccess(output.options, access) };
    throw invalidPlan(
      'A job on a cluster writes to a folder or a table, and not to one file or a stream. End the destination with a slash.',
    );
  });
  return { request, outputs, plan, steps, fingerprint: fingerprintOf(steps, outputs) };
}

/** Options with the worker's way to reach S3, unless they have their own. */
export function withAccess<Options extends StoreOptions>(options: Options, access: StoreOptions): Options {
  return options.s3 || options.anonymous ? options : { ...options, ...access };
}

/** A task may run on any worker, and more than once. */
function checkRepeatable(source: Source): void {
  const refusal = (what: string, advice: string): SpillwayError =>
    new SpillwayError('UNSUPPORTED', `A job on a cluster cannot read ${what}. ${advice}`);
  if (source.format === 'cache')
    throw refusal(
      'a cache, which every worker would have to fill',
      'Use its pipeline directly, which is computed once for all its uses.',
    );
  if (isStreamed(source) && !(source.format === 'batches' && hasSchema(source.input)))
    throw refusal(
      'a stream or an iterator, since a task may run on any worker and more than once',
      'Write its rows to files first, or give an array if they are few.',
    );
}
