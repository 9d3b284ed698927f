import { totalmem } from 'node:os';
import { Account } from './account.js';
import type { Allocator } from './allocator.js';
import { Entry } from './ledger.js';
import { GIB, parseSize, type Size } from './sizes.js';

/** The heap ends at 4 GiB, and needs some slack for the gaps between blocks. */
export const MAX_BUDGET = 3.5 * GIB;
/** The default leaves most of the machine, or of the container, to the application. */
const DEFAULT_SHARE = 1 / 4;

interface Use {
  /** One account for each heap with runs on it: more than one only while a broken heap is being replaced. */
  readonly accounts: Map<Allocator, { account: Account; runs: number }>;
  pastPeak: number;
}

const uses = new WeakMap<MemoryBudget, Use>();

/**
 * A limit on the memory that runs hold together.
 *
 * @example
 * const memory = new MemoryBudget('256MiB');
 * await Promise.all(reports.map((report) => report.toArray({ memory })));
 */
export class MemoryBudget {
  /** The limit in bytes. It is at most 3.5 GiB, however much was asked for. */
  readonly limit: number;

  constructor(size: Size) {
    this.limit = Math.min(parseSize(size, 'memory'), MAX_BUDGET);
    uses.set(this, { accounts: new Map(), pastPeak: 0 });
  }

  /** The bytes that runs hold or have reserved now. */
  get used(): number {
    return [...uses.get(this)!.accounts.values()].reduce((sum, { account }) => sum + account.used, 0);
  }

  /** The most that `used` has ever been. */
  get peak(): number {
    const { accounts, pastPeak } = uses.get(this)!;
    return Math.max(pastPeak, ...[...accounts.values()].map(({ account }) => account.peak));
  }
}

/** A run's place in a budget. */
export interface BudgetShare {
  readonly account: Account;
  /** The run's fair part of the limit, which changes as other runs come and go. */
  fairShare(): number;
  /** How much the run may take for work that can wait, such as reading ahead, without crowding work that cannot. */
  spare(): number;
  /**
   * Takes reserved bytes out of the share that the run's steps divide, for work that outlasts the run. The place is then
   * kept until one more `leave`.
   */
  lend(bytes: number): void;
  leave(): void;
}

export function joinBudget(budget: MemoryBudget, allocator: Allocator): BudgetShare {
  const use = uses.get(budget)!;
  const root = use.accounts.get(allocator) ?? { account: Account.open(allocator, budget.limit), runs: 0 };
  use.accounts.set(allocator, root);
  const account = Account.open(allocator, budget.limit, root.account);
  const countRuns = (change: number): void => {
    root.runs += change;
    allocator.heap.setF64(root.account.address + Entry.Runs, root.runs);
  };
  countRuns(1);
  let holders = 1;
  let lent = 0;
  // The share shrinks as other runs come, and the steps still need some of it.
  const fairShare = (): number => Math.max(budget.limit / root.runs - lent, budget.limit / root.runs / 2);
  return {
    account,
    fairShare,
    spare: () => Math.min(0.75 * fairShare() - account.used, 0.75 * (budget.limit - lent) - root.account.used) + lent,
    lend(bytes) {
      holders++;
      lent += bytes;
    },
    leave() {
      if (--holders > 0) return;
      account.close();
      countRuns(-1);
      if (root.runs > 0 || root.account.used > 0) return;
      use.pastPeak = budget.peak;
      use.accounts.delete(allocator);
      root.account.close();
    },
  };
}

/** Forgets a heap that is no longer used, along with whatever a dead thread still held in it. */
export function abandonHeap(budget: MemoryBudget, allocator: Allocator): void {
  const use = uses.get(budget)!;
  use.pastPeak = budget.peak;
  use.accounts.delete(allocator);
}

let shared: MemoryBudget | undefined;

/** The budget of all runs that name none. */
export function defaultBudget(): MemoryBudget {
  shared ??= new MemoryBudget(DEFAULT_SHARE * Math.min(totalmem(), process.constrainedMemory() || Infinity));
  return shared;
}
