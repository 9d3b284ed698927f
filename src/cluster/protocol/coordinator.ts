// The order of a run's operations, whatever runs them.

import type { JobStats, Tally } from './job-stats.js';
import { NO_STATS, withTally } from './job-stats.js';
import type {
  CommitResult,
  Counted,
  JobOperations,
  JobRequest,
  PlannedStage,
  RunName,
  RunPosition,
} from './protocol.js';

/** Runs operations somewhere, and tries them again as it sees fit. Neither a commit nor the clean-up may be cancelled. */
export interface OperationRunner extends Omit<JobOperations, 'runTask'> {
  /** Gives the receipt of each task. If one fails, it stops the others, and waits for them before it rejects. */
  runTasks(run: RunName, stage: PlannedStage, onDone: (tally: Tally) => void): Promise<readonly string[]>;
  /** Whether the failure of a commit is certain to have left the output as it was. */
  isUndone(failure: unknown): boolean;
  throwIfCancelled(): void;
  /** Asked between stages. With true, the coordinator pauses, so that another can carry on. */
  wantsPause?(): boolean;
}

/** All that a coordinator knows. */
export interface RunProgress {
  readonly request: JobRequest;
  /** In milliseconds since 1970. */
  readonly started: number;
  readonly position?: RunPosition | undefined;
  readonly stats?: JobStats | undefined;
}

export class Coordinator {
  readonly #runner: OperationRunner;
  readonly #request: JobRequest;
  readonly #started: number;
  #commits: CommitResult[] = [];
  #position: RunPosition | undefined;
  #stats: JobStats;

  constructor(runner: OperationRunner, { request, started, position, stats = NO_STATS }: RunProgress) {
    this.#runner = runner;
    this.#request = request;
    this.#started = started;
    this.#position = position;
    this.#stats = stats;
  }

  get stats(): JobStats {
    return this.#stats;
  }

  get progress(): RunProgress {
    return { request: this.#request, started: this.#started, position: this.#position, stats: this.#stats };
  }

  /** After a failure: a sentence for each thing that the run has left in its outputs. */
  get aftermath(): string[] {
    const files = `files with ${this.#request.run} in their names`;
    return this.#commits.flatMap((result, place) => {
      if (result === 'committed') return `Output ${place + 1} of the job was committed before that, and stays.`;
      if (result === 'undone' && this.#stats.isClean) return [];
      return `Output ${place + 1} of the job may be committed all the same, wholly or in part. Look for ${files}.`;
    });
  }

  /** Runs the job until its stats are `done`, or until it pauses. */
  async run(): Promise<void> {
    try {
      if (!(await this.#runStages())) return;
      this.#runner.throwIfCancelled();
      await this.#commit();
    } catch (error) {
      await this.#cleanUp();
      // Whatever a task has failed with as it was cancelled.
      if (this.#commits.length === 0) this.#runner.throwIfCancelled();
      throw error;
    }
    await this.#cleanUp();
    this.#stats = { ...this.#stats, done: true };
  }

  #add(tally: Tally): void {
    this.#stats = { ...withTally(this.#stats, tally), elapsedMs: Date.now() - this.#started };
  }

  #counting<Result>({ counts, retries, ...result }: Counted<Result>): Result {
    this.#add({ counts, retries, tasks: 0 });
    return result as Result;
  }

  /** Gives whether it has run them all. */
  async #runStages(): Promise<boolean> {
    const [runner, request] = [this.#runner, this.#request];
    const { run, version } = request;
    this.#position ??= this.#counting(await runner.plan(request));
    for (let { next, state } = this.#position; next; { next, state } = this.#position) {
      const { name, notes, tasks } = next;
      const stages = [...this.#stats.stages, { name, notes, tasks, tasksDone: 0, shuffledBytes: 0 }];
      this.#stats = { ...this.#stats, stages };
      const receipts = await runner.runTasks({ run, version }, next, (tally) => this.#add(tally));
      this.#position = this.#counting<RunPosition>(await runner.seal({ request, state, receipts }));
      if (this.#position.next && runner.wantsPause?.()) return false;
    }
    return true;
  }

  async #commit(): Promise<void> {
    const { state, outputs } = this.#position!;
    for (let output = 0; output < outputs; output++) {
      try {
        this.#commits.push(this.#counting(await this.#runner.commit({ request: this.#request, state, output })).result);
      } catch (error) {
        this.#commits.push(this.#runner.isUndone(error) ? 'undone' : 'unknown');
        throw error;
      }
    }
  }

  /** The outcome of the run stands, whatever becomes of this. */
  async #cleanUp(): Promise<void> {
    const order = { request: this.#request, state: this.#position?.state, commits: this.#commits };
    const { isClean, commits } = await this.#runner.cleanUp(order).then(
      (result) => this.#counting(result),
      () => ({ isClean: false, commits: this.#commits }),
    );
    this.#commits = [...commits];
    this.#stats = { ...this.#stats, isClean: isClean && !commits.includes('unknown') };
  }
}
