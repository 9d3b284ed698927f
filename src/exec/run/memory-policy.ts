// How a run divides its memory. Every share here is a part of the run's fair share of its budget, which changes as
// other runs come and go. What an operator does within its allowance is decided in that operator's file.

import type { Settings } from '../../compute/context.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { type BudgetShare, MAX_BUDGET } from '../../memory/budget.js';
import { formatSize, KIB, MIB } from '../../memory/sizes.js';
import type { MetricsHandle, OperatorMetrics } from '../metrics/operator-metrics.js';
import type { CheckedOptions } from './options.js';

/** Nothing useful can be done in a smaller budget. */
export const LEAST_BUDGET = MIB;
/** A thread that has less memory than this would spend its time spilling. */
const MEMORY_PER_THREAD = 12 * MIB;
/** A batch takes about `share`, within bounds. Each thread holds several, so one for each must fit `allThreads`. */
const BATCH = { share: 1 / 64, allThreads: 1 / 32, least: 16 * KIB, most: 8 * MIB };
/** Each step of a plan beyond the first few `steps` needs room for batches of its own, so all batches get smaller. */
const DEEP_PLAN = { steps: 24, batchesPerStep: 8, least: 2 * KIB };
/** For decoded pages, on all threads together. Their stored bytes may take as much again. */
const PAGES_SHARE = 1 / 5;
/** Drivers are added while their pages and a few `batches` each would fit `share`. */
const DRIVERS = { share: 0.4, batches: 2 };
/** For the batches that wait for the consumer, with at `most` this much for each driver. */
const CREDIT = { share: 1 / 4, most: 32 * MIB };
/** For the Parquet writer. */
const WRITER_SHARE = 1 / 4;
/** The pool is for blocking operators. The rest is for pages and batches, which take much the same under any budget. */
const POOL = { least: 0.5, most: 0.75, others: 32 * MIB };
/** A blocking operator may always hold this many batches' worth, however much others hold. */
const LEAST_ALLOWANCE = 4;

/** The part of the pool that an operator gets if it holds rows while its input still runs. That needs the rest. */
export const PORTIONS = { materialize: 1 / 2, window: 1 / 2, 'aggregate in order': 1 / 4, 'merge join': 1 / 4 };

/**
 * What to suggest when memory has run out. Operators spill, so that happens when there are too many of them for the
 * budget, or when one value is too large for it. On its way through a sort, a value is held this many times over.
 */
const ENOUGH = { budgets: 4, copies: 16 };

/** The sizes that the operators of one run work with. */
export class MemoryPolicy {
  /** Memory that is promised to the run's destination or taken by its `isIn` lists, and so is not in the pool. */
  reservedBytes = 0;
  /** The most steps that a row goes through. They may all hold batches at once. */
  depth = 0;
  /** How many results are computed side by side. Each has that part of what one alone would. */
  outputs = 1;
  readonly #budget: BudgetShare;
  readonly #options: CheckedOptions;
  readonly #operators: readonly OperatorMetrics[];

  constructor(budget: BudgetShare, options: CheckedOptions, operators: readonly OperatorMetrics[]) {
    this.#budget = budget;
    this.#options = options;
    this.#operators = operators;
  }

  /** For work that starts now. */
  get settings(): Settings {
    const { batchRows, constantHash } = this.#options.tuning;
    const share = this.#share;
    const part = Math.min(BATCH.share, BATCH.allThreads / this.threads);
    const bytes = Math.min(Math.max(part * share, BATCH.least), BATCH.most);
    const holders = DEEP_PLAN.batchesPerStep * Math.max(1, this.depth - DEEP_PLAN.steps);
    const deep = Math.max(share / holders, DEEP_PLAN.least);
    return { limits: { rows: batchRows, bytes: Math.min(bytes, deep) }, constantHash };
  }

  /** How many threads the run has memory for. */
  get threads(): number {
    const { threads, tuning } = this.#options;
    if (tuning.forceWorkers) return threads;
    return Math.max(1, Math.min(threads, Math.floor(this.#budget.fairShare() / MEMORY_PER_THREAD)));
  }

  /** How much one thread's decoded pages may take. */
  get pageRoom(): number {
    return (PAGES_SHARE * this.#budget.fairShare()) / this.threads;
  }

  get writerRoom(): number {
    return WRITER_SHARE * this.#share;
  }

  /** How large a partition should be, for one thread to deal with it in memory. */
  get partitionBytes(): number {
    return this.#pool / this.outputs / this.threads / 4;
  }

  /** The most drivers to start for splits that take `footprint` each, and the reservation and credit for a count. */
  forDrivers(footprint: number): { most: number; reserved(count: number): number; credit(count: number): number } {
    const share = this.#share;
    const each = footprint + DRIVERS.batches * this.settings.limits.bytes;
    const affordable = this.#options.tuning.forceWorkers ? Infinity : Math.floor((DRIVERS.share * share) / each);
    return {
      most: Math.max(1, Math.min(this.threads, affordable)),
      reserved: (count) => Math.min(count * each, DRIVERS.share * share),
      credit: (count) => Math.min(CREDIT.most, (CREDIT.share * share) / count),
    };
  }

  /** An account for an operator, with the least allowance. */
  openAccount(): Account {
    const account = this.#budget.openAccount();
    account.allowance = this.#leastAllowance;
    return account;
  }

  /** Divides a `portion` of the pool that no other operator holds among the blocking ones that are about to run. */
  grant(handles: readonly MetricsHandle[], portion = 1): void {
    const blocking = this.#operators.filter(({ handle }) => handle.blocking);
    const starting = blocking.filter(({ handle }) => handles.includes(handle));
    const held = blocking.reduce((sum, operator) => sum + (starting.includes(operator) ? 0 : operator.account.used), 0);
    const each = Math.max(
      this.#leastAllowance,
      (portion * Math.min(this.#pool - held, this.#pool / this.outputs)) / starting.length,
    );
    for (const { account } of starting) account.allowance = Math.min(each, this.#options.tuning.allowance);
  }

  /** A shortage of memory, with who held it and how much would do. */
  explainShortage(error: SpillwayError): SpillwayError {
    const holders = this.#operators
      .filter(({ account }) => account.peak > 0)
      .sort((left, right) => right.account.peak - left.account.peak)
      .slice(0, 3)
      .map(({ name, account }) => `${name} (${formatSize(account.peak)})`);
    const { limit } = this.#options.budget;
    const held = holders.length > 0 ? ` Most of this run's memory was held by ${holders.join(', ')}.` : '';
    const refused = this.#operators.reduce((most, { account }) => Math.max(most, account.refused), 0);
    const enough = 2 ** Math.ceil(Math.log2(Math.max(ENOUGH.budgets * limit, ENOUGH.copies * refused)));
    const advice = `Raise the memory option: ${formatSize(Math.min(enough, MAX_BUDGET))} should do.`;
    const others = this.#budget.runs() - 1;
    const sharing = others > 0 ? `, shared with ${others === 1 ? 'another run' : `${others} other runs`}` : '';
    const message = `${error.message} The budget is ${formatSize(limit)}${sharing}.${held} ${advice}`;
    return new SpillwayError('OUT_OF_MEMORY', message, { cause: error });
  }

  get #share(): number {
    return this.#budget.fairShare() / this.outputs;
  }

  get #pool(): number {
    const share = this.#budget.fairShare() - this.reservedBytes;
    return Math.min(POOL.most * share, Math.max(POOL.least * share, share - POOL.others * this.threads));
  }

  get #leastAllowance(): number {
    return Math.min(LEAST_ALLOWANCE * this.settings.limits.bytes, this.#options.tuning.allowance);
  }
}
