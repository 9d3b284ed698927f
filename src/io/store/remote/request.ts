import { setTimeout as delay } from 'node:timers/promises';
import { SpillwayError } from '../../../errors/spillway-error.js';
import type { RequestCounters } from '../store.js';
import { Attempt } from './attempt.js';
import { type Action, asFailure, RequestFailure } from './failure.js';
import type { RequestSettings } from './request-options.js';
import type { RequestSlots } from './request-slots.js';

/** On whose behalf requests are made. */
export interface RequestContext {
  /** Ends them, and they reject with its reason. */
  readonly signal: AbortSignal;
  readonly counters: RequestCounters;
  readonly settings: RequestSettings;
}

/** One try at a request, up to the last byte of its reply. It must stop when the attempt's signal aborts. */
export type Exchange<Result> = (attempt: Attempt) => Promise<Result>;

/** The longest first pause, which doubles with each failure. A server that is overloaded gets more time. */
const FIRST_PAUSE_MS = { retry: 50, 'slow down': 200 };
const LONGEST_PAUSE_MS = 5000;
const LONGEST_RETRY_AFTER_MS = 30_000;
/** A request may need another region, new credentials and the right time. More than that is a loop. */
const MOST_CORRECTIONS = 3;

/** Makes a request in a slot, and again after each failure that may pass. Every remote request goes through here. */
export async function request<Result>(
  context: RequestContext,
  slots: RequestSlots,
  action: Action,
  url: string,
  exchange: Exchange<Result>,
): Promise<Result> {
  const { signal, settings } = context;
  let failures = 0;
  let corrections = 0;
  let advanced = false;

  async function tryOnce(): Promise<Result> {
    const attempt = new Attempt(signal, settings.timeout, context.counters);
    try {
      const result = await exchange(attempt);
      attempt.end();
      return result;
    } catch (error) {
      // In the middle of a body, an abort looks like a reset connection.
      const cause: unknown = attempt.signal.aborted ? attempt.signal.reason : error;
      attempt.end(cause);
      advanced = attempt.advanced;
      throw cause instanceof SpillwayError ? cause : asFailure(cause);
    }
  }

  for (;;) {
    try {
      return await slots.run(tryOnce, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof RequestFailure)) throw error;
      const { recovery, retryAfterMs } = error;
      if (recovery === 'corrected' && corrections++ < MOST_CORRECTIONS) continue;
      if (advanced) failures = 0;
      if (recovery === 'none' || recovery === 'corrected' || failures >= settings.retries) {
        throw error.toError(action, url, failures + 1);
      }
      // Random, so that requests which failed together do not come back together. The slot is free meanwhile.
      const backOff = Math.random() * Math.min(FIRST_PAUSE_MS[recovery] * 2 ** failures++, LONGEST_PAUSE_MS);
      const pause = advanced ? 0 : backOff + Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS);
      await delay(pause, undefined, { signal }).catch(() => signal.throwIfAborted());
      context.counters.retries++;
    }
  }
}
