import { type Batch, retainBatch } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import type { Unit } from '../io/parquet/unit.js';
import { type ReadableUnit, readUnits } from '../io/parquet/unit-reader.js';
import { LocalReader } from '../io/store/local-file.js';
import { Account } from '../memory/account.js';
import type { Allocator } from '../memory/allocator.js';
import type { Address } from '../memory/heap.js';
import { Tally } from '../memory/tally.js';
import { yieldIfDue } from '../streams/time-slice.js';
import { applyStages, type Fragment, type Meter, metered } from './fragment.js';

/** What a lane tells the calling thread. `unit` is undefined for what comes after the lane's last unit. */
export type Report =
  /** The batch has been retained for the receiver, and holds about `bytes`. */
  | { readonly kind: 'batch'; readonly unit: number | undefined; readonly batch: Batch; readonly bytes: number }
  | { readonly kind: 'unit done'; readonly unit: number }
  | { readonly kind: 'error'; readonly unit: number | undefined; readonly error: unknown }
  | { readonly kind: 'finished' };

/** How a lane is tied to the calling thread: by direct calls on that thread, and by messages on a worker. */
export interface LaneHost {
  readonly cancelled: boolean;
  /** The earliest unit that no lane has taken, or undefined if there will be no more. */
  claim(): Promise<Unit | undefined>;
  /** Holds the target's block for as long as it may write to it. */
  read(file: number, start: number, length: number, target: Address): Promise<void>;
  report(report: Report): void;
  /** Resolves when the lane may put out more. */
  credit(): Promise<void>;
}

class Cancelled extends Error {}

/** Runs a fragment on this thread until the units run out, it is cancelled or it fails. Never rejects. */
export async function runLane(allocator: Allocator, fragment: Fragment, host: LaneHost): Promise<void> {
  const tally = new Tally(allocator, fragment.meter.tally);
  let current: number | undefined;

  function pause(): Promise<void> | undefined {
    if (host.cancelled) throw new Cancelled();
    return yieldIfDue();
  }

  const contextOf = (meter: Meter): Context => ({
    ...fragment.settings,
    account: new Account(allocator, meter.account),
    pause,
  });

  // Pulling is the only flow control: by the time the chain asks for another unit, it has put out all of the last.
  async function* units(): AsyncGenerator<ReadableUnit> {
    for (let unit = await host.claim(); unit; unit = await host.claim()) {
      const { file, loaded, windowSize } = unit;
      const local = unit.local && new LocalReader(unit.local);
      const read = (start: number, length: number, target: Address): Promise<void> | undefined => {
        if (!local) return host.read(file, start, length, target);
        local.read(start, allocator.heap.bytes(target, length));
        return void tally.add('bytesRead', length);
      };
      current = unit.index;
      try {
        yield { unit, bytes: { loaded, windowSize, slow: !local, read } };
      } finally {
        local?.close();
      }
      host.report({ kind: 'unit done', unit: current });
      current = undefined;
    }
    await pause();
  }

  try {
    const context = contextOf(fragment.meter);
    const scanned = metered(readUnits(context, tally, fragment.task, units()), context, fragment.meter);
    for await (const batch of applyStages(scanned, fragment.stages, contextOf)) {
      host.report({ kind: 'batch', unit: current, batch, bytes: retainBatch(allocator, batch) });
      await host.credit();
    }
  } catch (error) {
    if (!(error instanceof Cancelled)) host.report({ kind: 'error', unit: current, error });
  }
  host.report({ kind: 'finished' });
}
