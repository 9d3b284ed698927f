// Runs a fragment on several threads and puts its batches back in order.
//
// Units are announced to every lane, and each lane takes the earliest free one from a shared counter. A lane may have only
// so many bytes of batches waiting for the consumer. That cannot deadlock: whatever the lane of the earliest unfinished
// unit has waiting is next to be consumed. The calling thread is a lane too, but works only while its consumer waits.
import { type Batches, releaseBatch } from '../compute/column.js';
import type { ParquetScan, Work } from '../io/parquet/scan.js';
import { Account } from '../memory/account.js';
import { MIB } from '../memory/sizes.js';
import { Bell } from '../streams/bell.js';
import type { Fragment } from './fragment.js';
import { type LaneHost, type Report, runLane } from './lane.js';
import { Board } from './protocol.js';
import type { Run } from './run.js';
import { WorkerLane } from './worker-lane.js';

/** A job that decodes less than this is over in a few milliseconds, long before a worker would have loaded. */
const WORTH_A_WORKER = 8 * MIB;
/** The batches that wait for the consumer take at most this part of the run's memory, and this much for each lane. */
const CREDIT = { share: 1 / 4, most: 32 * MIB };
/** Lanes are added while the pages that they decode would fit this part of the run's memory. */
const LANES_SHARE = 1 / 2;
/** How many batches' worth a lane needs beside its pages. */
const BATCHES_PER_LANE = 2;
/** Units announced ahead for each lane, so that workers do not run dry while the calling thread is busy. */
const UNITS_AHEAD = 16;

/** Where a lane's output goes back to once it is consumed. */
interface Lane {
  consumed(bytes: number): void;
}

type Output = Extract<Report, { kind: 'batch' | 'error' }> & { readonly lane?: Lane };

interface Slot {
  readonly work?: Work;
  readonly outputs: Output[];
  done: boolean;
}

export function exchange(run: Run, scan: ParquetScan, fragment: Fragment): Batches {
  return new Exchange(run, scan, fragment).batches();
}

class Exchange {
  readonly #run: Run;
  readonly #scan: ParquetScan;
  readonly #fragment: Fragment;
  readonly #account: Account;
  readonly #board: Board;
  readonly #progress = { fraction: 0 };
  /** The units from `#head` on, by index. */
  readonly #slots = new Map<number, Slot>();
  /** What lanes put out after their last unit, such as the states of aggregates. */
  readonly #tail: Output[] = [];
  readonly #workers = new Set<WorkerLane>();
  readonly #bells = { consumer: new Bell(), feeder: new Bell(), local: new Bell() };
  #head = 0;
  #announced = 0;
  #allAnnounced = false;
  #laneCount = 1;
  #credit = 0;
  #localFinished = false;
  #starved = false;

  constructor(run: Run, scan: ParquetScan, fragment: Fragment) {
    this.#run = run;
    this.#scan = scan;
    this.#fragment = fragment;
    this.#account = new Account(run.allocator, fragment.meter.account);
    this.#board = Board.create(run.options.threads);
    run.progress.push(this.#progress);
  }

  async *batches(): Batches {
    const { signal, allocator } = this.#run;
    const wake = (): void => this.#bells.consumer.ring();
    signal.addEventListener('abort', wake);
    const tasks = [this.#feed(), runLane(allocator, this.#fragment, this.#localHost())];
    try {
      for (let output = await this.#next(); output; output = await this.#next()) {
        if (output.kind === 'error') throw output.error;
        try {
          yield output.batch;
        } finally {
          releaseBatch(allocator, output.batch);
          output.lane?.consumed(output.bytes);
        }
      }
    } finally {
      signal.removeEventListener('abort', wake);
      await this.#close(tasks);
    }
  }

  /** The next output in order. An error takes its turn too, so a run that stops early fails alike on any thread count. */
  async #next(): Promise<Output | undefined> {
    await this.#run.context(this.#fragment.meter).pause();
    for (; ; await this.#wait()) {
      this.#run.signal.throwIfAborted();
      for (const worker of this.#workers) worker.poll();
      for (let slot = this.#slots.get(this.#head); slot; slot = this.#slots.get(this.#head)) {
        if (slot.outputs.length > 0) return slot.outputs.shift();
        if (!slot.done) break;
        this.#progress.fraction = slot.work!.progress;
        this.#slots.delete(this.#head++);
        this.#bells.feeder.ring();
      }
      if (!this.#allAnnounced || this.#slots.size > 0) continue;
      this.#withdrawLatecomers();
      if (this.#tail.length > 0 || (this.#localFinished && this.#workers.size === 0)) return this.#tail.shift();
    }
  }

  async #wait(): Promise<void> {
    this.#starved = true;
    this.#bells.local.ring();
    for (const worker of this.#workers) worker.awaited = true;
    await this.#bells.consumer.wait();
    for (const worker of this.#workers) worker.awaited = false;
  }

  #receive(report: Report, lane: Lane): void {
    if (report.kind === 'unit done') {
      const slot = this.#slots.get(report.unit)!;
      slot.done = true;
      this.#scan.finish(slot.work!.unit);
      this.#bells.feeder.ring();
    } else if (report.kind !== 'finished') {
      (report.unit === undefined ? this.#tail : this.#slots.get(report.unit)!.outputs).push({ ...report, lane });
      if (report.unit !== undefined && report.unit !== this.#head) return;
    }
    this.#starved = false;
    this.#bells.consumer.ring();
  }

  async #feed(): Promise<void> {
    let cost = 0;
    try {
      for await (const work of this.#scan.work()) {
        if (this.#board.cancelled) break;
        cost += work.cost;
        const worthIt = this.#run.options.tuning.forceWorkers || (cost > WORTH_A_WORKER && this.#announced > 0);
        if (this.#announced === 0 || (worthIt && this.#laneCount === 1)) this.#staff(work, worthIt);
        this.#slots.set(this.#announced++, { work, outputs: [], done: false });
        for (const worker of this.#workers) announce(worker, work);
        this.#bells.local.ring();
        while (this.#isFull() && !this.#board.cancelled) await this.#bells.feeder.wait();
        if (this.#board.cancelled) break;
      }
    } catch (error) {
      this.#slots.set(this.#announced, { outputs: [{ kind: 'error', unit: this.#announced, error }], done: false });
    }
    this.#allAnnounced = true;
    for (const worker of this.#workers) worker.send({ kind: 'no more units' });
    this.#bells.local.ring();
    this.#bells.consumer.ring();
  }

  /** Whether enough units are announced. Those that hold fetched bytes are kept to what the lanes can use at once. */
  #isFull(): boolean {
    if (this.#slots.size >= Math.min(UNITS_AHEAD * this.#laneCount, this.#scan.depth)) return true;
    const unfinished = [...this.#slots.values()].filter(({ done }) => !done).length;
    return unfinished > this.#laneCount && !this.#scan.hasRoom;
  }

  /** Decides how many lanes the budget can feed, reserves their memory, and starts those that are on workers. */
  #staff({ footprint }: Work, withWorkers: boolean): void {
    const { budget, engine, options, settings } = this.#run;
    const share = budget.fairShare();
    const perLane = footprint + BATCHES_PER_LANE * settings.limits.bytes;
    const affordable = options.tuning.forceWorkers ? Infinity : Math.floor((LANES_SHARE * share) / perLane);
    this.#laneCount = withWorkers ? Math.max(1, Math.min(options.threads, affordable)) : 1;
    this.#credit = Math.min(CREDIT.most, (CREDIT.share * share) / this.#laneCount);
    // The footprint is an estimate, so a run that cannot reserve it may still fit.
    this.#account.tryReserve(Math.min(this.#laneCount * perLane, LANES_SHARE * options.budget.limit));
    for (const [seat, worker] of engine.hire(this.#laneCount - 1).entries()) {
      const job = { fragment: this.#fragment, board: this.#board.words, seat, credit: this.#credit };
      const lane = { consumed: (bytes: number) => remote.send({ kind: 'consumed', bytes }) };
      const report = (message: Report): void => {
        if (message.kind === 'finished') this.#workers.delete(remote);
        this.#receive(message, lane);
      };
      const remote: WorkerLane = new WorkerLane(worker, job, report, (...range) => this.#scan.read(...range));
      this.#workers.add(remote);
      for (const { work } of this.#slots.values()) announce(remote, work!);
    }
  }

  #localHost(): LaneHost {
    const board = this.#board;
    let waiting = 0;
    const lane = {
      consumed(bytes: number) {
        waiting -= bytes;
      },
    };
    const until = async (condition: () => boolean): Promise<void> => {
      while (!board.cancelled && !condition()) await this.#bells.local.wait();
    };
    return {
      get cancelled() {
        return board.cancelled;
      },
      claim: async () => {
        let index: number | undefined;
        for (const worker of this.#workers) worker.poll();
        await until(() => {
          const leaveToWorkers = this.#run.options.tuning.forceWorkers && this.#laneCount > 1;
          if (this.#starved && !leaveToWorkers) index = board.claim(this.#announced);
          return index !== undefined || (this.#allAnnounced && (leaveToWorkers || board.claimed === this.#announced));
        });
        return index === undefined ? undefined : this.#slots.get(index)!.work!.unit;
      },
      read: (...range) => this.#scan.read(...range),
      report: (report) => {
        if (report.kind === 'batch') waiting += report.bytes;
        if (report.kind === 'finished') this.#localFinished = true;
        this.#receive(report, lane);
      },
      credit: () => {
        for (const worker of this.#workers) worker.poll();
        return until(() => this.#starved && waiting <= this.#credit);
      },
    };
  }

  /** A worker that is still loading is not waited for. */
  #withdrawLatecomers(): void {
    for (const worker of this.#workers) {
      if (!this.#board.withdrawSeat(worker.seat)) continue;
      this.#workers.delete(worker);
      worker.close();
    }
  }

  /** Cancels by flag, and waits until no thread and no request can touch the scan's memory. */
  async #close(tasks: readonly Promise<void>[]): Promise<void> {
    this.#board.cancel();
    this.#scan.cancel();
    this.#withdrawLatecomers();
    for (const worker of this.#workers) worker.send({ kind: 'no more units' });
    this.#bells.feeder.ring();
    this.#bells.local.ring();
    await Promise.all(tasks);
    while (this.#workers.size > 0) await this.#wait();
    for (const output of [...this.#slots.values()].flatMap(({ outputs }) => outputs).concat(this.#tail)) {
      if (output.kind === 'batch') releaseBatch(this.#run.allocator, output.batch);
    }
    await this.#scan.close();
    this.#account.tryReserve(0);
  }
}

function announce(worker: WorkerLane, { unit }: Work): void {
  worker.send({ kind: 'unit', index: unit.index, json: JSON.stringify(unit) });
}
