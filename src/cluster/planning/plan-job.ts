// Binds a job and divides it into stages. It is `exec/planning.ts` for many machines: where that starts a subplan, this has
// its stages run, and reads what they have written.

import type { Plan } from '../../exec/execute.js';
import { withResults } from '../../exec/execute.js';
import { OperatorChain } from '../../exec/executor/operator-chain.js';
import { NO_NODE } from '../../exec/metrics/run-metrics.js';
import type { CallbackBody } from '../../exec/planning.js';
import { columnsRead } from '../../exec/planning.js';
import { rewriter } from '../../exec/rewriting.js';
import type { Source } from '../../exec/sources/source.js';
import { Subqueries } from '../../exec/subqueries.js';
import type { RowsSize } from '../../ops/repartition.js';
import { bind } from '../../plan/binder/bind.js';
import type { SubplanOpener, SubqueryRunner } from '../../plan/binder/columns/callbacks.js';
import { needsSample } from '../../plan/binder/columns/callbacks.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { demandBelow } from '../../plan/binder/step-demands.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import { rewriteSteps } from '../../plan/bound/shared.js';
import { statisticsOf } from '../../plan/estimates/estimate.js';
import type { CallbackStep } from '../../plan/logical/plan.js';
import { estimatorFor } from '../../plan/nodes/definitions.js';
import type { SourceDescription } from '../../plan/statistics/source-description.js';
import { pinOutput, rowsToExplain, rowsToWrite } from '../outputs/plan-outputs.js';
import type { OperationScope } from '../run/scope.js';
import type { RunState } from '../run/state.js';
import { seedsOf } from '../run/state.js';
import type { Division } from '../stages/division.js';
import { bytesOfTasks, isOneTask, tasksOf } from '../stages/division.js';
import type { JobInput } from '../stages/scans.js';
import type { SealedStage, StageOutput, StageSource } from '../stages/stage.js';
import { StagePlanner } from '../stages/stage-planner.js';
import { openTask, taskPlanOf } from '../tasks/open-task.js';
import { PlanLoader } from '../tasks/portable.js';
import { describeSource, pinDemand, pinSource, stageSourceOf } from './sources.js';

/** How the stages of a job come about. */
export interface JobPlanning {
  readonly state: RunState;
  /** Set if no stage is really run. Whatever a schema depends on is then computed here. */
  readonly explains: boolean;
  runStage(
    rows: Division,
    output: StageOutput,
    sources: readonly StageSource[],
    estimate: () => RowsSize,
  ): Promise<SealedStage>;
}

export async function planJob(scope: OperationScope, { state, explains, runStage }: JobPlanning): Promise<void> {
  const { run, job } = scope;
  const described: Omit<SourceDescription, 'id'>[] = [];
  const estimateOf = estimatorFor(described);
  const planner: StagePlanner = new StagePlanner(
    job.request,
    (rows, output, estimate) => runStage(rows, output, planner.sources, estimate),
    estimateOf,
    run.budget.account,
  );
  const { exchanges } = planner;
  const loader = new PlanLoader(scope);
  const places = new Map<unknown, number>(
    job.steps.map((step, place) => [step.op === 'source' ? step.source : step, place]),
  );
  const seeds = new Map(seedsOf(job).map((seed, place) => [seed, state.seeds[place]!]));
  const met = { sources: 0, callbacks: 0 };

  const subqueries = new Subqueries(run, explains, async (bound) => {
    const plan = await rewrite(seeded(bound));
    const rows = exchanges.readAll(await exchanges.write(await planner.divideAll(plan), plan), plan.schema);
    return { schema: plan.schema, chain: () => runHere(plan, rows) };
  });
  const { rewrite, rewriteSubplan } = rewriter(run, described, subqueries, () => state.batchBytes);

  function seeded(plan: BoundPlan): BoundPlan {
    return seeds.size === 0
      ? plan
      : rewriteSteps(plan, (step) => (step.op === 'sample' ? { ...step, seed: seeds.get(step.seed)! } : step));
  }

  /** The rows of a plan, from its tasks one after another, which are opened only as far as the rows are wanted. */
  function runHere(plan: BoundPlan, rows: Division): OperatorChain {
    return new OperatorChain(plan.schema, async function* (operators) {
      for (const group of (explains ? await planner.inOneTask(plan, true) : rows).groups) {
        const taskPlan = taskPlanOf(run, group.plan, planner.sources);
        await loader.load(taskPlan);
        for (const { slices } of group.tasks) yield* (await openTask(scope, taskPlan, slices)).start(operators);
      }
    });
  }

  function register(
    description: Omit<SourceDescription, 'id'>,
    input: JobInput,
    source: StageSource,
  ): SourceDescription {
    const id = planner.add(input, source);
    described[id] = description;
    return { ...description, id };
  }

  async function open(source: Source, demand: Demand): Promise<SourceDescription> {
    const place = met.sources++;
    state.sources[place] ??= await pinSource(scope, places.get(source)!, demand, state.sources);
    return register(
      describeSource(state.sources[place], source),
      ...stageSourceOf(state.sources[place], source, demand),
    );
  }

  /** The tasks that give a callback its rows. */
  async function inputOfCallback(step: CallbackStep, subplan: BoundPlan): Promise<Division> {
    const rows = await planner.divideAll(subplan);
    if (step.takesAllRows) return exchanges.gather(rows, subplan, 'pipe()');
    const isLopsided = isOneTask(rows) && bytesOfTasks(tasksOf(rows)) > 2 * planner.taskSize;
    return isLopsided ? exchanges.materialize(rows, subplan) : rows;
  }

  const subplans: SubplanOpener = {
    async callback(step, below, demand) {
      const subplan = await rewriteSubplan(seeded(below), demandBelow(step, demand));
      const rows = await inputOfCallback(step, subplan);
      const place = met.callbacks++;
      if (!state.callbacks[place]) {
        // Several tasks must take the columns that the first rows of all give, even those that nothing uses.
        const isShared = step.declared !== undefined && !isOneTask(rows);
        const sampled = needsSample(step, demand) || (explains ? demand.inSubplan === 'sampled' : isShared);
        const input = { schema: subplan.schema, chain: () => runHere(subplan, rows) };
        const columns = { schema: below.schema, reads: columnsRead(step, below.schema) };
        const opening = { run, id: NO_NODE, inspecting: false, demand, sampled, ...columns, input };
        const { label, schema, resultColumns } = await (step.body as CallbackBody)(opening);
        state.callbacks[place] = { label, schema, resultColumns: sampled ? resultColumns : undefined };
      }
      const { label, schema, resultColumns } = state.callbacks[place];
      const source = {
        kind: 'callback',
        step: places.get(step)!,
        demand: pinDemand(demand),
        schema: below.schema,
        resultColumns,
      } as const;
      return register({ label, schema, subplan }, { kind: 'callback', rows }, source);
    },
    async shared(below, demand) {
      const subplan = await rewriteSubplan(seeded(below), demand);
      const stage = await exchanges.write(await planner.divideAll(subplan), subplan);
      const statistics = { columns: statisticsOf(estimateOf(subplan))?.columns ?? new Map(), rows: stage.rows };
      const input = { kind: 'shared', stage, schema: subplan.schema } as const;
      return register({ label: 'Replay', schema: below.schema, statistics, subplan }, input, { kind: 'subplan' });
    },
  };
  const runner: SubqueryRunner = {
    // A second row is an error, so no more need be written.
    scalar: (input, demand) =>
      subqueries.scalar({ op: 'limit', input, schema: input.schema, count: 2, offset: 0 }, demand),
    rows: (plan) => subqueries.rows(plan),
  };

  const results = new Map<number, Plan>();
  for (const [place, output] of job.outputs.entries()) {
    state.outputs[place] ??= explains ? {} : await pinOutput(scope, output);
    if (explains) results.set(place, await rowsToExplain(scope, state, output));
    else if (!state.outputs[place].isSkipped)
      results.set(place, rowsToWrite(scope, state, output, state.outputs[place]));
  }
  if (results.size === 0) return;
  const plan = await rewrite(seeded(await bind(withResults([...results.values()]), open, runner, subplans)));
  for (const [result, place] of [...results.keys()].entries()) {
    const own = plan.op === 'outputs' ? plan.inputs[result]! : plan;
    const rows = await (own === plan ? planner.divideAll(own) : planner.divide(own));
    state.outputs[place]!.files = (await exchanges.run(rows, { kind: 'files', output: place }, own)).files;
  }
}
