import pLimit, { type LimitFunction } from 'p-limit';
import type { Account } from '../../memory/account.js';
import type { BudgetShare } from '../../memory/budget.js';
import { MIB } from '../../memory/sizes.js';
import type { StoredFile } from '../store/store.js';
import { planRanges } from './range-planner.js';
import type { ReadSettings } from './read-options.js';
import type { Segment } from './segments.js';

/** Reading ahead takes at most this part of the run's memory. */
const SHARE = 1 / 4;
/** And never more than this, which keeps a 10 Gbit/s link busy. */
const MOST = 256 * MIB;

/** Fetches ranges of files into the heap for one scan, and says when there is room to read further ahead. */
export class Fetcher {
  readonly account: Account;
  readonly budget: BudgetShare;
  readonly settings: ReadSettings;
  /** Runs a read when the scan has a request to spare. */
  readonly request: LimitFunction;
  readonly #pending = new Set<Promise<unknown>>();

  constructor(account: Account, budget: BudgetShare, settings: ReadSettings) {
    this.account = account;
    this.settings = settings;
    this.budget = budget;
    this.request = pLimit(settings.concurrency);
  }

  /** How many bytes may be held for later. */
  get allowance(): number {
    return Math.min(SHARE * this.budget.fairShare(), MOST);
  }

  /** Whether `bytes` more would leave the run's other steps their room. */
  canSpare(bytes: number): boolean {
    return bytes <= this.budget.spare();
  }

  /** Whether to start on something that nobody is waiting for yet. */
  get hasRoom(): boolean {
    return this.account.used < this.allowance && this.canSpare(this.allowance / 4);
  }

  /** Fills a segment, in parallel parts. It rejects as soon as one does, but holds the block until all have settled. */
  fill(file: StoredFile, { start, end, address }: Segment): Promise<void> {
    const { heap, allocator } = this.account;
    const parts = planRanges([{ start, end }], this.settings).flatMap((range) => range.parts);
    allocator.retain(address);
    const reads = parts.map((part) =>
      this.request(() => file.read(part.start, heap.bytes(address + part.start - start, part.end - part.start))),
    );
    this.track(Promise.allSettled(reads).then(() => allocator.release(address)));
    const filled = Promise.all(reads).then(() => {});
    filled.catch(() => {}); // What is fetched ahead may never be wanted.
    return filled;
  }

  /** Has `settled` wait for work that nobody else waits for. Its failure is of no interest. */
  track(work: Promise<unknown>): void {
    const forget = () => this.#pending.delete(tracked);
    const tracked: Promise<unknown> = work.then(forget, forget);
    this.#pending.add(tracked);
  }

  /** Resolves once no fetch is writing to the heap. */
  async settled(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }
}
