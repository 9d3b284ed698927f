import { type Batch, retainBatch } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { Account } from '../../memory/account.js';
import type { Allocator } from '../../memory/allocator.js';
import { Tally } from '../../memory/counters.js';
import type { Address } from '../../memory/heap.js';
import type { SpillFile } from '../../memory/spill-file.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { Meter } from '../metrics/operator-metrics.js';
import { addTime, waitedFor } from '../metrics/timing.js';
import { applyStages, type Fragment, metered } from './fragment.js';
import { readInput } from './fragment-input.js';
import type { Unit } from './split-source.js';

/** What a lane tells the calling thread. `unit` is undefined for what comes after the lane's last unit. */
export type Report =
  /** The batch has been retained for the receiver, and holds about `bytes`. */
  | { readonly kind: 'batch'; readonly unit: number | undefined; readonly batch: Batch; readonly bytes: number }
  /** For whoever listens to the step with this account. */
  | { readonly kind: 'result'; readonly account: Address; readonly result: unknown }
  | { readonly kind: 'unit done'; readonly unit: number }
  | { readonly kind: 'error'; readonly unit: number | undefined; readonly error: unknown }
  | { readonly kind: 'finished' };

/** How a lane is tied to the calling thread: by direct calls on that thread, and by messages on a worker. */
export interface LaneHost {
  readonly cancelled: boolean;
  readonly lanes: number;
  readonly spill: SpillFile;
  /** The place of the fragment's first unit among all those of the run. */
  readonly firstUnit: number;
  /** The earliest unit that no lane has taken, or undefined if there will be no more. */
  claim(): Promise<Unit | undefined>;
  /** Holds the target's block for as long as it may write to it. */
  read(file: number, start: number, length: number, target: Address): Promise<void>;
  report(report: Report): void;
  /** Resolves when the lane may put out more. While memory is short, that is only once all it has put out is consumed. */
  credit(account: Account): Promise<void>;
}

class Cancelled extends Error {}

/** Runs a fragment on this thread until the units run out, it is cancelled or it fails. Never rejects. */
export async function runLane(allocator: Allocator, fragment: Fragment, host: LaneHost): Promise<void> {
  let current: number | undefined;

  function pause(): Promise<void> | undefined {
    if (host.cancelled) throw new Cancelled();
    return yieldIfDue();
  }

  /** Other work runs during a pause, so its time is not the step's. */
  function pauseIn(meter: Meter): Promise<void> | undefined {
    const turn = pause();
    if (!turn) return undefined;
    const start = performance.now();
    return turn.then(() => addTime({ tally: new Tally(allocator, meter.tally) }, start, -1));
  }

  const contextOf = (meter: Meter): Context => ({
    ...fragment.settings,
    account: new Account(allocator, meter.account),
    tally: new Tally(allocator, meter.tally),
    spill: host.spill,
    pause: () => pauseIn(meter),
    unit: () => host.firstUnit + current!,
    lanes: () => host.lanes,
    deliver: (result) => host.report({ kind: 'result', account: meter.account, result }),
  });

  // Pulling is the only flow control: by the time the chain asks for another unit, it has put out all of the last.
  async function* units(): AsyncGenerator<Unit> {
    for (let unit = await host.claim(); unit; unit = await host.claim()) {
      current = unit.index;
      yield unit;
      host.report({ kind: 'unit done', unit: current });
      current = undefined;
    }
    await pause();
  }

  try {
    const context = contextOf(fragment.meter);
    const input = metered(readInput(fragment.input, waitedFor(units(), context), context, host.read), context);
    for await (const batch of applyStages(input, fragment.stages, contextOf)) {
      host.report({ kind: 'batch', unit: current, batch, bytes: retainBatch(allocator, batch) });
      await host.credit(context.account);
    }
  } catch (error) {
    if (!(error instanceof Cancelled)) host.report({ kind: 'error', unit: current, error });
  }
  host.report({ kind: 'finished' });
}
