import { Account } from '../../memory/account.js';
import { MIB } from '../../memory/sizes.js';
import { Bell } from '../../streams/notify.js';
import type { Run } from '../run/run.js';
import { type LaneHost, type Report, runLane } from './driver.js';
import type { Fragment } from './fragment.js';
import { Board } from './protocol.js';
import type { Unit } from './split-source.js';
import { WorkerLane } from './worker-driver.js';

/** The batches that wait for the consumer take at most this part of the run's memory, and this much for each lane. */
const CREDIT = { share: 1 / 4, most: 32 * MIB };
/** Lanes are added while the pages that they decode would fit this part of the run's memory. */
const LANES_SHARE = 0.4;
/** How many batches' worth a lane needs beside its pages. */
const BATCHES_PER_LANE = 2;

/** Whom a crew works for. */
export interface Employer {
  readonly read: LaneHost['read'];
  /** Gets every lane's reports, with the function that gives that lane credit for a batch once it is consumed. */
  receive(report: Report, consumed: (bytes: number) => void): void;
}

/**
 * The lanes of one fragment. Units are announced to all of them, and each takes the earliest free one from a shared
 * counter. The calling thread is a lane too, but works only while its consumer waits.
 */
export class Crew {
  /** How many lanes there are, the calling thread's included. */
  size = 1;
  readonly #run: Run;
  readonly #fragment: Fragment;
  readonly #employer: Employer;
  readonly #account: Account;
  readonly #board: Board;
  readonly #workers = new Set<WorkerLane>();
  /** The announced units that may still be free, by index. */
  readonly #units = new Map<number, Unit>();
  readonly #localBell = new Bell();
  readonly #firstUnit: number;
  #announced = 0;
  #allAnnounced = false;
  #credit = 0;
  #localFinished = false;
  #awaited = false;

  constructor(run: Run, fragment: Fragment, employer: Employer) {
    this.#run = run;
    this.#fragment = fragment;
    this.#employer = employer;
    this.#account = new Account(run.allocator, fragment.meter.account);
    this.#firstUnit = run.units.next;
    this.#board = Board.create(run.options.threads);
    void runLane(run.allocator, fragment, this.#localHost());
  }

  get cancelled(): boolean {
    return this.#board.cancelled;
  }

  /** Whether every lane has made its last report, and so touches the run's memory no more. */
  get finished(): boolean {
    return this.#localFinished && this.#workers.size === 0;
  }

  /** Whether the consumer is waiting. Only then does the calling thread work, and do workers keep the process alive. */
  set awaited(awaited: boolean) {
    if (awaited === this.#awaited) return;
    this.#awaited = awaited;
    for (const worker of this.#workers) worker.awaited = awaited;
    if (awaited) this.#localBell.ring();
  }

  /** Decides how many lanes the budget can feed, reserves their memory, and starts those that are on workers. */
  staff(footprint: number, withWorkers: boolean): void {
    const { budget, engine, options, settings, spill } = this.#run;
    const share = budget.fairShare();
    const perLane = footprint + BATCHES_PER_LANE * settings.limits.bytes;
    const affordable = options.tuning.forceWorkers ? Infinity : Math.floor((LANES_SHARE * share) / perLane);
    const workers = engine.hire(withWorkers ? Math.max(0, Math.min(this.#run.affordableThreads, affordable) - 1) : 0);
    this.size = 1 + workers.length;
    this.#credit = Math.min(CREDIT.most, (CREDIT.share * share) / this.size);
    // The footprint is an estimate, so a run that cannot reserve it may still fit.
    this.#account.tryReserve(Math.min(this.size * perLane, LANES_SHARE * share));
    const { meter, stages } = this.#fragment;
    if (this.size > 1 && (meter.gathers || stages.some((stage) => stage.meter.gathers))) spill.open();
    const terms = { lanes: this.size, firstUnit: this.#firstUnit, spill: spill.settings, credit: this.#credit };
    for (const [seat, worker] of workers.entries()) {
      const job = { fragment: this.#fragment, board: this.#board.words, seat, ...terms };
      const consumed = (bytes: number): void => lane.send({ kind: 'consumed', bytes });
      const report = (message: Report): void => {
        if (message.kind === 'finished') this.#workers.delete(lane);
        this.#employer.receive(message, consumed);
      };
      const lane: WorkerLane = new WorkerLane(worker, job, this.#run.allocator, { report, read: this.#employer.read });
      lane.awaited = this.#awaited;
      this.#workers.add(lane);
      for (const unit of this.#units.values()) lane.send(announcement(unit));
    }
  }

  announce(unit: Unit): void {
    for (const index of this.#units.keys()) if (index < this.#board.claimed) this.#units.delete(index);
    this.#units.set(this.#announced++, unit);
    this.#run.units.next = Math.max(this.#run.units.next, this.#firstUnit + this.#announced);
    if (this.#workers.size > 0) {
      const message = announcement(unit);
      for (const worker of this.#workers) worker.send(message);
    }
    this.#localBell.ring();
  }

  endUnits(): void {
    this.#allAnnounced = true;
    for (const worker of this.#workers) worker.send({ kind: 'no more units' });
    this.#localBell.ring();
  }

  /** Takes the workers' reports without waiting for the event loop to turn. */
  poll(): void {
    for (const worker of this.#workers) worker.poll();
  }

  /** A worker that is still loading is not waited for. */
  withdrawLatecomers(): void {
    for (const worker of this.#workers) if (this.#board.withdrawSeat(worker.seat)) worker.withdraw();
  }

  /** Stops the lanes by flag, since a worker that is terminated could be holding the allocator's lock. */
  cancel(): void {
    this.#board.cancel();
    this.withdrawLatecomers();
    this.endUnits();
  }

  /** Ends the lanes' reservation. */
  dismiss(): void {
    this.#account.tryReserve(0);
  }

  #localHost(): LaneHost {
    const board = this.#board;
    let waiting = 0;
    const consumed = (bytes: number): void => {
      waiting -= bytes;
    };
    const until = async (condition: () => boolean): Promise<void> => {
      this.poll();
      while (!board.cancelled && !condition()) await this.#localBell.wait();
    };
    const crew = this;
    return {
      spill: this.#run.spill,
      firstUnit: this.#firstUnit,
      get lanes() {
        return crew.size;
      },
      get cancelled() {
        return board.cancelled;
      },
      claim: async () => {
        let unit: Unit | undefined;
        await until(() => {
          const leaveToWorkers = this.#run.options.tuning.forceWorkers && this.size > 1;
          const index = this.#awaited && !leaveToWorkers ? board.claim(this.#announced) : undefined;
          if (index !== undefined) unit = this.#units.get(index);
          return unit !== undefined || (this.#allAnnounced && (leaveToWorkers || board.claimed === this.#announced));
        });
        return unit;
      },
      read: this.#employer.read,
      report: (report) => {
        if (report.kind === 'batch') waiting += report.bytes;
        if (report.kind === 'finished') this.#localFinished = true;
        this.#employer.receive(report, consumed);
      },
      credit: (account) => until(() => this.#awaited && waiting <= (account.crowded ? 0 : this.#credit)),
    };
  }
}

function announcement(unit: Unit) {
  return { kind: 'unit', index: unit.index, json: JSON.stringify(unit) } as const;
}
