import { type Batch, retainBatch } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { Account } from '../../memory/account.js';
import type { Allocator } from '../../memory/allocator.js';
import { Counters } from '../../memory/counters.js';
import type { Address } from '../../memory/heap.js';
import type { SpillFile } from '../../memory/spill-file.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { addTime, measured, waitedFor } from '../metrics/timing.js';
import { type Fragment, readInput } from './fragment.js';
import { applyOperators } from './operators.js';
import type { Split } from './split-source.js';

/** What a driver tells the calling thread. `split` is undefined for what comes after the driver's last split. */
export type Report =
  /** The batch has been retained for the receiver, and holds about `bytes`. */
  | { readonly kind: 'batch'; readonly split: number | undefined; readonly batch: Batch; readonly bytes: number }
  /** For the split source's `receive`, once the rows before it have been consumed. It takes credit as a batch does. */
  | { readonly kind: 'notice'; readonly split: number; readonly notice: unknown; readonly bytes: number }
  | { readonly kind: 'split done'; readonly split: number }
  | { readonly kind: 'error'; readonly split: number | undefined; readonly error: unknown }
  | { readonly kind: 'finished' };

/** How a driver is tied to the calling thread: by direct calls on that thread, and by messages on a worker. */
export interface DriverHost {
  readonly cancelled: boolean;
  readonly drivers: number;
  readonly spill: SpillFile;
  /** The number of the fragment's first split among all that reach its operators. */
  readonly firstSplit: number;
  /** The earliest split that no driver has taken, or undefined if there will be no more. */
  claim(): Promise<Split | undefined>;
  /** Holds the target's block for as long as it may write to it. */
  read(file: number, start: number, length: number, target: Address): Promise<void>;
  report(report: Report): void;
  /** Resolves when the driver may put out more. While memory is short, all its output must be consumed first. */
  credit(account: Account): Promise<void>;
}

class Cancelled extends Error {}

/** Runs a fragment on this thread until the splits run out, it is cancelled or it fails. Never rejects. */
export async function runDriver(allocator: Allocator, fragment: Fragment, host: DriverHost): Promise<void> {
  let current: number | undefined;

  function pause(): Promise<void> | undefined {
    if (host.cancelled) throw new Cancelled();
    return yieldIfDue();
  }

  /** Other work runs during a pause, so its time is not the step's. */
  function pauseIn(metrics: MetricsHandle): Promise<void> | undefined {
    const turn = pause();
    if (!turn) return undefined;
    const start = performance.now();
    return turn.then(() => addTime({ counters: new Counters(allocator, metrics.counters) }, start, -1));
  }

  const contextOf = (metrics: MetricsHandle): Context => ({
    ...fragment.settings,
    account: new Account(allocator, metrics.account),
    counters: new Counters(allocator, metrics.counters),
    spill: host.spill,
    pause: () => pauseIn(metrics),
    split: () => host.firstSplit + current!,
    drivers: () => host.drivers,
  });

  // Pulling is the only flow control: by the time the chain asks for another split, it has put out all of the last.
  async function* splits(): AsyncGenerator<Split> {
    for (let split = await host.claim(); split; split = await host.claim()) {
      current = split.index;
      yield split;
      host.report({ kind: 'split done', split: current });
      current = undefined;
    }
    await pause();
  }

  try {
    const context = contextOf(fragment.metrics);
    const notify = async (notice: unknown, bytes: number): Promise<void> => {
      host.report({ kind: 'notice', split: current!, notice, bytes });
      const start = performance.now();
      await host.credit(context.account);
      addTime(context, start, -1);
    };
    const claimed = waitedFor(splits(), context);
    const input = measured(
      readInput(fragment.input, claimed, context, { read: host.read, notify }, contextOf),
      context,
    );
    for await (const batch of applyOperators(input, fragment.operators, contextOf)) {
      host.report({ kind: 'batch', split: current, batch, bytes: retainBatch(allocator, batch) });
      await host.credit(context.account);
    }
  } catch (error) {
    if (!(error instanceof Cancelled)) host.report({ kind: 'error', split: current, error });
  }
  host.report({ kind: 'finished' });
}
