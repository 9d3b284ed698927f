// Admission control. A block is granted or refused at once, so a run waits before it starts, until its minimum can be
// guaranteed. Each budget has a queue, and so has the heap that all budgets share.
//
// A run may be unable to finish until a later one has, as when its callback or its consumer's loop starts that one. So
// runs that are admitted in order get only part of the limit, and the rest is kept for two kinds of run:
//
// - One that another run's callback or source has started is nested. It goes to the front of the queue, and
//   one at each depth is let in.
// - A loop cannot be seen from here, nor which nested runs need each other, so these are let in as extra runs.
//   Self-contained ones are, one at a time, since they give their place back. Any other is only once the queue has
//   stalled, and is chosen as the one that the latest admitted run is most likely to be waiting for.
import { SpillwayError } from '../errors/spillway-error.js';
import type { Account } from './account.js';
import type { Reservations } from './reservations.js';
import { formatSize } from './sizes.js';

/** The part of the limit that runs' minimums may fill: in order, and with extra runs if nested ones may follow. */
const MINIMUMS = { inOrder: 2 / 3, withExtras: 5 / 6 };
/** This part of the limit stays free at admission, for runs that are past their minimum and need a next batch. */
const SLACK = 1 / 32;
/** Runs free memory on any thread and tell nobody, so a queue that has waiters looks this often. */
const TICK_MS = 100;
/** A queue has stalled when no run has ended for this long, and some run has done nothing. */
const STALL_MS = 500;
/** Once no run at all has done anything for this long, an extra run may have all that is free. */
const DEADLOCK_MS = 2000;
/** Minimums are generous, so rather than wait for ever, a run starts with this part of its own. */
const LEAST_GRANT = 1 / 2;

/** A run, as the queues see it. */
export interface QueuedRun {
  readonly account: Account;
  readonly reservations: Reservations;
  /** Its budget's queue, and the heap's. */
  readonly queues: readonly AdmissionQueue[];
  /** Its place in the order of arrival, from `nextTurn`. */
  readonly arrival: number;
  /** How many runs it is nested in. */
  readonly depth: number;
  /** Whether it waits for none of the user's code, not even a consumer, and so is sure to end. */
  readonly isSelfContained: boolean;
  /** Whether the runs that its callbacks or sources start are known to be nested. */
  tracksNested: boolean;
  /** How long it waits while nothing is freed. */
  readonly maxWaitMs: number;
  /** A number that changes as the run gets work done. */
  progress(): number;
}

/** What a run asks for: a minimum in all, and `room` for what it is about to allocate, whatever it holds already. */
export interface Claim {
  readonly minimum: number;
  readonly room: number;
}

interface Request extends Claim {
  room: number;
  readonly run: QueuedRun;
  readonly askedAt: number;
  /** The queue's clock when it joined. */
  since: number;
  /** The queue that has let it in as an extra run. */
  extraIn?: AdmissionQueue | undefined;
  admitted(): void;
  failed(reason: unknown): void;
}

interface Admission {
  readonly minimum: number;
  readonly isExtra: boolean;
  startedAt: number;
  progress: number;
  progressedAt: number;
}

let turns = 0;

/** A number that is greater than all before it, to tell the order of events. */
export const nextTurn = (): number => ++turns;

const precedes = (left: QueuedRun, right: QueuedRun): boolean =>
  left.depth === right.depth ? left.arrival < right.arrival : left.depth > right.depth;

/** The runs that are admitted to a budget or to the heap, and those that wait for it. */
export class AdmissionQueue {
  readonly account: Account;
  readonly #isHeap: boolean;
  readonly #onCount: (runs: number, change: 1 | -1) => void;
  readonly #running = new Map<QueuedRun, Admission>();
  readonly #waiting: Request[] = [];
  #minimums = 0;
  #extras = { running: 0, allowed: 0, takeAll: false };
  #timer: NodeJS.Timeout | undefined;
  /** Counts ticks and not real time, so that a blocked event loop does not pass for runs that do nothing. */
  #clock = 0;
  #endedAt = 0;

  constructor(account: Account, kind: 'budget' | 'heap', onCount: (runs: number, change: 1 | -1) => void = () => {}) {
    this.account = account;
    this.#isHeap = kind === 'heap';
    this.#onCount = onCount;
  }

  /**
   * Resolves once the minimum is guaranteed to the run. One that is admitted already gives up its place meanwhile, or
   * runs that all wanted more would wait for each other.
   */
  static async admit(run: QueuedRun, claim: Claim, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { queues } = run;
    let abort!: () => void;
    await new Promise<void>((admitted, failed) => {
      const wasExtraIn = queues.filter((queue) => queue.#running.get(run)?.isExtra);
      const request: Request = { ...claim, run, askedAt: nextTurn(), since: 0, admitted, failed };
      abort = () => {
        for (const queue of queues) queue.#withdraw(request);
        failed(signal.reason);
      };
      signal.addEventListener('abort', abort);
      AdmissionQueue.#suspend(run);
      request.extraIn = wasExtraIn.find((queue) => queue.#admitsExtra(request));
      AdmissionQueue.#route(request);
      for (const queue of queues) queue.#advance();
    }).finally(() => signal.removeEventListener('abort', abort));
    // Runs that were started along with this one have asked by now, so whoever asks later may be its own.
    for (const queue of queues) {
      const admission = queue.#running.get(run);
      if (admission) admission.startedAt = nextTurn();
    }
  }

  /** Gives up the run's place for good. */
  static leave(run: QueuedRun): void {
    for (const queue of run.queues) {
      const admission = queue.#running.get(run);
      if (admission) queue.#endedAt = queue.#clock;
      if (admission?.isExtra === false) queue.#stopExtras();
    }
    AdmissionQueue.#suspend(run);
    for (const queue of run.queues) queue.#advance();
  }

  /** Whether so much is guaranteed that a further run may have to wait. */
  get isBusy(): boolean {
    return this.#minimums > (MINIMUMS.inOrder / 2) * this.account.limit;
  }

  /** How many runs are admitted. */
  get runs(): number {
    return this.#running.size;
  }

  static #suspend(run: QueuedRun): void {
    run.account.guarantee(0);
    for (const queue of run.queues) {
      const admission = queue.#running.get(run);
      if (!admission) continue;
      queue.#running.delete(run);
      queue.#count(admission, -1);
    }
  }

  /** Admits a request, or puts it in the first queue that stands in its way. It is at the front of `from`. */
  static #route(request: Request, from?: AdmissionQueue): void {
    const { run } = request;
    const blocking = run.queues.find((queue) => {
      if (queue === request.extraIn) return false;
      const [first] = queue.#waiting;
      return (queue !== from && first && precedes(first.run, run)) || !queue.#admits(request);
    });
    if (blocking) {
      blocking.#enqueue(request);
      return;
    }
    run.reservations.resume();
    const minimum = run.account.guarantee(request.minimum);
    for (const queue of run.queues) {
      const isExtra = queue === request.extraIn;
      const admission = { minimum, isExtra, startedAt: nextTurn(), progress: 0, progressedAt: queue.#clock };
      queue.#running.set(run, admission);
      queue.#count(admission, 1);
    }
    request.admitted();
  }

  #count({ minimum, isExtra }: Admission, change: 1 | -1): void {
    this.#minimums += change * minimum;
    if (isExtra) this.#extras.running += change;
    this.#onCount(this.#running.size, change);
  }

  #stopExtras(): void {
    Object.assign(this.#extras, { allowed: 0, takeAll: false });
  }

  #fits({ run, minimum, room }: Request, part = 1): boolean {
    const needed = Math.max(part * minimum - run.account.used, part * room);
    return needed + SLACK * this.account.limit <= this.account.free;
  }

  /** With nobody to wait for, a run takes what there is. At each depth, one run at least is let past the usual part. */
  #admits(request: Request): boolean {
    if (this.#running.size === 0) return true;
    if (!this.#fits(request)) return false;
    if (this.#minimums + request.minimum <= MINIMUMS.inOrder * this.account.limit) return true;
    for (const { depth } of this.#running.keys()) if (depth === request.run.depth) return false;
    return true;
  }

  #admitsExtra(request: Request): boolean {
    const { depth, isSelfContained } = request.run;
    if (depth > 0 || isSelfContained)
      return this.#fits(request, depth > 0 || this.#extras.allowed > 0 ? LEAST_GRANT : 1);
    if (this.#minimums + request.minimum <= MINIMUMS.withExtras * this.account.limit && this.#fits(request))
      return true;
    if (!this.#extras.takeAll || [...this.#running.keys()].some(({ tracksNested }) => tracksNested)) return false;
    return this.#fits(request, LEAST_GRANT);
  }

  #enqueue(request: Request): void {
    request.extraIn = undefined;
    request.since = this.#clock;
    request.room += request.run.reservations.suspend();
    const before = this.#waiting.findLastIndex(({ run }) => precedes(run, request.run));
    this.#waiting.splice(before + 1, 0, request);
    if (this.#timer) return;
    this.#endedAt = this.#clock;
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  #withdraw(request: Request): void {
    const position = this.#waiting.indexOf(request);
    if (position < 0) return;
    this.#waiting.splice(position, 1);
    if (position === 0) this.#advance();
  }

  /** Admits all who can be. With `stalled`, an extra run is admitted even if no admitted run can have started it. */
  #advance(stalled = false): void {
    const waiting = this.#waiting;
    while (waiting[0] && this.#admits(waiting[0])) AdmissionQueue.#route(waiting.shift()!, this);
    const extras = this.#extras;
    if (extras.running === this.#running.size && !stalled) this.#stopExtras();
    const extra = waiting.length > 0 && this.#chooseExtra(stalled);
    if (extra) {
      waiting.splice(waiting.indexOf(extra), 1);
      AdmissionQueue.#route(Object.assign(extra, { extraIn: this }));
    }
    if (waiting.length > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #chooseExtra(stalled: boolean): Request | undefined {
    const first = this.#waiting[0]!;
    // While nested runs wait, the memory that is kept for them goes to no other.
    const eligible = first.run.depth > 0 ? this.#waiting.filter(({ run }) => run.depth > 0) : this.#waiting;
    const oneWillEnd = [...this.#running.keys()].some(({ isSelfContained }) => isSelfContained);
    const harmless = !oneWillEnd && eligible.find(({ run }) => run.isSelfContained);
    if (harmless && this.#admitsExtra(harmless)) return harmless;
    if (this.#extras.running >= this.#extras.allowed) return undefined;
    // If all admitted runs are waiting for others, the last to start is waiting for one that has asked since.
    let latest = 0;
    for (const { startedAt } of this.#running.values()) latest = Math.max(latest, startedAt);
    const chosen = eligible.find(({ askedAt }) => askedAt > latest);
    const candidate = chosen ?? (stalled ? first : undefined);
    return candidate && this.#admitsExtra(candidate) ? candidate : undefined;
  }

  #tick(): void {
    this.#clock += TICK_MS;
    const now = this.#clock;
    let [activeAt, someoneIsIdle] = [this.#endedAt, false];
    for (const [run, admission] of this.#running) {
      const progress = run.progress();
      if (progress !== admission.progress) Object.assign(admission, { progress, progressedAt: now });
      activeAt = Math.max(activeAt, admission.progressedAt);
      someoneIsIdle ||= now - admission.progressedAt >= STALL_MS;
    }
    const stalled = someoneIsIdle && now - this.#endedAt >= STALL_MS && now % STALL_MS === 0;
    if (stalled) this.#extras.allowed = this.#extras.running + 1;
    this.#extras.takeAll ||= now - activeAt >= DEADLOCK_MS;
    const isLate = ({ since, run }: Request): boolean => now - Math.max(since, activeAt) >= run.maxWaitMs;
    const late = this.#waiting.filter(isLate);
    if (late.length > 0) {
      for (const request of this.#waiting.splice(0)) if (!isLate(request)) this.#waiting.push(request);
      for (const request of late) request.failed(this.#timedOut(request));
    }
    this.#advance(stalled);
  }

  #timedOut({ run, minimum }: Request): SpillwayError {
    const limit = formatSize(this.account.limit);
    const [what, advice] = this.#isHeap
      ? [`the ${limit} that all of the process's budgets share`, 'start fewer runs at once']
      : [`its budget of ${limit}`, 'raise the budget or its maxWaitMs'];
    const holders = this.runs === 1 ? 'the run that holds it' : `the ${this.runs} runs that hold it`;
    return new SpillwayError(
      'OUT_OF_MEMORY',
      `A run has waited for ${formatSize(minimum)} of ${what}, and for ${run.maxWaitMs / 1000} s ${holders} ` +
        `neither made progress nor freed any. Read their results to the end or close them, or ${advice}.`,
    );
  }
}
