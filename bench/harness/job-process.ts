import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { compile } from './compile.js';
import type { Job, Outcome } from './job.js';

const HOST = new URL('job-host.ts', import.meta.url).href;
const ENVIRONMENT = { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' };

/** A Node process that holds one job and nothing else, so that its memory is that job's alone. */
export class JobProcess<Result> {
  readonly #job: Job<Result>;
  readonly #child: ChildProcess;
  readonly #exit: Promise<unknown[]>;

  private constructor(host: URL, job: Job<Result>) {
    this.#job = job;
    this.#child = fork(host, [job.module, job.name], {
      execArgv: [],
      serialization: 'advanced',
      env: { ...process.env, ...ENVIRONMENT },
    });
    this.#exit = once(this.#child, 'exit');
  }

  /** Resolves once the job's module has loaded, so that loading it slows no other process's run. */
  static async start<Result>(job: Job<Result>): Promise<JobProcess<Result>> {
    const [host, module] = await Promise.all([compile(HOST), compile(job.module)]);
    const started = new JobProcess<Result>(host, { ...job, module: module.href });
    await started.#nextMessage();
    return started;
  }

  /** Runs the job once more, perhaps with another input. */
  run(input = this.#job.input): Promise<Outcome<Result>> {
    this.#child.send({ input });
    return this.#nextMessage() as Promise<Outcome<Result>>;
  }

  async #nextMessage(): Promise<unknown> {
    const death = this.#exit.then(([code, signal]) => {
      throw new Error(`The process of job "${this.#job.name}" ended with ${signal ?? `code ${code}`}.`);
    });
    const [message] = await Promise.race([once(this.#child, 'message'), death]);
    return message;
  }

  async stop(): Promise<void> {
    this.#child.kill();
    await this.#exit;
  }
}

/** Runs a job in a fresh process, which lives until `use` is done with the outcome: long enough to be a server. */
export async function withJob<Result, Value>(
  job: Job<Result>,
  use: (outcome: Outcome<Result>) => Value | Promise<Value>,
): Promise<Value> {
  const child = await JobProcess.start(job);
  try {
    return await use(await child.run());
  } finally {
    await child.stop();
  }
}

/** Runs a job once, cold, in a fresh process. */
export function runCold<Result>(job: Job<Result>): Promise<Outcome<Result>> {
  return withJob(job, (outcome) => outcome);
}
