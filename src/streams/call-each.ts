// Calls a function on every item of a stream of groups, several at a time, and hands the results out in runs.
//
// A dispatcher starts the calls in order. It opens another group only while the consumer waits with nothing due, and
// stops while a batch's worth of results is waiting, so what is held is bounded however slow either side is. A call
// that never settles is never waited for once the consumer has left.
import { setMaxListeners } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { LINGER_MS, SAMPLE_LINGER_MS, SLOW_SAMPLE_MS } from './linger.js';
import { Notify } from './notify.js';
import { yieldIfDue } from './time-slice.js';

/** Items that came together. A weight of 1 is a full batch. */
export interface CallGroup<Item> {
  readonly items: readonly Item[];
  readonly weight: number;
  /** Called once its last results have been consumed, or never will be. */
  release?(): void;
}

/** The results of some of a group's items, and the places of those items. */
export interface CallResults<Held, Result> {
  readonly group: Held;
  readonly positions: readonly number[];
  readonly results: readonly Result[];
}

export interface CallEachOptions<Input, Item, Held, Result> {
  /** Called before the source is pulled again, so it can retain what is borrowed. */
  open(input: Input): Held & CallGroup<Item>;
  call(item: Item, context: { readonly signal: AbortSignal }): Result | PromiseLike<Result>;
  /** What to hold in place of a result, which the function may change in its next call. */
  keep?(result: Result): Result;
  /** A result's part of a full batch. */
  weigh(result: Result): number;
  /** Whether memory is too short to open a second group. */
  underPressure(): boolean;
  readonly concurrency: number;
  readonly ordered: boolean;
  /** Whether the first results fix a schema, and so should be a full batch of them. */
  readonly sampling: boolean;
  readonly signal: AbortSignal;
}

/** Groups and calls are started this many times as far ahead as is needed, so that one slow call stalls no others. */
const SLACK = 2;

/** A group whose results have not all been handed out. */
class OpenGroup<Held extends CallGroup<unknown>, Result> {
  readonly group: Held;
  readonly results: (Result | undefined)[];
  /** Negative for a call that has not settled. */
  readonly weights: Float64Array;
  /** The places of the results that can be handed out, in that order. The first `taken` have been. */
  readonly ready: number[] = [];
  taken = 0;

  constructor(group: Held) {
    this.group = group;
    this.results = new Array(group.items.length);
    this.weights = new Float64Array(group.items.length).fill(-1);
  }

  get isComplete(): boolean {
    return this.ready.length === this.weights.length;
  }

  get isSpent(): boolean {
    return this.taken === this.weights.length;
  }
}

/** The outcomes of each step are good until the next is asked for. */
export async function* callEach<Input, Item, Held, Result>(
  source: AsyncIterable<Input>,
  options: CallEachOptions<Input, Item, Held, Result>,
): AsyncGenerator<CallResults<Held, Result>[], void> {
  const inputs = source[Symbol.asyncIterator]();
  const calls = new Calls(inputs, options);
  try {
    while (await calls.untilDue()) yield calls.take();
  } finally {
    calls.stop();
    await inputs.return?.();
  }
}

class Calls<Input, Item, Held, Result> {
  readonly #options: CallEachOptions<Input, Item, Held, Result>;
  readonly #limit: LimitFunction;
  readonly #controller = new AbortController();
  readonly #context = { signal: this.#controller.signal };
  readonly #wake = { consumer: new Notify(), dispatcher: new Notify() };
  readonly #onAbort = (): void => this.#fail(this.#options.signal.reason);
  #open: OpenGroup<Held & CallGroup<Item>, Result>[] = [];
  #unsettled = 0;
  #resultWeight = 0;
  #sampling: boolean;
  #wantsGroup = false;
  #ended = false;
  #stopped = false;
  #failure: { readonly error: unknown } | undefined;

  constructor(inputs: AsyncIterator<Input>, options: CallEachOptions<Input, Item, Held, Result>) {
    options.signal.throwIfAborted();
    options.signal.addEventListener('abort', this.#onAbort);
    setMaxListeners(0, this.#context.signal); // Every pending call may listen.
    this.#options = options;
    this.#limit = pLimit(options.concurrency);
    this.#sampling = options.sampling;
    this.#dispatch(inputs).catch((error: unknown) => this.#fail(error));
  }

  /** Waits until there are results worth handing out. False if there will be no more. */
  async untilDue(): Promise<boolean> {
    for (const { group, isSpent } of this.#open) if (isSpent) group.release?.();
    this.#open = this.#open.filter(({ isSpent }) => !isSpent);
    let ticker: NodeJS.Timeout | undefined;
    let since = 0;
    try {
      for (; ; await this.#wake.consumer.wait()) {
        if (this.#failure) throw this.#failure.error;
        if (this.#ended && this.#open.length === 0) return false;
        if (this.#inTurn().some(({ ready, taken }) => taken < ready.length)) {
          since ||= performance.now();
          if (this.#isDue(performance.now() - since)) return true;
          ticker ??= setInterval(() => this.#wake.consumer.notify(), LINGER_MS);
        }
        this.#wantsGroup = this.#hasRoom();
        this.#wake.dispatcher.notify();
      }
    } finally {
      this.#wantsGroup = false;
      clearInterval(ticker);
    }
  }

  /** The results that are ready, up to a batch's worth. */
  take(): CallResults<Held, Result>[] {
    const outcomes: CallResults<Held, Result>[] = [];
    let weight = 0;
    for (const open of this.#inTurn()) {
      const positions: number[] = [];
      const results: Result[] = [];
      while (open.taken < open.ready.length && weight < 1) {
        const position = open.ready[open.taken++]!;
        positions.push(position);
        results.push(open.results[position] as Result);
        open.results[position] = undefined;
        weight += open.weights[position]!;
      }
      if (positions.length > 0) outcomes.push({ group: open.group, positions, results });
    }
    this.#resultWeight -= weight;
    this.#sampling = false;
    this.#wake.dispatcher.notify();
    return outcomes;
  }

  stop(): void {
    this.#halt();
    this.#options.signal.removeEventListener('abort', this.#onAbort);
    for (const { group } of this.#open.splice(0)) group.release?.();
  }

  /** The groups whose ready results may be handed out now. */
  #inTurn(): OpenGroup<Held & CallGroup<Item>, Result>[] {
    const waiting = this.#options.ordered ? this.#open.findIndex(({ isComplete }) => !isComplete) : -1;
    return waiting < 0 ? this.#open : this.#open.slice(0, waiting + 1);
  }

  #isDue(waitedMs: number): boolean {
    if (this.#resultWeight >= 1) return true;
    const complete = this.#inTurn().filter(({ isComplete }) => isComplete);
    if (!this.#sampling) return complete.length > 0 || waitedMs >= LINGER_MS;
    if (weightOf(complete) >= 1) return true;
    if (complete.length < this.#open.length) return waitedMs >= SLOW_SAMPLE_MS;
    return this.#ended || !this.#hasRoom() || waitedMs >= SAMPLE_LINGER_MS;
  }

  #hasRoom(): boolean {
    const { concurrency, underPressure } = this.#options;
    if (this.#open.length === 0) return true;
    if (this.#unsettled >= concurrency || underPressure()) return false;
    const held = this.#open.reduce((sum, { weights, taken }) => sum + weights.length - taken, 0);
    return weightOf(this.#open) < SLACK || held < SLACK * concurrency;
  }

  async #dispatch(inputs: AsyncIterator<Input>): Promise<void> {
    const { consumer, dispatcher } = this.#wake;
    while (true) {
      while (!this.#wantsGroup && !this.#stopped) await dispatcher.wait();
      if (this.#stopped) return;
      const next = await inputs.next();
      if (this.#stopped) return;
      if (next.done) break;
      const open = new OpenGroup<Held & CallGroup<Item>, Result>(this.#options.open(next.value));
      this.#open.push(open);
      await this.#startAll(open);
      // The consumer decides afresh, now that every call so far has started.
      this.#wantsGroup = false;
      consumer.notify();
    }
    this.#ended = true;
    consumer.notify();
  }

  async #startAll(open: OpenGroup<Held & CallGroup<Item>, Result>): Promise<void> {
    const { call, concurrency } = this.#options;
    const isFull = (): boolean => this.#resultWeight >= 1 || this.#unsettled >= SLACK * concurrency;
    for (const [position, item] of open.group.items.entries()) {
      const turn = yieldIfDue();
      if (turn) await turn;
      while (isFull() && !this.#stopped) await this.#wake.dispatcher.wait();
      if (this.#stopped) return;
      this.#unsettled++;
      if (concurrency > 1) {
        void this.#limit(() => this.#callAndSettle(open, position, item));
      } else {
        // One at a time needs no queue, and a plain function no promise.
        const result = call(item, this.#context);
        this.#settle(open, position, isThenable(result) ? await result : result);
      }
    }
  }

  async #callAndSettle(open: OpenGroup<Held & CallGroup<Item>, Result>, position: number, item: Item): Promise<void> {
    const { call } = this.#options;
    try {
      if (this.#stopped) return;
      // A plain result is kept at once, before the next call can change it.
      const result = call(item, this.#context);
      this.#settle(open, position, isThenable(result) ? await result : result);
    } catch (error) {
      this.#fail(error);
    }
  }

  #settle(open: OpenGroup<Held & CallGroup<Item>, Result>, position: number, result: Result): void {
    const { results, weights, ready } = open;
    results[position] = this.#options.keep?.(result) ?? result;
    weights[position] = Math.min(1, this.#options.weigh(result));
    this.#resultWeight += weights[position];
    this.#unsettled--;
    if (!this.#options.ordered) ready.push(position);
    else while (ready.length < weights.length && weights[ready.length]! >= 0) ready.push(ready.length);
    this.#wake.consumer.notify();
    this.#wake.dispatcher.notify();
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.#halt(error);
    this.#wake.consumer.notify();
  }

  #halt(reason?: unknown): void {
    this.#stopped = true;
    this.#controller.abort(reason);
    this.#wake.dispatcher.notify();
  }
}

function weightOf(groups: readonly OpenGroup<CallGroup<unknown>, unknown>[]): number {
  return groups.reduce((sum, { group }) => sum + group.weight, 0);
}

export function isThenable<Result>(value: Result | PromiseLike<Result>): value is PromiseLike<Result> {
  return typeof (value as Partial<PromiseLike<Result>> | null | undefined)?.then === 'function';
}
