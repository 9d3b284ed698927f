import type { Batch, Batches } from '../compute/column/column.js';
import { withCallStack } from '../errors/call-stacks.js';
import { isInvalidPlan } from '../errors/messages.js';
import { isOutOfMemory } from '../memory/account.js';
import { Arena } from '../memory/arena.js';
import type { LogicalPlan } from '../plan/logical/plan.js';
import { cancellable, type StartGenerator } from '../streams/cancellable.js';
import type { MaybePromise } from '../streams/maybe-promise.js';
import type { Schema } from '../types/data-type.js';
import type { OperatorChain } from './executor/operator-chain.js';
import { NO_NODE } from './metrics/run-metrics.js';
import type { RunStats } from './metrics/stats.js';
import { tracedItems } from './metrics/tracing.js';
import type { Operation } from './parallel/operators.js';
import { explain } from './physical/explain.js';
import type { PhysicalPlan } from './physical/plan.js';
import { type Planned, planRun } from './planning.js';
import type { CheckedOptions } from './run/options.js';
import { Run } from './run/run.js';
import type { Need } from './run/run-minimum.js';
import { ENCODING, needsOf } from './run-needs.js';
import { holdCaches } from './sources/held-caches.js';
import type { Source } from './sources/source.js';
import { closeUnread } from './sources/stream-inputs.js';

export type Plan = LogicalPlan<Source>;

type Convert<Item> = (arena: Arena, batch: Batch) => Item;

/** How a result's batches leave the heap. */
export interface Delivery<Item> {
  /** The part of the work that can be done on every thread. */
  readonly prepare?: Operation;
  /** Called once the schema is known. What the returned function makes must not refer to the heap. */
  start(schema: Schema): MaybePromise<Convert<Item>>;
  /** What to deliver after the last batch, given how many rows there were. */
  end?(schema: Schema, rows: number): MaybePromise<readonly Item[]>;
}

/** What a run asks of its consumer, and how it tells of its start and its end. */
export interface Hooks {
  /** Whether the items are taken as they come, and not at the pace of the caller's code. */
  readonly isDrained?: boolean;
  /** What the items need on their way out, if that is more than a batch. It is asked as the run starts. */
  needs?(): readonly Need[];
  /** Gets the run before it opens its sources. */
  begin?(run: Run): void;
  /** Undoes `begin`, because the run has closed before its first item and will begin again. */
  restart?(): void;
  /** Gets the stats of a run that has succeeded. */
  finish?(stats: RunStats): void;
  /** Set if the run is a part of a longer call, which publishes it and holds its caches. It gets the last stats. */
  outer?(stats: RunStats): void;
  /** Hears at once of a failure from outside the flow of batches, which the consumer sees only at its next pull. */
  interrupt?(reason: unknown): void;
}

type Use = 'consumed' | 'inspected';

/**
 * Holds a run open for as long as `work` goes on, once its budget has room for it. Everything is given back before the
 * last pull settles, and if the plan is `consumed`, its streams are closed.
 *
 * A plan does not show all that a run needs, such as room for very large rows. So a run that runs out of memory beside
 * others starts again with a larger minimum, if it has given no item and has none of the caller's code to run twice.
 */
export function during<Item>(
  plan: Plan,
  use: Use,
  options: CheckedOptions,
  work: (run: Run) => AsyncGenerator<Item, void>,
  { isDrained = false, needs: outputNeeds, begin, restart, finish, interrupt, outer }: Hooks = {},
): AsyncIterableIterator<Item> {
  let failed: { readonly reason: unknown } | undefined;
  async function* attempts(
    signal: AbortSignal,
    fail: (reason: unknown) => void,
    report: (stats: RunStats) => void,
  ): AsyncGenerator<Item, void> {
    await using _ = outer ? undefined : holdCaches(plan);
    const needs = needsOf(plan, outputNeeds?.() ?? [], isDrained);
    for (let least: number | undefined = needs.least; least !== undefined; ) {
      const run: Run = new Run(options, { ...needs, least }, signal, (reason) => {
        failed ??= { reason };
        fail(reason);
        interrupt?.(reason);
      });
      let stats: RunStats;
      let succeeded = false;
      let repeatable = !needs.callsUser;
      least = undefined;
      try {
        await run.minimum.admit();
        begin?.(run);
        for await (const item of needs.callsUser ? run.budget.nesting(work(run)) : work(run)) {
          repeatable = false;
          yield item;
        }
        run.signal.throwIfAborted();
        succeeded = true;
      } catch (error) {
        const failure = run.explainFailure(error);
        if (repeatable && isOutOfMemory(failure)) least = run.minimum.forRetry();
        // A consumer that leaves aborts the signal too, which is no failure.
        if (least === undefined && !signal.aborted) failed ??= { reason: failure };
        if (least === undefined) throw isInvalidPlan(failure) ? withCallStack(failure, options.call) : failure;
      } finally {
        if (!succeeded && options.signal?.aborted) failed ??= { reason: options.signal.reason };
        stats = await run.close(succeeded);
        report(stats);
      }
      if (!succeeded) {
        restart?.();
        continue;
      }
      finish?.(stats);
      await options.onProgress?.(stats);
    }
  }
  const start: StartGenerator<Item> = (signal, fail) =>
    outer
      ? attempts(signal, fail, outer)
      : tracedItems(
          options,
          (report) => attempts(signal, fail, report),
          () => failed,
        );
  return cancellable(start, options.signal, use === 'consumed' ? () => closeUnread(plan) : undefined);
}

/** Starts a result's rows, after an operator that prepares them for their output on every thread. */
export function startRows(run: Run, chain: OperatorChain, prepare?: Operation): Batches {
  return (prepare ? chain.through(prepare, run.metrics.add(NO_NODE, prepare.op)) : chain).start();
}

async function start(run: Run, plan: Plan, prepare?: Operation): Promise<Planned & { batches: Batches }> {
  const planned = await planRun(run, plan, false);
  return { ...planned, batches: startRows(run, planned.chain(), prepare) };
}

/** Runs a plan, at the pace of the consumer. */
export function execute<Item>(
  plan: Plan,
  options: CheckedOptions,
  delivery: Delivery<Item>,
  hooks?: Hooks,
): AsyncIterableIterator<Item> {
  async function* deliver(run: Run): AsyncGenerator<Item, void> {
    const { schema, batches } = await start(run, plan, delivery.prepare);
    const { account, pause } = run.context(run.metrics.add(NO_NODE, 'output'));
    const arena = new Arena(account);
    run.defer(() => arena.free());
    const convert = await delivery.start(schema);
    for await (const batch of batches) {
      const item = convert(arena, batch);
      arena.reset();
      run.metrics.countRows(batch.length);
      yield item;
      await pause();
    }
    yield* (await delivery.end?.(schema, run.metrics.output.rows)) ?? [];
  }
  return during(plan, 'consumed', options, deliver, hooks);
}

/** How the rows of some plans become the items of one output, at its own pace and not one for each batch. */
export interface OutputEncoding<Item> {
  readonly plans: readonly Plan[];
  /** Gets a chain for each plan, which it starts one after another. It counts the rows that its items so far hold. */
  encode(run: Run, chains: readonly OperatorChain[], count: (rows: number) => void): AsyncGenerator<Item, void>;
}

/** One plan with a result for each of these. */
export function withResults([first, ...others]: readonly Plan[]): Plan {
  return others.length === 0 ? first! : { op: 'outputs', input: first!, others };
}

/** Runs the plans of an encoding as one, so that what they share is computed once. */
export function executeInto<Item>(
  { plans, encode }: OutputEncoding<Item>,
  options: CheckedOptions,
  hooks: Hooks,
): AsyncIterableIterator<Item> {
  const plan = withResults(plans);
  async function* deliver(run: Run): AsyncGenerator<Item, void> {
    yield* encode(run, (await planRun(run, plan, false)).chains(), (rows) => run.metrics.countRows(rows));
  }
  return during(plan, 'consumed', options, deliver, { ...hooks, needs: () => [ENCODING, ...(hooks.needs?.() ?? [])] });
}

/** The plan as it would run. This reads footers, or the sample that fixes a schema, but no more. */
export function inspect(plan: Plan, options: CheckedOptions): Promise<PhysicalPlan> {
  return resultOf(plan, 'inspected', options, async (run) => (await planRun(run, plan, true)).plan);
}

/** Runs a plan for nothing but its metrics, and explains it with those. */
export function analyze(logical: Plan, options: CheckedOptions, format: 'text' | 'mermaid'): Promise<string> {
  return resultOf(logical, 'consumed', options, async (run) => {
    const { plan, batches } = await start(run, logical);
    const { pause } = run.context(run.metrics.add(NO_NODE, 'output'));
    for await (const batch of batches) {
      run.metrics.countRows(batch.length);
      await pause();
    }
    return explain(plan, format, (nodes) => run.metrics.analyze(nodes));
  });
}

/** Holds a run open for some work, and gives what that gives. */
export async function resultOf<Result>(
  plan: Plan,
  use: Use,
  options: CheckedOptions,
  work: (run: Run) => Promise<Result>,
): Promise<Result> {
  async function* once(run: Run): AsyncGenerator<Result, void> {
    yield await work(run);
  }
  const [result] = await collect(during(plan, use, options, once, { isDrained: true }));
  return result!;
}

/** Runs a plan to its end, and gives all its items. */
export function executeAll<Item>(plan: Plan, options: CheckedOptions, delivery: Delivery<Item>): Promise<Item[]> {
  return collect(execute(plan, options, delivery, { isDrained: true }));
}

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
