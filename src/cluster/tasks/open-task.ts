// Opens the sources of one task, and makes its operators.

import { pickColumns } from '../../compute/cast/pick-columns.js';
import { invalidPlan } from '../../errors/messages.js';
import type { Plan } from '../../exec/execute.js';
import { chainsOfPlan } from '../../exec/executor/executor.js';
import { OperatorChain } from '../../exec/executor/operator-chain.js';
import type { NodeRef, PhysicalNode, PhysicalPlan } from '../../exec/physical/plan.js';
import { PhysicalPlanner } from '../../exec/physical/planner.js';
import type { CallbackBody } from '../../exec/planning.js';
import { columnsRead, planRun } from '../../exec/planning.js';
import type { Run } from '../../exec/run/run.js';
import { openShuffle } from '../../exec/shuffle/shuffle-source.js';
import { chainSource } from '../../exec/sources/chain-source.js';
import { openRange } from '../../exec/sources/range-source.js';
import type { OpenSource, Source, SourceOpening } from '../../exec/sources/source.js';
import { openSource } from '../../exec/sources/source.js';
import type { Progression } from '../../io/range.js';
import type { PinnedTable } from '../../io/table/pinned.js';
import { reshape } from '../../ops/reshape.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { EVERYTHING } from '../../plan/binder/columns/demand.js';
import { allInputsOf, feederOf } from '../../plan/bound/inputs.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import { cutDeepTrees } from '../../plan/bound/shared.js';
import type { CallbackStep } from '../../plan/logical/plan.js';
import { columnAt } from '../../plan/logical/plan.js';
import { depthOf } from '../../plan/nodes/depth.js';
import { postOrder } from '../../plan/post-order.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import { withAccess } from '../run/jobs.js';
import type { OperationScope } from '../run/scope.js';
import type { PartitionSlice, PinnedDemand, Rejections, StageSource, StageTask } from '../stages/stage.js';
import { countingRejections } from './rejections.js';
import { rangesOf } from './shuffle-index.js';

/** The plan of a group of tasks, as they run it. */
export interface TaskPlan {
  readonly physical: PhysicalPlan;
  /** Those that its scans name. */
  readonly sources: Readonly<Record<number, StageSource>>;
  /** As in a `MemoryPolicy`. */
  readonly depth: number;
}

export function taskPlanOf({ options }: Run, bound: BoundPlan, all: readonly StageSource[]): TaskPlan {
  const planner = new PhysicalPlanner(options.tuning.optimize);
  const plan = cutDeepTrees(bound);
  const steps = postOrder([plan], allInputsOf);
  // From the bottom up, since a chain of subplans may be too long to recurse along.
  for (const feeder of steps.flatMap((step) => feederOf(step) ?? [])) planner.plan(feeder);
  const root = planner.plan(plan);
  const sources = Object.fromEntries(
    steps.flatMap((step) => (step.op === 'scan' ? [[step.source, all[step.source]!]] : [])),
  );
  return { physical: { root, nodes: planner.nodes }, sources, depth: depthOf(plan) };
}

/** The same source, reached in the worker's way unless it has its own. */
export function sourceAt({ job, access }: OperationScope, step: number): Source {
  const { source } = job.steps[step] as Plan & { op: 'source' };
  return 'options' in source ? ({ ...source, options: withAccess(source.options, access) } as Source) : source;
}

function demandOf({ named, filtered, ...rest }: PinnedDemand): Demand {
  return { ...rest, named: new Set(named), filtered: new Set(filtered) };
}

/** A table with equality deletes. Each task takes those from its own rows, and reads the delete files that apply. */
function throughView({ run, demand }: SourceOpening, table: OpenSource): OpenSource {
  const scan: Plan = { op: 'source', source: { format: 'opened', open: async () => table } };
  const input = demand.filters.reduce(
    (below: Plan, condition): Plan => ({ op: 'filter', input: below, condition }),
    scan,
  );
  return {
    label: table.label,
    schema: table.schema,
    scan: ({ fields }) => ({
      async *batches(context) {
        const columns = fields.map(({ name }) => ({ name, expression: columnAt([name]) }));
        const { schema, chain } = await planRun(run, { op: 'select', input, columns }, false);
        yield* reshape(chain().start(), context, (arena, batch) => pickColumns(arena, batch, schema, fields));
      },
    }),
  };
}

export async function openTask(
  scope: OperationScope,
  plan: TaskPlan,
  slices: StageTask['slices'],
  rejections: Rejections = {},
): Promise<OperatorChain> {
  const { run, job, scratch } = scope;
  const opened: OpenSource[] = [];
  // A source may have several scans, and each is opened by itself.
  const nodes = plan.physical.nodes.map((node) => (node.op === 'scan' ? { ...node, source: node.id } : node));
  const chainAt = (root: NodeRef): OperatorChain =>
    new OperatorChain(root.schema, (operators) =>
      onFreshStack(() => chainsOfPlan(run, { root, nodes }, opened)[0]!.start(operators)),
    );

  async function open({ id, subplan, source: place }: PhysicalNode<'scan'>): Promise<OpenSource> {
    const [source, slice] = [plan.sources[place]!, slices[place]];
    const opening = { run, id, inspecting: false, demand: 'demand' in source ? demandOf(source.demand) : EVERYTHING };
    switch (source.kind) {
      case 'range':
        return openRange(opening, slice as Progression);
      case 'subplan':
        return chainSource('subplan', subplan!.schema, () => chainAt(subplan!).start());
      case 'shuffle': {
        const ranges = source.index ? await rangesOf(scratch, source.index, slice as PartitionSlice) : [];
        return openShuffle(opening, source.schema, ranges, scratch.fetcher);
      }
      case 'table': {
        const pinned = { ...source.table, ...(slice as Pick<PinnedTable, 'files'>) };
        const counting = countingRejections(sourceAt(scope, source.step), place, rejections);
        const table = await openSource({ ...opening, pinned, snapshot: pinned.snapshot }, counting);
        return table.view ? throughView(opening, table) : table;
      }
      case 'memory': {
        const rows = await openSource(opening, sourceAt(scope, source.step));
        if (JSON.stringify(rows.schema) === JSON.stringify(source.schema)) return rows;
        throw invalidPlan(
          'The rows that a job holds in memory have other columns on this worker than on the one that planned it.',
        );
      }
      case 'callback': {
        const step = job.steps[source.step] as CallbackStep;
        const { schema, resultColumns } = source;
        const input = { schema: subplan!.schema, chain: () => chainAt(subplan!) };
        const reads = columnsRead(step, schema);
        return (step.body as CallbackBody)({ ...opening, sampled: true, schema, reads, input, resultColumns });
      }
    }
  }

  run.memory.depth = Math.max(run.memory.depth, plan.depth);
  for (const node of plan.physical.nodes) if (node.op === 'scan') opened[node.id] = await open(node);
  return chainAt(plan.physical.root);
}
