import { unlessAborted } from '../../streams/abortable.js';
import { type Deferred, deferred } from '../../streams/deferred.js';

/** Which results of a run are being computed, so that one can wait for slower ones without ever waiting for itself. */
export class Pacing {
  readonly #signal: AbortSignal;
  readonly #finished = new Set<number>();
  readonly #onFinish: (() => Promise<void>)[] = [];
  #running = 0;
  /** How many wait for slower results, and how many for work that another has begun. */
  #waiting = 0;
  #blocked = 0;
  #change: Deferred<void> | undefined;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /** Whether some other result would go on if the caller waited. */
  get mayWait(): boolean {
    return this.#waiting + this.#blocked + 1 < this.#running;
  }

  hasFinished(result: number): boolean {
    return this.#finished.has(result);
  }

  start(): void {
    this.#running++;
  }

  /** Ends what `start` began, which was the work on these results. */
  async finish(results: readonly number[]): Promise<void> {
    this.#running--;
    for (const result of results) this.#finished.add(result);
    this.notify();
    for (const listener of this.#onFinish) await listener();
  }

  onFinish(listener: () => Promise<void>): void {
    this.#onFinish.push(listener);
  }

  /** Waits for the next `notify`. */
  async wait(): Promise<void> {
    this.#change ??= deferred();
    this.#waiting++;
    await unlessAborted(this.#change.promise, this.#signal);
  }

  /** Waits for another result's work. That may itself be waiting for the caller, and so is told to look again. */
  async waitFor(work: Promise<void>): Promise<void> {
    this.#blocked++;
    this.notify();
    await work.finally(() => this.#blocked--);
  }

  /** Has all that wait look again. Until they wait again they count as running, so the last to wait sees all others. */
  notify(): void {
    this.#waiting = 0;
    this.#change?.resolve();
    this.#change = undefined;
  }
}
