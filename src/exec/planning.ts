// Takes a run from its logical plan to its physical plan. The input of a callback step is a subplan, which is planned
// by itself and may start while the rest is still being bound. So is a shared step beneath a callback, since its uses
// may lie in different subplans. The steps after a subplan see it as a source.

import { bind } from '../plan/binder/bind.js';
import { needsSample } from '../plan/binder/columns/callbacks.js';
import type { Demand } from '../plan/binder/columns/demand.js';
import { rowScope } from '../plan/binder/expressions/scope.js';
import { inputPlansOf, plansIn } from '../plan/binder/step-definitions.js';
import { demandBelow } from '../plan/binder/step-demands.js';
import type { BoundPlan } from '../plan/bound/plan.js';
import { share, sharedStepsOf } from '../plan/bound/shared.js';
import { statisticsOf } from '../plan/estimates/estimate.js';
import type { CallbackStep, LogicalPlan } from '../plan/logical/plan.js';
import { estimatorFor } from '../plan/nodes/definitions.js';
import type { SourceDescription } from '../plan/statistics/source-description.js';
import { onFreshStack } from '../streams/fresh-stack.js';
import type { Schema } from '../types/data-type.js';
import { chainsOfPlan } from './executor/executor.js';
import { OperatorChain } from './executor/operator-chain.js';
import type { Pacing } from './executor/pacing.js';
import { type PhysicalPlan, parsePlan } from './physical/plan.js';
import { PhysicalPlanner } from './physical/planner.js';
import { Replays } from './replays.js';
import { pause, rewriter } from './rewriting.js';
import type { Run } from './run/run.js';
import { type OpenSource, openSource, type Source, type SourceOpening } from './sources/source.js';
import { Subqueries } from './subqueries.js';

/** A plan that is ready to run. */
export interface Planned {
  /** With the nodes of its subplans. */
  readonly plan: PhysicalPlan;
  readonly schema: Schema;
  /** Makes its operators. */
  chain(): OperatorChain;
  /** As `chain`, for each result of a plan that may have several. */
  chains(): OperatorChain[];
}

/** What a callback step is opened with. */
export interface CallbackOpening extends SourceOpening {
  /** Whether the user's code must run to find the schema. If not, and no rows are wanted, it must not run at all. */
  readonly sampled: boolean;
  /** All the columns of the input. */
  readonly schema: Schema;
  /** Those of them that the code is given, in the order that it asked for. */
  readonly reads: Schema;
  /** The input, with only the columns that anything needs. */
  readonly input: Pick<Planned, 'schema' | 'chain'>;
  /** The `resultColumns` that an earlier opening has found, which then hold whatever the first results are. */
  readonly resultColumns?: Schema | undefined;
}

/** A callback step as a source. */
export interface OpenCallback extends OpenSource {
  /** The columns that the function's results are read as, if it makes any. */
  readonly resultColumns?: Schema;
}

/** The `body` of a callback step. */
export type CallbackBody = (opening: CallbackOpening) => Promise<OpenCallback>;

/**
 * With `inspecting`, no rows are wanted, beyond any sample that a schema depends on. With `pacing`, the
 * results are computed side by side.
 */
export async function planRun(
  run: Run,
  logical: LogicalPlan<Source>,
  inspecting: boolean,
  pacing?: Pacing,
): Promise<Planned> {
  const { optimize, throughJson } = run.options.tuning;
  const planner = new PhysicalPlanner(optimize);
  const sources: OpenSource[] = [];
  // Every callback starts now, to give its sample, so the steps beneath those of all results hold memory together.
  if (logical.op === 'outputs') run.memory.outputs = Math.max(run.memory.outputs, resultsWithCallbacks(logical));
  const replays = new Replays(run, pacing);
  const subqueries = new Subqueries(run, inspecting, async (bound) => toPhysical(await rewrite(bound)));
  const { rewrite, rewriteSubplan, longLists } = rewriter(
    run,
    sources,
    subqueries,
    () => run.memory.settings.limits.bytes,
  );

  async function register(open: (id: number) => Promise<OpenSource>, subplan?: BoundPlan): Promise<SourceDescription> {
    const id = planner.newId();
    sources[id] = await open(id);
    return { ...sources[id], id, subplan };
  }

  async function toPhysical(bound: BoundPlan): Promise<Planned> {
    const first = planner.nodes.length;
    // From the bottom up, since a chain of shared steps may be too long to recurse along.
    for (const { input } of sharedStepsOf(bound)) {
      planner.plan(input);
      await pause(run);
    }
    const plan = { root: planner.plan(bound), nodes: planner.nodes, scalars: subqueries.scalars };
    const own = { ...plan, nodes: plan.nodes.slice(first) };
    const { schema } = bound;
    run.metrics.plan = plan;

    function chains(): OperatorChain[] {
      const results = chainsOfPlan(run, throughJson ? parsePlan(JSON.stringify(own), longLists) : own, sources, pacing);
      const schemas = (bound.op === 'outputs' ? bound.inputs : [bound]).map((result) => result.schema);
      // Subplans, and runs that feed each other, can form a chain of any length.
      return results.map(
        (rows, position) =>
          new OperatorChain(schemas[position]!, (operators) => onFreshStack(() => rows.start(operators))),
      );
    }
    return { plan, schema, chains, chain: () => chains()[0]! };
  }

  function open(source: Source, demand: Demand): Promise<SourceDescription> {
    const wantsNoRows = inspecting && demand.inSubplan !== 'sampled';
    return register((id) => openSource({ run, id, inspecting: wantsNoRows, demand }, source));
  }

  const bound = await bind(logical, open, subqueries, {
    async callback(step, below, demand) {
      const { schema } = below;
      const reads = columnsRead(step, schema);
      const subplan = await rewriteSubplan(below, demandBelow(step, demand));
      const input = await toPhysical(subplan);
      const sampled = !inspecting || demand.inSubplan === 'sampled' || needsSample(step, demand);
      const opening = { run, inspecting: false, demand, sampled, schema, reads, input };
      return register((id) => (step.body as CallbackBody)({ ...opening, id }), subplan);
    },
    async shared(below, demand) {
      const subplan = share(await rewriteSubplan(below, demand));
      const statistics = statisticsOf(estimatorFor(sources)(subplan));
      return register(
        async (id) => ({ ...(await replays.open(id, below.schema, subplan, toPhysical)), statistics }),
        subplan,
      );
    },
  });
  const planned = await toPhysical(await rewrite(bound));
  replays.findUses(planned.plan);
  return planned;
}

function resultsWithCallbacks(outputs: LogicalPlan): number {
  return inputPlansOf(outputs).filter((result) => plansIn(result).some(({ op }) => op === 'callback')).length;
}

/** The columns that a callback is given, of those of its input. */
export function columnsRead({ reads: names }: CallbackStep, schema: Schema): Schema {
  if (!names) return schema;
  const scope = rowScope(schema);
  for (const name of names) scope.column(name);
  return names.map((name) => schema.find((field) => field.name === name)!);
}
