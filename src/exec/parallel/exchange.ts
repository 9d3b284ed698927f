// Runs a fragment on several threads and puts its batches back in order. A group of drivers takes the splits, and their
// batches wait in a queue for the consumer.
//
// A driver may have only so many bytes of batches waiting. That cannot deadlock: drivers take splits in order, so
// whatever the driver of the earliest unfinished split has waiting is next to be consumed.
import type { BatchLimits } from '../../compute/column/batch-limits.js';
import { type Batches, releaseBatch } from '../../compute/column/column.js';
import { unlessAborted } from '../../streams/abortable.js';
import { Notify } from '../../streams/notify.js';
import type { Run } from '../run/run.js';
import type { Report } from './driver.js';
import { DriverGroup } from './driver-group.js';
import type { Fragment } from './fragment.js';
import { type DriverOutput, OutputQueue } from './output-queue.js';
import type { SplitSource } from './split-source.js';
import { WORTH_A_WORKER } from './worker-channel.js';

/** Splits announced ahead for each driver, so that workers do not run dry while the calling thread is busy. */
const SPLITS_AHEAD = 16;

/** `limits` replaces the run's usual size of a batch. */
export async function* exchange(
  run: Run,
  source: SplitSource,
  parts: Omit<Fragment, 'settings'>,
  limits?: BatchLimits,
): Batches {
  const { settings } = run.memory;
  const fragment = { ...parts, settings: limits ? { ...settings, limits } : settings };
  const { pause } = run.context(fragment.metrics);
  run.memory.grant([fragment.metrics, ...fragment.operators.map(({ metrics }) => metrics)]);
  const running = new Exchange(run, source, fragment);
  try {
    for (let output = await running.next(); output; output = await running.next()) {
      if (output.kind === 'error') throw run.interrupt(output.error);
      try {
        if (output.kind === 'batch') yield output.batch;
        else await unlessAborted(Promise.resolve(source.receive!(output.notice)), run.signal);
      } finally {
        if (output.kind === 'batch') releaseBatch(run.allocator, output.batch);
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
  readonly #source: SplitSource;
  readonly #queue = new OutputQueue();
  readonly #signals = { consumer: new Notify(), announcer: new Notify() };
  readonly #group: DriverGroup;
  readonly #announcing: Promise<void>;
  readonly #wake = (): void => this.#signals.consumer.notify();
  #pages = 0;

  constructor(run: Run, source: SplitSource, fragment: Fragment) {
    this.#run = run;
    this.#source = source;
    this.#group = new DriverGroup(run, fragment, (...range) => source.read!(...range), this.#receive.bind(this));
    if (fragment.input.kind === 'row groups' || fragment.input.kind === 'range') run.metrics.progress.push(this.#queue);
    run.signal.addEventListener('abort', this.#wake);
    this.#announcing = this.#announceAll();
  }

  async next(): Promise<DriverOutput | undefined> {
    const queue = this.#queue;
    for (; ; await this.#wait()) {
      this.#run.signal.throwIfAborted();
      this.#group.poll();
      const before = queue.size;
      const output = queue.take();
      if (queue.size < before) this.#signals.announcer.notify();
      if (output) return output;
      if (!queue.pastSplits) continue;
      this.#group.withdrawLatecomers();
      if (!this.#group.finished) continue;
      // A driver whose worker has died also counts as finished, but by then the run has failed.
      this.#run.signal.throwIfAborted();
      return undefined;
    }
  }

  /** Waits until no thread and no request can touch the split source's memory. */
  async close(): Promise<void> {
    this.#group.cancel();
    this.#source.cancel?.();
    this.#signals.announcer.notify();
    await this.#announcing;
    while (!this.#group.finished) await this.#wait();
    for (const output of this.#queue.drain()) {
      if (output.kind === 'batch') releaseBatch(this.#run.allocator, output.batch);
    }
    await this.#source.close?.();
    this.#group.release();
    this.#run.minimum.release(this.#pages);
    this.#run.signal.removeEventListener('abort', this.#wake);
  }

  async #wait(): Promise<void> {
    const notified = this.#signals.consumer.wait();
    this.#group.awaited = true;
    await notified;
    this.#group.awaited = false;
  }

  #receive(report: Report, consumed: (bytes: number) => void): void {
    if (report.kind === 'split done') {
      this.#queue.finish(report.split);
      this.#source.finish?.(report.split);
      this.#signals.announcer.notify();
    } else if (report.kind !== 'finished') {
      if (report.split !== undefined) this.#source.countAsRead?.(report.split);
      if (!this.#queue.add({ ...report, consumed })) return;
    }
    // At once, or the calling thread's driver would start on another batch before the consumer has woken.
    this.#group.awaited = false;
    this.#signals.consumer.notify();
  }

  async #announceAll(): Promise<void> {
    const group = this.#group;
    const fail = (error: unknown): void => {
      this.#queue.fail(error);
      this.#signals.consumer.notify();
    };
    let cost = 0;
    try {
      for await (const work of this.#source.work()) {
        try {
          await work.arrived;
          const first = work.split.index === 0;
          if (first) {
            this.#pages = work.footprint;
            await this.#run.minimum.admit(work.footprint);
          }
          if (group.cancelled) break;
          cost += work.cost;
          const worthIt = this.#run.options.tuning.forceWorkers || (cost > WORTH_A_WORKER && !first);
          if (first || (worthIt && group.size === 1)) group.start(work.footprint, worthIt);
        } catch (error) {
          // Before the loop is left, which waits for reads further ahead that only the consumer's leaving cancels.
          fail(error);
          break;
        }
        this.#queue.open(work.progress ?? 0);
        group.announce(work.split);
        this.#group.poll();
        while (this.#isFull() && !group.cancelled) {
          group.backlog = 0;
          await this.#signals.announcer.wait();
        }
        group.backlog = this.#source.backlog ?? 0;
        if (group.cancelled) break;
      }
    } catch (error) {
      fail(error);
    }
    this.#queue.seal();
    group.endSplits();
    this.#signals.consumer.notify();
  }

  /** Whether enough splits are announced. Without room for more, that is as many as the drivers can use at once. */
  #isFull(): boolean {
    const { size, unfinished } = this.#queue;
    if (size >= Math.min(SPLITS_AHEAD * this.#group.size, this.#source.depth ?? Infinity)) return true;
    return unfinished > this.#group.size && !this.#source.hasRoom;
  }
}
