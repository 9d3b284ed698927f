// Publishes each run on the tracing channel `spillway:run`, as Node's `tracePromise` does for a call that gives a promise.

import { AsyncLocalStorage } from 'node:async_hooks';
import { tracingChannel } from 'node:diagnostics_channel';
import { deferred } from '../../streams/deferred.js';
import type { RunStats } from './stats.js';

/** What subscribers of the tracing channel `spillway:run` get. All events of one run have the same object. */
export interface RunTrace {
  /** The run's `label` option. */
  readonly label: string | undefined;
  /** The run's last stats, from `error` or `asyncStart` on. A write that fails before its run starts has none. */
  stats?: RunStats;
  /** Why the run failed, if it did. */
  error?: unknown;
}

type OnStats = (stats: RunStats) => void;

const channel = tracingChannel<unknown, RunTrace>('spillway:run');

/** Traces a run that gives a promise. `work` reports its stats once it has them. */
export function traced<Result>(
  { label }: { readonly label?: string | undefined },
  work: (onStats: OnStats) => Promise<Result>,
): Promise<Result> {
  const trace: RunTrace = { label };
  const onStats: OnStats = (stats) => {
    trace.stats = stats;
  };
  return channel.tracePromise(() => work(onStats), trace) as unknown as Promise<Result>;
}

/** Traces a run that gives items. `failure` says at its end what it has failed with, if anything. */
export function tracedItems<Item>(
  options: { readonly label?: string | undefined },
  start: (onStats: OnStats) => AsyncGenerator<Item, void>,
  failure: () => { readonly reason: unknown } | undefined,
): AsyncGenerator<Item, void> {
  if (!channel.hasSubscribers) return start(() => {});
  return (async function* () {
    const ended = deferred();
    let items!: AsyncGenerator<Item, void>;
    // Subscribers bind their stores as the run starts, and all its later work is to see them.
    let inContext!: ReturnType<typeof AsyncLocalStorage.snapshot>;
    const published = traced(options, (onStats) => {
      [items, inContext] = [start(onStats), AsyncLocalStorage.snapshot()];
      return ended.promise;
    });
    try {
      yield* {
        [Symbol.asyncIterator]: () => ({ next: () => inContext(() => items.next()), return: () => items.return() }),
      };
    } finally {
      const failed = failure();
      ended.resolve(failed && Promise.reject(failed.reason));
      await published.catch(() => {});
    }
  })();
}
