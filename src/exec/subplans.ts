// Plans a run. Most plans are one subplan. The input of a callback step is another, which may start while the rest is still
// being bound; and so is a shared step beneath one, since its uses may lie in different subplans.

import { pickColumns } from '../compute/cast/pick-columns.js';
import type { Batches } from '../compute/column/column.js';
import { calculator } from '../compute/expression/calculator.js';
import { reshape } from '../ops/reshape.js';
import { bind } from '../plan/binder/bind.js';
import { needsSample } from '../plan/binder/columns/callbacks.js';
import type { Demand } from '../plan/binder/columns/demand.js';
import { rowScope } from '../plan/binder/expressions/scope.js';
import { demandBelow } from '../plan/binder/step-demands.js';
import type { BoundPlan } from '../plan/bound/plan.js';
import { passThrough, project } from '../plan/bound/projections.js';
import { cutDeepTrees, share } from '../plan/bound/shared.js';
import type { LogicalPlan } from '../plan/logical/plan.js';
import { lowerAggregates } from '../plan/lowering/lower-aggregates.js';
import { lowerJoinKeys } from '../plan/lowering/lower-join-keys.js';
import { lowerWindows } from '../plan/lowering/lower-windows.js';
import { depthOf } from '../plan/nodes/depth.js';
import { foldCalls } from '../plan/rules/fold-calls.js';
import { optimizations } from '../plan/rules/optimize.js';
import { onFreshStack } from '../streams/fresh-stack.js';
import { yieldIfDue } from '../streams/time-slice.js';
import type { Schema } from '../types/data-type.js';
import { longListStorer } from './long-lists.js';
import { Flow } from './physical/flow.js';
import { flowOf } from './physical/flow-of.js';
import type { Run } from './run/run.js';
import { type OpenSource, readThenFilter, type Source } from './sources/sources.js';

/** A plan that is ready to run. */
export interface Planned {
  readonly bound: BoundPlan;
  flow(): Flow;
}

/** What a callback step is given when it is bound. */
export interface Opening {
  readonly run: Run;
  /** What the steps after it ask of it. */
  readonly demand: Demand;
  /** Whether the user's code must run to find the schema. If not, and no rows are wanted, it must not run at all. */
  readonly sampled: boolean;
  /** All the columns of the input. */
  readonly schema: Schema;
  /** Those of them that the code is given, in the order that it asked for. */
  readonly reads: Schema;
  /** The input, with only the columns that anything needs. */
  readonly input: Planned;
}

/** The `body` of a callback step. */
export interface CallbackBody {
  open(opening: Opening): Promise<OpenSource>;
}

/** With `inspecting`, no rows are wanted, beyond any sample that a schema depends on. */
export async function planRun(run: Run, plan: LogicalPlan<Source>, inspecting: boolean): Promise<Planned> {
  const optimizes = run.options.tuning.optimize;
  const sources: OpenSource[] = [];
  const storeLongLists = longListStorer(run);
  const register = (open: OpenSource, subplan?: BoundPlan) => {
    const postOperators = run.metrics.reserve();
    const read: OpenSource['read'] = (step) => {
      postOperators();
      return open.read(step);
    };
    return { ...open, id: sources.push({ ...open, read }) - 1, subplan };
  };
  async function finish(bound: BoundPlan): Promise<BoundPlan> {
    const fold = (plan: BoundPlan): BoundPlan => foldCalls(plan, calculator(run.budget.account));
    const rules = optimizes ? [fold, ...optimizations(sources)] : [];
    await storeLongLists(bound);
    let plan = bound;
    for (const rule of [...rules, lowerWindows, lowerAggregates, lowerJoinKeys, cutDeepTrees]) {
      plan = rule(plan);
      await yieldIfDue();
      run.signal.throwIfAborted();
    }
    run.depth = Math.max(run.depth, depthOf(plan));
    return plan;
  }
  const planned = (bound: BoundPlan): Planned => ({
    bound,
    flow() {
      // Subplans, and runs that feed each other, can form a chain of any length.
      const { schema, start } = flowOf(run, bound, (step) => sources[step.source]!.read(step));
      return new Flow(run, schema, (subplans) => onFreshStack(() => start(subplans)));
    },
  });

  function finishSubplan(input: BoundPlan, { named, others }: Demand): Promise<BoundPlan> {
    const needed = input.schema.filter(({ name }) => named.has(name));
    return finish(others || !optimizes ? input : project(input, passThrough(needed)));
  }

  const bound = await bind(
    plan,
    async (source, demand) => register(await source.open(run, inspecting && demand.inSubplan !== 'sampled', demand)),
    {
      async callback(step, below, demand) {
        const { schema } = below;
        const reads = step.reads ? columnsNamed(step.reads, schema) : schema;
        const input = planned(await finishSubplan(below, demandBelow(step, demand)));
        const sampled = !inspecting || demand.inSubplan === 'sampled' || needsSample(step, demand);
        return register(
          await (step.body as CallbackBody).open({ run, demand, sampled, schema, reads, input }),
          input.bound,
        );
      },
      async shared(below, demand) {
        const input = planned(share(await finishSubplan(below, demand)));
        return register(replayed(run, below.schema, input), input.bound);
      },
    },
  );
  return planned(await finish(bound));
}

function columnsNamed(names: readonly string[], schema: Schema): Schema {
  const scope = rowScope(schema);
  for (const name of names) scope.column(name);
  return names.map((name) => schema.find((field) => field.name === name)!);
}

/** A shared step as a source. Its one flow sets the rows aside when it is first started, and replays them each time. */
function replayed(run: Run, schema: Schema, input: Planned): OpenSource {
  let flow: Flow | undefined;
  return {
    label: 'Replay',
    schema,
    read(step) {
      const metrics = run.addMetrics('scan');
      flow ??= input.flow();
      const rows = flow;
      const read = (fields: Schema): Batches =>
        reshape(rows.batches(), run.context(metrics), (arena, batch) => pickColumns(arena, batch, rows.schema, fields));
      return readThenFilter(run, step, schema, metrics, read);
    },
  };
}
