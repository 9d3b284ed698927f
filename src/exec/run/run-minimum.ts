import type { BudgetShare } from '../../memory/budget.js';

/** More is guaranteed only where a run cannot do without it, so that even a small budget serves several at once. */
const MOST_WANTED = 1 / 12;
/** A run that is guaranteed this part of its budget has only small runs beside it, and can use what they leave. */
const MOST_NEEDED = 0.6;
/** A run that has run out of memory tries again with this many times as much. */
const RETRY_FACTOR = 3;
/** Its last try is with the whole budget, if others hold this part of it. Less is not worth holding them up for. */
const WORTH_EMPTYING = 1 / 16;

/** The memory that is guaranteed to a run. It never falls, so that later fragments seldom wait. */
export class RunMinimum {
  /** Whether the run has been refused its turn. */
  refused = false;
  readonly #need: Need;
  readonly #share: BudgetShare;
  readonly #signal: AbortSignal;
  #pages = 0;
  #bytes = 0;
  #admission: Promise<void> | undefined;

  constructor(need: Need, share: BudgetShare, signal: AbortSignal) {
    this.#need = need;
    this.#share = share;
    this.#signal = signal;
  }

  /** Waits until it is guaranteed. A fragment adds the size of its pages as it starts, and later releases them. */
  admit(pages = 0): Promise<void> {
    this.#pages += pages;
    const { least, wanted } = this.#need;
    const { limit } = this.#share.account;
    const needed = Math.max(least + this.#pages, Math.min(wanted + this.#pages, MOST_WANTED * limit));
    const bytes = least === Infinity ? limit : Math.min(needed, MOST_NEEDED * limit);
    if (this.#admission && bytes <= this.#bytes && pages <= this.#share.available()) return this.#admission;
    const ask = (): Promise<void> =>
      this.#share.admit({ minimum: this.#bytes, room: pages }, this.#signal).catch((error: unknown) => {
        this.refused = true;
        throw error;
      });
    this.#bytes = Math.max(this.#bytes, bytes);
    this.#admission = this.#admission?.then(ask) ?? ask();
    return this.#admission;
  }

  release(pages: number): void {
    this.#pages -= pages;
  }

  /** For a run that has run out of memory: the least to ask for next time, if other runs may have been the cause. */
  forRetry(): number | undefined {
    const { account } = this.#share;
    if (this.refused || !this.#share.wasShared() || this.#bytes === account.limit) return undefined;
    if (this.#bytes < MOST_NEEDED * account.limit) return RETRY_FACTOR * Math.max(this.#bytes, account.peak);
    const heldByOthers = account.limit - account.used - this.#share.available();
    return heldByOthers > WORTH_EMPTYING * account.limit ? Infinity : undefined;
  }
}

/** The bytes without which some work may fail, and those that it needs to work well. */
export interface Need {
  readonly least: number;
  readonly wanted: number;
}

/** What a run needs, and whether it may wait for code that starts other runs. */
export interface RunNeeds extends Need {
  /** Whether it has callbacks, or pulls from the caller's streams. */
  readonly callsUser: boolean;
  /** Whether it has none of those, and no consumer that could stop pulling. */
  readonly isSelfContained: boolean;
}
