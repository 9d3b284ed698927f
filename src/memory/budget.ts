import { totalmem } from 'node:os';
import { wrongOption } from '../errors/options.js';
import { AccountField } from '../kernels/heap-layout.js';
import { Account } from './account.js';
import { AdmissionQueue, type Claim, nextTurn, type QueuedRun } from './admission.js';
import type { Allocator } from './allocator.js';
import { currentDepth, trackingNested } from './nesting.js';
import { Reservations } from './reservations.js';
import { GIB, parseSize, type Size } from './sizes.js';

/** What all budgets can hold together. The heap ends at 4 GiB, and needs some slack for the gaps between blocks. */
export const MAX_BUDGET = 3.5 * GIB;
/** The default leaves most of the machine, or of the container, to the application. */
const DEFAULT_SHARE = 1 / 4;
const DEFAULT_MAX_WAIT_MS = 30_000;

/** A budget on one heap, while runs are admitted to it or wait for it. */
interface Root {
  readonly queue: AdmissionQueue;
  members: number;
}

interface Use {
  /** One for each heap with runs on it: more than one only while a broken heap is being replaced. */
  readonly roots: Map<Allocator, Root>;
  pastPeak: number;
}

const uses = new WeakMap<MemoryBudget, Use>();
const heapQueues = new WeakMap<Allocator, AdmissionQueue>();

/** The options of a `MemoryBudget`. */
export interface MemoryBudgetOptions {
  /**
   * How long a run waits for its turn while the runs before it neither make progress nor end. It then fails with
   * `OUT_OF_MEMORY`. The default is 30 seconds.
   */
  readonly maxWaitMs?: number | undefined;
}

/**
 * A limit on the memory that runs hold together. When it has no room for another run, that run waits for its turn.
 *
 * @example
 * const memory = new MemoryBudget('256MiB');
 * await Promise.all(reports.map((report) => report.toArray({ memory })));
 */
export class MemoryBudget {
  /** The limit in bytes. It is at most 3.5 GiB, however much was asked for. */
  readonly limit: number;
  /** How long a run waits for its turn while nothing is freed. */
  readonly maxWaitMs: number;

  constructor(size: Size, { maxWaitMs = DEFAULT_MAX_WAIT_MS }: MemoryBudgetOptions = {}) {
    if (typeof maxWaitMs !== 'number' || !(maxWaitMs >= 0))
      throw wrongOption('maxWaitMs', 'a number from 0 up', maxWaitMs);
    this.limit = Math.min(parseSize(size, 'memory'), MAX_BUDGET);
    this.maxWaitMs = maxWaitMs;
    uses.set(this, { roots: new Map(), pastPeak: 0 });
  }

  /** The bytes that runs hold or have reserved now. */
  get used(): number {
    return [...uses.get(this)!.roots.values()].reduce((sum, { queue }) => sum + queue.account.used, 0);
  }

  /** The most that `used` has ever been. It never passes `limit`. */
  get peak(): number {
    const { roots, pastPeak } = uses.get(this)!;
    return Math.max(pastPeak, ...[...roots.values()].map(({ queue }) => queue.account.peak));
  }
}

/** A run's place in a budget. */
export interface BudgetShare {
  readonly account: Account;
  /** Opens an account beneath the run's. It must not be closed before the run has ended. */
  openAccount(): Account;
  /** Wraps work that calls the user's code, so that runs which that code starts do not queue behind this one. */
  nesting<Item>(work: AsyncGenerator<Item, void>): AsyncGenerator<Item, void>;
  /** Whether other runs have ever kept its fair share below the limit. */
  wasShared(): boolean;
  /** How much more the run could allocate now, given what other runs hold or are guaranteed. */
  available(): number;
  /** How many runs are admitted to the budget. */
  runs(): number;
  /** Waits until the run can have what it claims. It may be called again for more, one call at a time. */
  admit(claim: Claim, signal: AbortSignal): Promise<void>;
  /** The run's fair part of the limit, which changes as other runs come, grow and go. */
  fairShare(): number;
  /** How much the run may take for work that can wait, such as reading ahead, without crowding work that cannot. */
  spare(): number;
  /**
   * Takes reserved bytes out of the share that the run's steps divide, for work that outlasts the run. The place is
   * then kept until one more `leave`. The returned function gives the bytes back sooner.
   */
  lend(bytes: number): () => void;
  leave(): void;
}

function heapQueueOf(allocator: Allocator): AdmissionQueue {
  const queue = heapQueues.get(allocator) ?? new AdmissionQueue(Account.openRoot(allocator, MAX_BUDGET), 'heap');
  heapQueues.set(allocator, queue);
  return queue;
}

function openRoot(limit: number, parent: Account): Root {
  const { heap, allocator } = parent;
  const account = Account.open(allocator, limit, parent);
  function count(runs: number, change: 1 | -1): void {
    heap.setF64(account.address + AccountField.Runs, runs);
    const budgeted = parent.address + AccountField.Budgeted;
    if (runs === (change === 1 ? 1 : 0)) heap.setF64(budgeted, heap.f64(budgeted) + change * limit);
  }
  return { queue: new AdmissionQueue(account, 'budget', count), members: 0 };
}

/** Opens a run's account. Nothing is guaranteed to the run until it is admitted. */
export function joinBudget(
  budget: MemoryBudget,
  allocator: Allocator,
  run: Pick<QueuedRun, 'isSelfContained' | 'progress'> = { isSelfContained: false, progress: () => 0 },
): BudgetShare {
  const use = uses.get(budget)!;
  const heapQueue = heapQueueOf(allocator);
  const root = use.roots.get(allocator) ?? openRoot(budget.limit, heapQueue.account);
  use.roots.set(allocator, root);
  root.members++;
  const account = Account.open(allocator, budget.limit, root.queue.account);
  const queued: QueuedRun = {
    ...run,
    account,
    reservations: new Reservations(account),
    queues: [root.queue, heapQueue],
    arrival: nextTurn(),
    depth: currentDepth(),
    tracksNested: false,
    maxWaitMs: budget.maxWaitMs,
  };
  let holders = 1;
  let lent = 0;
  let wasShared = false;
  function fairShare(): number {
    const whole = allocator.heap.kernels.fairShareOfRun(account.address);
    wasShared ||= whole < budget.limit;
    // The share shrinks as other runs come, and the steps still need some of it.
    return Math.max(whole - lent, whole / 2);
  }
  return {
    account,
    openAccount: () => queued.reservations.open(),
    nesting(work) {
      // Tracking has a cost, and while there is room for all, nobody queues.
      queued.tracksNested = queued.depth > 0 || queued.queues.some(({ isBusy }) => isBusy);
      return queued.tracksNested ? trackingNested(work, queued.depth) : work;
    },
    wasShared() {
      fairShare();
      return wasShared;
    },
    available: () => root.queue.account.free + allocator.heap.kernels.heldByRun(account.address) - account.used,
    runs: () => root.queue.runs,
    admit: (claim, signal) => AdmissionQueue.admit(queued, claim, signal),
    fairShare,
    spare: () => 0.75 * fairShare() - account.used + lent,
    lend(bytes) {
      holders++;
      lent += bytes;
      return () => {
        lent -= bytes;
      };
    },
    leave() {
      if (--holders > 0) return;
      AdmissionQueue.leave(queued);
      account.close();
      if (--root.members > 0 || root.queue.account.used > 0) return;
      use.pastPeak = budget.peak;
      use.roots.delete(allocator);
      root.queue.account.close();
    },
  };
}

/** Forgets a heap that is no longer used, along with whatever a dead thread still held in it. */
export function abandonHeap(budget: MemoryBudget, allocator: Allocator): void {
  const use = uses.get(budget)!;
  use.pastPeak = budget.peak;
  use.roots.delete(allocator);
}

let shared: MemoryBudget | undefined;

/** The budget of all runs that name none. */
export function defaultBudget(): MemoryBudget {
  shared ??= new MemoryBudget(DEFAULT_SHARE * Math.min(totalmem(), process.constrainedMemory() || Infinity));
  return shared;
}
