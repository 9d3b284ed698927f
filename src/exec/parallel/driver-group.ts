import { SpillwayError } from '../../errors/spillway-error.js';
import { Account } from '../../memory/account.js';
import { Notify } from '../../streams/notify.js';
import type { Run } from '../run/run.js';
import { type DriverHost, type Report, runDriver } from './driver.js';
import { type Fragment, piecesOf, withMerges } from './fragment.js';
import { type OperatorSink, splitCounterOf } from './operators.js';
import { SharedState } from './protocol.js';
import type { Split } from './split-source.js';
import { WorkerDriver } from './worker-driver.js';

/** Gets every driver's reports, with the function that gives that driver credit for a batch once it is consumed. */
type Receive = (report: Report, consumed: (bytes: number) => void) => void;

/**
 * The drivers of one fragment. Splits are announced to all of them, and each takes the earliest free one from a shared
 * counter. The calling thread is a driver too, but works only while its consumer waits.
 */
export class DriverGroup {
  /** How many drivers there are, the calling thread's included. */
  size = 1;
  readonly #run: Run;
  readonly #fragment: Fragment;
  readonly #read: DriverHost['read'];
  readonly #receive: Receive;
  readonly #account: Account;
  readonly #state: SharedState;
  readonly #workers = new Set<WorkerDriver>();
  /** The announced splits that may still be free, by index. */
  readonly #splits = new Map<number, Split>();
  readonly #localChanged = new Notify();
  readonly #splitCounter: { count: number };
  readonly #firstSplit: number;
  #announced = 0;
  #allAnnounced = false;
  #credit = 0;
  #localFinished = false;
  #awaited = false;
  #backlog = 0;

  constructor(run: Run, fragment: Fragment, read: DriverHost['read'], receive: Receive) {
    this.#run = run;
    this.#fragment = fragment;
    this.#read = read;
    this.#receive = receive;
    this.#account = new Account(run.allocator, fragment.metrics.account);
    this.#splitCounter = splitCounterOf(fragment.operators);
    this.#firstSplit = run.splitNumbers.first + this.#splitCounter.count;
    this.#state = SharedState.create(run.options.threads);
    void runDriver(run.allocator, fragment, this.#localHost());
  }

  get cancelled(): boolean {
    return this.#state.cancelled;
  }

  /** Whether every driver has made its last report, and so touches the run's memory no more. */
  get finished(): boolean {
    return this.#localFinished && this.#workers.size === 0;
  }

  /** Whether the consumer is waiting. Only then does the calling thread work, and do workers keep the process alive. */
  set awaited(awaited: boolean) {
    if (awaited === this.#awaited) return;
    this.#awaited = awaited;
    for (const worker of this.#workers) worker.channel.awaited = awaited;
    if (awaited) this.#localChanged.notify();
  }

  /** How many free splits the calling thread leaves for each worker that is at work, while more are to come. */
  set backlog(splits: number) {
    if (splits === this.#backlog) return;
    this.#backlog = splits;
    this.#localChanged.notify();
  }

  /** Decides how many drivers the run has memory for, reserves their memory, and starts those that are on workers. */
  start(footprint: number, withWorkers: boolean): void {
    const { engine, memory, spill } = this.#run;
    const sizes = memory.forDrivers(footprint);
    const workers = engine.ensureWorkers(withWorkers ? sizes.most - 1 : 0);
    this.size = 1 + workers.length;
    this.#credit = sizes.credit(this.size);
    // The footprint is an estimate, so a run that cannot reserve it may still fit.
    this.#account.tryReserve(sizes.reserved(this.size));
    const { metrics, operators } = this.#fragment;
    if (this.size > 1 && (metrics.blocking || operators.some((operator) => operator.metrics.blocking))) spill.open();
    const terms = { drivers: this.size, firstSplit: this.#firstSplit, spill: spill.settings, credit: this.#credit };
    const merge = (place: number, result: unknown): void =>
      (piecesOf(this.#fragment)[place] as OperatorSink<unknown>).merge(result);
    for (const [slot, worker] of workers.entries()) {
      const job = { fragment: withMerges(this.#fragment, () => undefined), state: this.#state.words, slot, ...terms };
      const consumed = (bytes: number): void => driver.channel.send({ kind: 'consumed', bytes });
      const report = (message: Report): void => {
        if (message.kind === 'finished') this.#workers.delete(driver);
        this.#receive(message, consumed);
      };
      const host = { report, read: this.#read, merge };
      const driver: WorkerDriver = new WorkerDriver(worker, job, this.#run.allocator, host);
      driver.channel.awaited = this.#awaited;
      this.#workers.add(driver);
      for (const split of this.#splits.values()) driver.channel.send(announcement(split));
    }
  }

  announce(split: Split): void {
    for (const index of this.#splits.keys()) if (index < this.#state.claimed) this.#splits.delete(index);
    this.#splits.set(this.#announced++, split);
    if (++this.#splitCounter.count > this.#run.splitNumbers.count)
      throw new SpillwayError(
        'LIMIT_EXCEEDED',
        'A task has more batches than can be numbered. Raise its memory option.',
      );
    if (this.#workers.size > 0) {
      const message = announcement(split);
      for (const worker of this.#workers) worker.channel.send(message);
    }
    this.#localChanged.notify();
  }

  endSplits(): void {
    this.#allAnnounced = true;
    for (const worker of this.#workers) worker.channel.send({ kind: 'no more splits' });
    this.#localChanged.notify();
  }

  /** Takes the workers' reports without waiting for the event loop to turn. */
  poll(): void {
    for (const worker of this.#workers) worker.channel.poll();
  }

  /** A worker that is still loading is not waited for. */
  withdrawLatecomers(): void {
    for (const worker of this.#workers) if (this.#state.takeSlot(worker.slot)) worker.withdraw();
  }

  /** Stops the drivers by flag, since a worker that is terminated could be holding the allocator's lock. */
  cancel(): void {
    this.#state.cancel();
    this.withdrawLatecomers();
    this.endSplits();
  }

  /** Ends the drivers' reservation. */
  release(): void {
    this.#account.tryReserve(0);
  }

  #leftToWorkers(): number {
    if (this.#allAnnounced || this.#backlog === 0) return 0;
    return this.#backlog * [...this.#workers].filter(({ slot }) => this.#state.isTaken(slot)).length;
  }

  #localHost(): DriverHost {
    const state = this.#state;
    let waiting = 0;
    const consumed = (bytes: number): void => {
      waiting -= bytes;
    };
    const until = async (condition: () => boolean): Promise<void> => {
      this.poll();
      while (!state.cancelled && !condition()) await this.#localChanged.wait();
    };
    const group = this;
    return {
      spill: this.#run.spill,
      firstSplit: this.#firstSplit,
      get drivers() {
        return group.size;
      },
      get cancelled() {
        return state.cancelled;
      },
      claim: async () => {
        let split: Split | undefined;
        await until(() => {
          const leaveToWorkers = this.#run.options.tuning.forceWorkers && this.size > 1;
          const index =
            this.#awaited && !leaveToWorkers ? state.claim(this.#announced - this.#leftToWorkers()) : undefined;
          if (index !== undefined) split = this.#splits.get(index);
          return split !== undefined || (this.#allAnnounced && (leaveToWorkers || state.claimed === this.#announced));
        });
        return split;
      },
      read: this.#read,
      report: (report) => {
        if ('bytes' in report) waiting += report.bytes;
        if (report.kind === 'finished') this.#localFinished = true;
        this.#receive(report, consumed);
      },
      credit: (account) => until(() => this.#awaited && waiting <= (account.underPressure ? 0 : this.#credit)),
    };
  }
}

function announcement(split: Split) {
  return { kind: 'split', index: split.index, json: JSON.stringify(split) } as const;
}
