import pLimit from 'p-limit';
import { RequestFailure } from './failure.js';

/** This many requests fill a 100 Gbit/s link. */
export const MOST_SLOTS = 256;

/** After a server has asked us to slow down, each success wins back this much of a slot. */
const RECOVERY = 1 / 4;

/** Limits the requests in flight: to a ceiling, and to half as many whenever the server asks us to slow down. */
export class RequestSlots {
  readonly #limit = pLimit(1);
  #ceiling = 1;
  #tolerated = Infinity;
  /** Requests that were sent together are refused together, which counts as one signal. */
  #slowdowns = 0;

  constructor(ceiling: number) {
    this.resize(ceiling);
  }

  resize(ceiling: number): void {
    this.#ceiling = Math.min(ceiling, MOST_SLOTS);
    this.#tolerate(this.#tolerated);
  }

  /** Runs `task` in a slot. An abort ends the wait for one at once; a task that has started is always waited for. */
  run<Result>(task: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leaveQueue = () => reject(signal.reason);
      signal.addEventListener('abort', leaveQueue, { once: true });
      this.#limit(() => {
        signal.removeEventListener('abort', leaveQueue);
        signal.throwIfAborted();
        return this.#observe(task);
      }).then(resolve, reject);
    });
  }

  async #observe<Result>(task: () => Promise<Result>): Promise<Result> {
    const slowdowns = this.#slowdowns;
    try {
      const result = await task();
      this.#tolerate(this.#tolerated + RECOVERY);
      return result;
    } catch (error) {
      if (error instanceof RequestFailure && error.recovery === 'slow down' && slowdowns === this.#slowdowns) {
        this.#slowdowns++;
        this.#tolerate(Math.max(1, Math.min(this.#tolerated, this.#limit.activeCount) / 2));
      }
      throw error;
    }
  }

  #tolerate(slots: number): void {
    this.#tolerated = slots;
    const concurrency = Math.max(1, Math.floor(Math.min(this.#ceiling, slots)));
    if (concurrency !== this.#limit.concurrency) this.#limit.concurrency = concurrency;
  }
}
