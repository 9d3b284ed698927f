import { setMaxListeners } from 'node:events';
import type { Context } from '../../compute/context.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { TableVersion } from '../../io/lakehouse/snapshot.js';
import { Account, isOutOfMemory } from '../../memory/account.js';
import type { Allocator } from '../../memory/allocator.js';
import { abandonHeap, type BudgetShare, joinBudget } from '../../memory/budget.js';
import { Counters } from '../../memory/counters.js';
import { formatSize } from '../../memory/sizes.js';
import { SpillFile } from '../../memory/spill-file.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { RunMetrics } from '../metrics/run-metrics.js';
import type { RunStats } from '../metrics/stats.js';
import { Engine } from './engine.js';
import { LEAST_BUDGET, MemoryPolicy } from './memory-policy.js';
import type { CheckedOptions } from './options.js';
import { RunMinimum, type RunNeeds } from './run-minimum.js';

const PROGRESS_MS = 200;
/** The upper half of an ordinal holds so many. */
export const SPLIT_NUMBERS = 2 ** 31;

/** One execution of a plan: what it holds from its start to its close, and its cancellation. */
export class Run {
  readonly options: CheckedOptions;
  readonly engine = Engine.current();
  readonly allocator: Allocator = this.engine.allocator;
  readonly budget: BudgetShare;
  readonly minimum: RunMinimum;
  readonly memory: MemoryPolicy;
  readonly metrics: RunMetrics;
  readonly spill: SpillFile;
  /** For each source that it has opened, the versions of tables that its rows come from. */
  readonly versionsRead = new Map<unknown, readonly TableVersion[]>();
  /** The numbers that its splits may take. The tasks of a stage each have their own, so that ordinals ascend across them. */
  splitNumbers = { first: 0, count: SPLIT_NUMBERS };
  /** Ends the run with this reason, even if its consumer is not pulling. */
  readonly #fail: (reason: unknown) => void;
  readonly #controller = new AbortController();
  readonly #cleanups: (() => void | Promise<void>)[] = [];
  readonly #firstCleanups: (() => Promise<void>)[] = [];

  /** Whoever makes a run must `close` it. `fail` must abort `signal`. */
  constructor(options: CheckedOptions, needs: RunNeeds, signal: AbortSignal, fail: (reason: unknown) => void) {
    const { budget, onProgress } = options;
    if (budget.limit < LEAST_BUDGET) {
      const [given, least] = [budget.limit, LEAST_BUDGET].map(formatSize);
      throw new SpillwayError('OUT_OF_MEMORY', `A memory budget of ${given} is too small. Any run needs ${least}.`);
    }
    this.options = options;
    this.#fail = fail;
    this.budget = joinBudget(budget, this.allocator, {
      isSelfContained: needs.isSelfContained,
      progress: () => this.metrics.work,
    });
    this.metrics = new RunMetrics(this.budget, () => this.memory.openAccount());
    this.memory = new MemoryPolicy(this.budget, options, this.metrics.operators);
    this.minimum = new RunMinimum(needs, this.budget, this.signal);
    setMaxListeners(0, this.signal);
    const abort = (): void => this.#controller.abort(signal.reason);
    signal.addEventListener('abort', abort);
    if (signal.aborted) abort();
    this.defer(this.engine.join(fail));
    this.spill = SpillFile.create(this.allocator, options.spill);
    this.defer(() => this.spill.close());
    if (onProgress) {
      const timer = setInterval(() => this.#report(onProgress), PROGRESS_MS).unref();
      this.defer(() => clearInterval(timer));
    }
  }

  /** Aborted, with the first failure as its reason, as soon as the run is over. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Has `cleanup` run when the run closes, before those deferred earlier. */
  defer(cleanup: () => void | Promise<void>): void {
    this.#cleanups.push(cleanup);
  }

  /** As `defer`, but before all of those: for stopping work that may still be using what they free. */
  deferFirst(cleanup: () => Promise<void>): void {
    this.#firstCleanups.push(cleanup);
  }

  /** Stops all the run's waits, because `error` is on its way to the consumer. Returns it. */
  interrupt(error: unknown): unknown {
    this.#controller.abort(this.explainFailure(error));
    return error;
  }

  /** What an operator on the calling thread works with. All its batches count as one split. */
  context(metrics: MetricsHandle, split = 0): Context {
    return {
      ...this.memory.settings,
      account: new Account(this.allocator, metrics.account),
      counters: new Counters(this.allocator, metrics.counters),
      spill: this.spill,
      pause: () => {
        this.signal.throwIfAborted();
        return yieldIfDue();
      },
      split: () => this.splitNumbers.first + split,
      drivers: () => 1,
    };
  }

  /** The error to report for the run. A shortage of memory is told who held it, unless an inner run has done so. */
  explainFailure(error: unknown): unknown {
    if (this.signal.aborted) return this.signal.reason;
    if (!isOutOfMemory(error) || error.cause !== undefined || this.minimum.refused) return error;
    return this.memory.explainShortage(error);
  }

  /** Ends all work and gives everything back. Returns the final stats. */
  async close(succeeded: boolean): Promise<RunStats> {
    this.#controller.abort();
    const failures: unknown[] = [];
    for (const cleanups of [this.#firstCleanups, this.#cleanups]) {
      for (const cleanup of cleanups.reverse()) {
        await new Promise((resolve) => resolve(cleanup())).catch((error: unknown) => failures.push(error));
      }
    }
    const stats = this.metrics.stats(succeeded);
    try {
      this.metrics.close();
      this.budget.leave();
    } finally {
      if (this.engine.broken) abandonHeap(this.options.budget, this.allocator);
    }
    if (succeeded && failures.length > 0) throw failures[0];
    return stats;
  }

  /** The callback may be async, and its rejection must not go unobserved. */
  async #report(onProgress: (stats: RunStats) => void): Promise<void> {
    try {
      if (!this.signal.aborted) await onProgress(this.metrics.stats(false));
    } catch (error) {
      this.#fail(error);
    }
  }
}
