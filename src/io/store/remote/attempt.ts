import type { RequestCounters } from '../store.js';
import { RequestFailure } from './failure.js';

/** Silence is counted in ticks, so that an event loop that was blocked for a while does not pass for a dead server. */
const TICKS_PER_TIMEOUT = 4;
/** Finding credentials may take several requests of its own, or a person's approval. */
const WAIT_FOR_CREDENTIALS = { timeouts: 6, leastMs: 3000 };
/** How long a request may be silent if the server has much to do for it: ten minutes by default. */
export const PATIENT_TIMEOUTS = 60;
/** How long an abort waits to learn what came of a request that cannot be taken back. */
const GRACE_MS = 2000;
/** Node takes a longer delay for 1 ms. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One try at a request. Its signal ends it when it goes silent, or when its owner gives up. */
export class Attempt {
  /** Set when the request has got something that the next attempt need not fetch again. */
  advanced = false;
  readonly #controller = new AbortController();
  readonly #owner: AbortSignal;
  readonly #counters: RequestCounters;
  readonly #timeout: number;
  readonly #watchdog: NodeJS.Timeout;
  #grace: NodeJS.Timeout | undefined;
  #phase: 'preparing' | 'sent' | 'irrevocable' = 'preparing';
  #silentTicks = 0;
  #isPatient = false;

  /** Whoever makes an attempt must `end` it. */
  constructor(owner: AbortSignal, timeout: number, counters: RequestCounters) {
    this.#owner = owner;
    this.#counters = counters;
    this.#timeout = timeout;
    this.#watchdog = setInterval(() => this.#tick(), Math.min(timeout / TICKS_PER_TIMEOUT, LONGEST_TIMER_MS));
    owner.addEventListener('abort', this.#interrupt);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Whether nothing has moved for about the usual timeout, which only a patient attempt outlasts. */
  get isSilent(): boolean {
    return this.#silentTicks >= TICKS_PER_TIMEOUT - 1;
  }

  /** Says that the wait is for credentials again, not for the server. */
  preparing(): void {
    this.#phase = 'preparing';
    this.progress();
  }

  /** Says that a request is going out. */
  sent(): void {
    this.signal.throwIfAborted();
    this.#phase = 'sent';
    this.#counters.requests++;
    this.progress();
  }

  /** Says that the server may now act on the request whatever we do, so that its reply is worth a short wait. */
  irrevocable(): void {
    this.#phase = 'irrevocable';
  }

  /** Says that the server may work on this request for long without a word. If it never answers, that is final. */
  bePatient(): void {
    this.#isPatient = true;
  }

  progress(): void {
    this.#silentTicks = 0;
  }

  /** Says that bytes of an object have arrived. */
  received(bytes: number): void {
    this.#counters.bytesRead += bytes;
    this.progress();
  }

  /** With a failure, it also frees the socket, on which a body may still be moving. */
  end(failure?: unknown): void {
    clearInterval(this.#watchdog);
    clearTimeout(this.#grace);
    this.#owner.removeEventListener('abort', this.#interrupt);
    if (failure !== undefined) this.#controller.abort(failure);
  }

  readonly #interrupt = (): void => {
    const abort = () => this.#controller.abort(this.#owner.reason);
    if (this.#phase === 'irrevocable') this.#grace = setTimeout(abort, GRACE_MS);
    else abort();
  };

  #tick(): void {
    const preparing = this.#phase === 'preparing';
    const { timeouts, leastMs } = WAIT_FOR_CREDENTIALS;
    const forServer = (this.#isPatient ? PATIENT_TIMEOUTS : 1) * this.#timeout;
    const limit = preparing ? Math.max(timeouts * this.#timeout, leastMs) : forServer;
    if (this.#silentTicks++ < TICKS_PER_TIMEOUT * (limit / this.#timeout)) return;
    const message = `the ${preparing ? 'credential provider' : 'server'} was silent for ${limit} ms`;
    // The SDK would have another attempt wait for the same call of the provider.
    const recovery = preparing || this.#isPatient ? 'none' : 'retry';
    this.#controller.abort(new RequestFailure(message, recovery, { name: 'TimeoutError' }));
  }
}
