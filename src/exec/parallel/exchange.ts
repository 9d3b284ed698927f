// Runs a fragment on several threads and puts its batches back in order: the feed's units are fed to a crew of lanes,
// whose outputs wait in a queue for the consumer.
//
// A lane may have only so many bytes of batches waiting. That cannot deadlock: lanes take units in order, so whatever the
// lane of the earliest unfinished unit has waiting is next to be consumed.
import { type Batches, releaseBatch } from '../../compute/column/column.js';
import { MIB } from '../../memory/sizes.js';
import { Bell } from '../../streams/notify.js';
import type { Run } from '../run/run.js';
import type { Report } from './driver.js';
import { Crew } from './driver-group.js';
import type { Fragment } from './fragment.js';
import { type Output, OutputQueue } from './output-queue.js';
import type { Feed } from './split-source.js';

/** A job that decodes less than this is over in a few milliseconds, long before a worker would have loaded. */
const WORTH_A_WORKER = 8 * MIB;
/** Units announced ahead for each lane, so that workers do not run dry while the calling thread is busy. */
const UNITS_AHEAD = 16;

export async function* exchange(run: Run, feed: Feed, fragment: Fragment): Batches {
  const { pause } = run.context(fragment.meter);
  run.fund([fragment.meter, ...fragment.stages.map(({ meter }) => meter)]);
  const running = new Exchange(run, feed, fragment);
  try {
    for (let output = await running.next(); output; output = await running.next()) {
      if (output.kind === 'error') throw run.interrupt(output.error);
      try {
        yield output.batch;
      } finally {
        releaseBatch(run.allocator, output.batch);
        output.consumed?.(output.bytes);
      }
      await pause();
    }
  } finally {
    await running.close();
  }
}

class Exchange {
  readonly #run: Run;
  readonly #feed: Feed;
  readonly #queue = new OutputQueue();
  readonly #bells = { consumer: new Bell(), feeder: new Bell() };
  readonly #crew: Crew;
  readonly #feeding: Promise<void>;
  readonly #wake = (): void => this.#bells.consumer.ring();
  #pages = 0;

  constructor(run: Run, feed: Feed, fragment: Fragment) {
    this.#run = run;
    this.#feed = feed;
    this.#crew = new Crew(run, fragment, {
      read: (...range) => feed.read!(...range),
      receive: (report, consumed) => this.#receive(report, consumed),
    });
    if (fragment.input.kind === 'row groups' || fragment.input.kind === 'range') run.progress.push(this.#queue);
    run.signal.addEventListener('abort', this.#wake);
    this.#feeding = this.#announceAll();
  }

  async next(): Promise<Output | undefined> {
    const queue = this.#queue;
    for (; ; await this.#wait()) {
      this.#run.signal.throwIfAborted();
      this.#crew.poll();
      const before = queue.size;
      const output = queue.take();
      if (queue.size < before) this.#bells.feeder.ring();
      if (output) return output;
      if (!queue.pastUnits) continue;
      this.#crew.withdrawLatecomers();
      if (!this.#crew.finished) continue;
      // A lane whose worker has died also counts as finished, but by then the run has failed.
      this.#run.signal.throwIfAborted();
      return undefined;
    }
  }

  /** Waits until no thread and no request can touch the feed's memory. */
  async close(): Promise<void> {
    this.#crew.cancel();
    this.#feed.cancel?.();
    this.#bells.feeder.ring();
    await this.#feeding;
    while (!this.#crew.finished) await this.#wait();
    for (const output of this.#queue.drain()) {
      if (output.kind === 'batch') releaseBatch(this.#run.allocator, output.batch);
    }
    await this.#feed.close?.();
    this.#crew.dismiss();
    this.#run.minimum.release(this.#pages);
    this.#run.signal.removeEventListener('abort', this.#wake);
  }

  async #wait(): Promise<void> {
    const rung = this.#bells.consumer.wait();
    this.#crew.awaited = true;
    await rung;
    this.#crew.awaited = false;
  }

  #receive(report: Report, consumed: (bytes: number) => void): void {
    if (report.kind === 'result') {
      this.#run.deliver(report.account, report.result);
      return;
    }
    if (report.kind === 'unit done') {
      this.#queue.finish(report.unit);
      this.#feed.finish?.(report.unit);
      this.#bells.feeder.ring();
    } else if (report.kind !== 'finished') {
      if (report.unit !== undefined) this.#feed.countAsRead?.(report.unit);
      if (!this.#queue.add({ ...report, consumed })) return;
    }
    // At once, or the calling thread's lane would start on another batch before the consumer has woken.
    this.#crew.awaited = false;
    this.#bells.consumer.ring();
  }

  async #announceAll(): Promise<void> {
    const crew = this.#crew;
    const fail = (error: unknown): void => {
      this.#queue.fail(error);
      this.#bells.consumer.ring();
    };
    let cost = 0;
    try {
      for await (const work of this.#feed.work()) {
        try {
          await work.arrived;
          const first = work.unit.index === 0;
          if (first) {
            this.#pages = work.footprint;
            await this.#run.minimum.admit(work.footprint);
          }
          if (crew.cancelled) break;
          cost += work.cost;
          const worthIt = this.#run.options.tuning.forceWorkers || (cost > WORTH_A_WORKER && !first);
          if (first || (worthIt && crew.size === 1)) crew.staff(work.footprint, worthIt);
        } catch (error) {
          // Before the loop is left, which waits for reads further ahead that only the consumer's leaving cancels.
          fail(error);
          break;
        }
        this.#queue.open(work.progress ?? 0);
        crew.announce(work.unit);
        this.#crew.poll();
        while (this.#isFull() && !crew.cancelled) await this.#bells.feeder.wait();
        if (crew.cancelled) break;
      }
    } catch (error) {
      fail(error);
    }
    this.#queue.seal();
    crew.endUnits();
    this.#bells.consumer.ring();
  }

  /** Whether enough units are announced. Those that hold fetched bytes are kept to what the lanes can use at once. */
  #isFull(): boolean {
    const { size, unfinished } = this.#queue;
    if (size >= Math.min(UNITS_AHEAD * this.#crew.size, this.#feed.depth)) return true;
    return unfinished > this.#crew.size && !this.#feed.hasRoom;
  }
}
