// What every kind of cluster offers to the code that starts jobs.

import { randomUUID } from 'node:crypto';
import { describeValue, invalidPlan, isPlainObject } from '../errors/messages.js';
import type { OptionRules } from '../errors/options.js';
import { checkGroup, PARSED, textMatching } from '../errors/options.js';
import { quote, SpillwayError } from '../errors/spillway-error.js';
import type { Size } from '../memory/sizes.js';
import { formatSize, KIB, MIB, parseSize } from '../memory/sizes.js';
import { wrongArgument } from '../pipeline/arguments.js';
import type { JobStats } from './protocol/job-stats.js';
import type { JobRequest } from './protocol/protocol.js';
import type { Jobs } from './run/jobs.js';

/** How one run of a job is divided. */
export interface StartOptions {
  /** Names the run. The default is a new UUID. */
  readonly id?: string | undefined;
  /** The bytes of input for one task. A job with no more input than this is one task. The default is 256 MiB. */
  readonly taskSize?: Size | undefined;
  /** Every task of a join gets all of a side that takes no more than this in memory. The default is a quarter of `taskSize`. */
  readonly broadcastSize?: Size | undefined;
}

/** A job that has been started. */
export interface ClusterRun {
  readonly id: string;
  /** Resolves once the outputs are committed, and rejects with the error of a job that failed or was cancelled. */
  result(): Promise<JobStats>;
  /** The stats so far. */
  progress(): Promise<JobStats>;
  /** Asks the job to stop. Its `result` then rejects with an `AbortError`, unless it has begun to commit. */
  cancel(): Promise<void>;
}

/** The arguments of a job and the options of its run. A job without arguments needs neither. */
export type StartArguments<Job> = Job extends (args: infer Args) => unknown
  ? undefined extends Args
    ? [args?: Args, options?: StartOptions]
    : [args: Args, options?: StartOptions]
  : never;

export interface Cluster<Defined extends Jobs = Jobs> {
  /** Starts a job with arguments that survive JSON. */
  start<Name extends keyof Defined & string>(job: Name, ...rest: StartArguments<Defined[Name]>): Promise<ClusterRun>;
}

const DEFAULT_TASK_SIZE = 256 * MIB;
/** The arguments are repeated for each stage. */
const LONGEST_ARGUMENTS = 64 * KIB;

const RULES: OptionRules<StartOptions> = {
  id: textMatching('text that is not empty', /./),
  taskSize: PARSED,
  broadcastSize: PARSED,
};

/** The arguments as every worker will get them. */
function throughJson(job: string, args: unknown): unknown {
  const text = JSON.stringify(args, function (this: Record<string, unknown>, key) {
    const value = this[key];
    const isPlain = Array.isArray(value) || isPlainObject(value) || value === null || Number.isFinite(value);
    if (isPlain || ['string', 'boolean', 'undefined'].includes(typeof value)) return value;
    throw invalidPlan(
      `The arguments of ${quote(job)} must be plain JSON, but ${key ? quote(key) : 'the value'} is ${describeValue(value)}. Pass it as text.`,
    );
  });
  if (text === undefined) return undefined;
  if (Buffer.byteLength(text) <= LONGEST_ARGUMENTS) return JSON.parse(text);
  throw new SpillwayError(
    'LIMIT_EXCEEDED',
    `The arguments of a job may take ${formatSize(LONGEST_ARGUMENTS)} as JSON. Put more than that in a file, and pass its location.`,
  );
}

/** Checks what `start` was given. */
export function requestFor(
  job: string,
  version: string,
  args: unknown,
  options: StartOptions = {},
): { id: string; request: JobRequest } {
  if (typeof job !== 'string') throw wrongArgument('start', 'the name of a job', job);
  checkGroup('', options, RULES);
  const run = randomUUID();
  const taskSize = parseSize(options.taskSize ?? DEFAULT_TASK_SIZE, 'taskSize', 1, Number.MAX_SAFE_INTEGER);
  const broadcastSize = parseSize(
    options.broadcastSize ?? Math.floor(taskSize / 4),
    'broadcastSize',
    0,
    Number.MAX_SAFE_INTEGER,
  );
  return {
    id: options.id ?? run,
    request: { run, version, job, args: throughJson(job, args), taskSize, broadcastSize },
  };
}

export function cancelled(): Error {
  return new DOMException('The job was cancelled.', 'AbortError');
}
