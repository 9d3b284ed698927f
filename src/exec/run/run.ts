import { setMaxListeners } from 'node:events';
import type { Context, Settings } from '../../compute/context.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { Account, isOutOfMemory } from '../../memory/account.js';
import type { Allocator } from '../../memory/allocator.js';
import { abandonHeap, type BudgetShare, joinBudget, MAX_BUDGET } from '../../memory/budget.js';
import { type Count, Counters } from '../../memory/counters.js';
import type { Address } from '../../memory/heap.js';
import { formatSize, KIB, MIB } from '../../memory/sizes.js';
import { SpillFile } from '../../memory/spill-file.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { MetricsTree } from '../metrics/metrics-tree.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { newCounters, type OperatorMetrics, readsOf, statsOf } from '../metrics/operator-metrics.js';
import type { RunStats } from '../metrics/stats.js';
import { Engine } from './engine.js';
import type { CheckedOptions } from './options.js';
import type { RunNeeds } from './run-minimum.js';
import { RunMinimum } from './run-minimum.js';

const PROGRESS_MS = 200;
/**
 * A batch takes about `share` of the run's memory, within bounds. Several are alive on each thread, so one for every thread
 * must also fit `allThreads`.
 */
const BATCH = { share: 1 / 64, allThreads: 1 / 32, least: 16 * KIB, most: 2 * MIB };
/** Each step of a plan beyond the first few `steps` needs room for batches of its own, so all batches get smaller. */
const DEEP_PLAN = { steps: 24, batchesPerStep: 8, least: 2 * KIB };
/** Nothing useful can be done in less. */
const LEAST_BUDGET = MIB;
/**
 * The part of the run's memory that steps may gather rows in. The rest is for pages and batches, which take much the same
 * under any budget.
 */
const POOL = { least: 0.5, most: 0.75, others: 32 * MIB };
/** The part of the run's memory for decoded pages, on all threads together. Their stored bytes may take as much again. */
const PAGES_SHARE = 1 / 5;
/** A step may always gather this many batches' worth, however much others hold. */
const LEAST_ALLOWANCE = 4;
/** A thread that has less than this of the run's memory would spend its time spilling. */
const MEMORY_PER_THREAD = 12 * MIB;
/**
 * What to suggest when memory has run out. Steps spill, so that happens when there are too many of them for the budget, or
 * when one value is too large for it. On its way through a sort, a value is held this many times over.
 */
const ENOUGH = { budgets: 4, copies: 16 };

/** Whether a step's memory follows the size of a batch, or grows with its input. */
export type Appetite = 'streaming' | 'gathering';

/** One execution of a plan: its share of the budget, its cancellation and its stats. */
export class Run {
  readonly options: CheckedOptions;
  readonly engine = Engine.current();
  readonly allocator: Allocator = this.engine.allocator;
  readonly budget: BudgetShare;
  readonly minimum: RunMinimum;
  /** The rows of the result, and the requests of its destination. Each source has counters of its own. */
  readonly counters = { rows: 0, ...newCounters() };
  readonly metrics = new MetricsTree<OperatorMetrics>();
  /** How far each source has got, if it can tell. */
  readonly progress: { fraction: number | undefined }[] = [];
  readonly spill: SpillFile;
  /** Numbers the run's splits, so that ordinals ascend from one fragment to the next. */
  readonly splits = { next: 0 };
  /** Memory that is promised to the run's destination. */
  reservedBytes = 0;
  /** The most steps that a row goes through. They may all hold batches at once. */
  depth = 0;
  readonly #listeners = new Map<Address, (result: never) => void>();
  /** Ends the run with this reason, even if its consumer is not pulling. */
  readonly #fail: (reason: unknown) => void;
  readonly #controller = new AbortController();
  readonly #operators: readonly OperatorMetrics[] = this.metrics.all;
  readonly #cleanups: (() => void | Promise<void>)[] = [];
  readonly #firstCleanups: (() => Promise<void>)[] = [];
  readonly #started = performance.now();

  /** Whoever makes a run must `close` it. `fail` must abort `signal`. */
  constructor(options: CheckedOptions, needs: RunNeeds, signal: AbortSignal, fail: (reason: unknown) => void) {
    const { budget, onProgress } = options;
    if (budget.limit < LEAST_BUDGET) {
      const message = `A memory budget of ${formatSize(budget.limit)} is too small. Any run needs ${formatSize(LEAST_BUDGET)}.`;
      throw new SpillwayError('OUT_OF_MEMORY', message);
    }
    this.options = options;
    this.#fail = fail;
    this.budget = joinBudget(budget, this.allocator, {
      isSelfContained: needs.isSelfContained,
      progress: () => this.#work,
    });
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

  /** For work that starts now. Batches follow the run's share of its budget, which changes as other runs come and go. */
  get settings(): Settings {
    const { batchRows, constantHash } = this.options.tuning;
    const part = Math.min(BATCH.share, BATCH.allThreads / this.affordableThreads);
    const bytes = Math.min(Math.max(part * this.budget.fairShare(), BATCH.least), BATCH.most);
    const holders = DEEP_PLAN.batchesPerStep * Math.max(1, this.depth - DEEP_PLAN.steps);
    const deep = Math.max(this.budget.fairShare() / holders, DEEP_PLAN.least);
    return { limits: { rows: batchRows, bytes: Math.min(bytes, deep) }, constantHash };
  }

  /** Has `cleanup` run when the run closes, before those deferred earlier. */
  defer(cleanup: () => void | Promise<void>): void {
    this.#cleanups.push(cleanup);
  }

  /** As `defer`, but before all of those: for stopping work that may still be using what they free. */
  deferFirst(cleanup: () => Promise<void>): void {
    this.#firstCleanups.push(cleanup);
  }

  /** How many threads the run's share of its budget can feed. */
  get affordableThreads(): number {
    const { threads, tuning } = this.options;
    return tuning.forceWorkers
      ? threads
      : Math.max(1, Math.min(threads, Math.floor(this.budget.fairShare() / MEMORY_PER_THREAD)));
  }

  /** How much one thread's decoded pages may take. */
  get pageRoom(): number {
    return (PAGES_SHARE * this.budget.fairShare()) / this.affordableThreads;
  }

  /** How large a partition should be, for one thread to deal with it in memory. */
  get partitionBytes(): number {
    return this.#pool / this.affordableThreads / 4;
  }

  /** Opens the account and counters of one step. */
  addMetrics(name: string, appetite: Appetite = 'streaming'): MetricsHandle {
    const account = this.budget.openAccount();
    const metrics = {
      account: account.address,
      counters: Counters.allocate(this.allocator),
      blocking: appetite === 'gathering',
    };
    account.allowance = this.#leastAllowance;
    this.metrics.add({
      name,
      metrics,
      account,
      counters: new Counters(this.allocator, metrics.counters),
      reads: newCounters(),
    });
    return metrics;
  }

  /** Opens the account that a source fetches into, and the counters of what it fetches and skips. */
  readAhead(): Pick<OperatorMetrics, 'account' | 'reads'> {
    this.addMetrics('read-ahead');
    return this.#operators.at(-1)!;
  }

  /** Shares a `portion` of the memory that no other step is holding among steps that are about to run together. */
  grantMemory(handles: readonly MetricsHandle[], portion = 1): void {
    const gathering = this.#operators.filter(({ metrics }) => metrics.blocking);
    const funded = gathering.filter(({ metrics }) => handles.includes(metrics));
    const held = gathering.reduce((sum, step) => sum + (funded.includes(step) ? 0 : step.account.used), 0);
    const each = Math.max(this.#leastAllowance, (portion * (this.#pool - held)) / funded.length);
    for (const { account } of funded) account.allowance = Math.min(each, this.options.tuning.allowance);
  }

  /** Has `receive` called with whatever a step's drivers deliver. */
  listen<Result>(metrics: MetricsHandle, receive: (result: Result) => void): void {
    this.#listeners.set(metrics.account, receive);
  }

  deliver(account: Address, result: unknown): void {
    this.#listeners.get(account)!(result as never);
  }

  /** Stops all the run's waits, because `error` is on its way to the consumer. Returns it. */
  interrupt(error: unknown): unknown {
    this.#controller.abort(this.explainFailure(error));
    return error;
  }

  /** What a step on the calling thread works with. All its batches count as one split. */
  context(metrics: MetricsHandle, split = 0): Context {
    return {
      ...this.settings,
      account: new Account(this.allocator, metrics.account),
      counters: new Counters(this.allocator, metrics.counters),
      spill: this.spill,
      pause: () => {
        this.signal.throwIfAborted();
        return yieldIfDue();
      },
      split: () => split,
      drivers: () => 1,
      deliver: (result) => this.deliver(metrics.account, result),
    };
  }

  stats(done: boolean): RunStats {
    const fractions = this.progress.map(({ fraction }) => fraction ?? Number.NaN);
    const fraction = done ? 1 : fractions.reduce((sum, part) => sum + part / fractions.length, 0);
    const total = (count: Count): number => this.#operators.reduce((sum, { counters }) => sum + counters.get(count), 0);
    return {
      done,
      fraction: Number.isNaN(fraction) ? undefined : fraction,
      rows: this.counters.rows,
      ...readsOf(this.#operators, this.counters),
      emptyRowsSkipped: total('emptyRowsSkipped'),
      formulasEscaped: total('formulasEscaped'),
      spilledBytes: total('spilledBytes'),
      peakMemory: this.budget.account.peak,
      elapsedMs: performance.now() - this.#started,
      operators: this.metrics.inPlanOrder().map(statsOf),
    };
  }

  /** The error to report for the run. A shortage of memory is told who held it, unless an inner run has done so. */
  explainFailure(error: unknown): unknown {
    if (this.signal.aborted) return this.signal.reason;
    if (!isOutOfMemory(error) || error.cause !== undefined || this.minimum.refused) return error;
    const holders = this.#operators
      .filter(({ account }) => account.peak > 0)
      .sort((left, right) => right.account.peak - left.account.peak)
      .slice(0, 3)
      .map(({ name, account }) => `${name} (${formatSize(account.peak)})`);
    const { limit } = this.options.budget;
    const held = holders.length > 0 ? ` Most of this run's memory was held by ${holders.join(', ')}.` : '';
    const refused = this.#operators.reduce((most, { account }) => Math.max(most, account.refused), 0);
    const enough = 2 ** Math.ceil(Math.log2(Math.max(ENOUGH.budgets * limit, ENOUGH.copies * refused)));
    const advice = `Raise the memory option: ${formatSize(Math.min(enough, MAX_BUDGET))} should do.`;
    const others = this.budget.runs() - 1;
    const sharing = others > 0 ? `, shared with ${others === 1 ? 'another run' : `${others} other runs`}` : '';
    const message = `${error.message} The budget is ${formatSize(limit)}${sharing}.${held} ${advice}`;
    return new SpillwayError('OUT_OF_MEMORY', message, { cause: error });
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
    const stats = this.stats(succeeded);
    try {
      for (const { account, metrics } of this.#operators) {
        account.close();
        this.allocator.release(metrics.counters);
      }
      this.budget.leave();
    } finally {
      if (this.engine.broken) abandonHeap(this.options.budget, this.allocator);
    }
    if (succeeded && failures.length > 0) throw failures[0];
    return stats;
  }

  /** A number that grows as long as the run gets anything done. */
  get #work(): number {
    const { requests, bytesRead } = readsOf(this.#operators, this.counters);
    return this.#operators.reduce((sum, { counters }) => sum + counters.get('rows'), requests + bytesRead);
  }

  get #pool(): number {
    const share = this.budget.fairShare() - this.reservedBytes;
    return Math.min(POOL.most * share, Math.max(POOL.least * share, share - POOL.others * this.affordableThreads));
  }

  get #leastAllowance(): number {
    return Math.min(LEAST_ALLOWANCE * this.settings.limits.bytes, this.options.tuning.allowance);
  }

  /** The callback may be async, and its rejection must not go unobserved. */
  async #report(onProgress: (stats: RunStats) => void): Promise<void> {
    try {
      if (!this.signal.aborted) await onProgress(this.stats(false));
    } catch (error) {
      this.#fail(error);
    }
  }
}
