import type { Batch, Batches } from '../compute/column/column.js';
import { isOutOfMemory } from '../memory/account.js';
import { Arena } from '../memory/arena.js';
import type { LogicalPlan } from '../plan/logical/plan.js';
import { cancellable, type StartGenerator } from '../streams/cancellable.js';
import type { MaybePromise } from '../streams/maybe-promise.js';
import type { Schema } from '../types/data-type.js';
import { NO_NODE } from './metrics/run-metrics.js';
import type { RunStats } from './metrics/stats.js';
import type { Operation } from './parallel/operators.js';
import { explain } from './physical/explain.js';
import type { PhysicalPlan } from './physical/plan.js';
import { type Planned, planRun } from './planning.js';
import type { CheckedOptions } from './run/options.js';
import { Run } from './run/run.js';
import type { Need } from './run/run-minimum.js';
import { ENCODING, needsOf } from './run-needs.js';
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
  /** What to deliver for a result without rows, if anything. */
  ifEmpty?(schema: Schema): Promise<readonly Item[]>;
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
function during<Item>(
  plan: Plan,
  use: Use,
  options: CheckedOptions,
  work: (run: Run) => AsyncGenerator<Item, void>,
  { isDrained = false, needs: outputNeeds, begin, restart, finish, interrupt }: Hooks = {},
): AsyncIterableIterator<Item> {
  const attempts: StartGenerator<Item> = async function* (signal, fail) {
    const needs = needsOf(plan, outputNeeds?.() ?? [], isDrained);
    for (let least: number | undefined = needs.least; least !== undefined; ) {
      const run: Run = new Run(options, { ...needs, least }, signal, (reason) => {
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
        if (least === undefined) throw failure;
      } finally {
        stats = await run.close(succeeded);
      }
      if (!succeeded) {
        restart?.();
        continue;
      }
      finish?.(stats);
      await options.onProgress?.(stats);
    }
  };
  return cancellable(attempts, options.signal, use === 'consumed' ? () => closeUnread(plan) : undefined);
}

/** The rows of a plan, after an operator that prepares them for their output on every thread. */
async function start(run: Run, plan: Plan, prepare?: Operation): Promise<Planned & { batches: Batches }> {
  const planned = await planRun(run, plan, false);
  const chain = planned.chain();
  const prepared = prepare ? chain.through(prepare, run.metrics.add(NO_NODE, prepare.op)) : chain;
  return { ...planned, batches: prepared.start() };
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
      run.metrics.output.rows += batch.length;
      yield item;
      await pause();
    }
    if (run.metrics.output.rows === 0) yield* (await delivery.ifEmpty?.(schema)) ?? [];
  }
  return during(plan, 'consumed', options, deliver, hooks);
}

/**
 * Runs a plan into an encoder, which makes its items at its own pace and not one for each batch. `prepare`
 * is the part of its work that can be done on every thread.
 */
export function executeInto<Item>(
  plan: Plan,
  options: CheckedOptions,
  encode: (run: Run, schema: Schema, batches: Batches) => AsyncGenerator<Item, void>,
  hooks: Hooks,
  prepare?: Operation,
): AsyncIterableIterator<Item> {
  async function* deliver(run: Run): AsyncGenerator<Item, void> {
    const { schema, batches } = await start(run, plan, prepare);
    yield* encode(run, schema, batches);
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
      run.metrics.output.rows += batch.length;
      await pause();
    }
    return explain(plan, format, (nodes) => run.metrics.analyze(nodes));
  });
}

async function resultOf<Result>(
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
