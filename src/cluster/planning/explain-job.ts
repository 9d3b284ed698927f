// The stages that a job would have, if every estimate of a size were right. Nothing is written.

import { quote } from '../../errors/spillway-error.js';
import { IcebergTable } from '../../io/iceberg/catalog/options.js';
import { describeAddress } from '../../io/store/address.js';
import { numbersBelow } from '../../io/store/file-list.js';
import { formatSize } from '../../memory/sizes.js';
import type { RowsSize } from '../../ops/repartition.js';
import { partitionCount } from '../../ops/shuffle.js';
import { formatExpression } from '../../plan/bound/format-expression.js';
import { formatSortKey } from '../../plan/bound/format-window.js';
import { allInputsOf } from '../../plan/bound/inputs.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import type { Box } from '../../plan/explain/draw.js';
import { draw } from '../../plan/explain/draw.js';
import { describe } from '../../plan/nodes/definitions.js';
import { postOrder } from '../../plan/post-order.js';
import type { BuiltJob } from '../run/jobs.js';
import type { OperationScope } from '../run/scope.js';
import { firstState } from '../run/state.js';
import type { Division } from '../stages/division.js';
import { bytesOfTasks, tasksOf } from '../stages/division.js';
import type { StageOutput, StageSource } from '../stages/stage.js';
import { checkTaskCount, MOST_PARTITIONS } from '../stages/stage.js';
import type { JobPlanning } from './plan-job.js';
import { planJob } from './plan-job.js';
import { stageName } from './stage-names.js';

/** A union or a sample may have a plan for each task, and so many are shown. */
const PLANS_SHOWN = 3;

/** A stage as it is expected to be. */
export interface EstimatedStage {
  readonly name: string;
  readonly rows: Division;
  readonly output: StageOutput;
  readonly sources: readonly StageSource[];
  readonly size: RowsSize;
}

export async function estimateStages(scope: OperationScope): Promise<EstimatedStage[]> {
  const stages: EstimatedStage[] = [];
  const runStage: JobPlanning['runStage'] = async (rows, output, sources, estimate) => {
    const [name, size, tasks] = [stageName(rows, output, sources), estimate(), checkTaskCount(tasksOf(rows).length)];
    stages.push({ name, rows, output, sources, size });
    const partitions = output.kind === 'partitions' ? partitionCount(output.partitioning) : 1;
    const sections =
      output.kind === 'rows' ? Math.max(tasks, Math.ceil(size.bytes / scope.job.request.taskSize)) : tasks;
    return {
      name,
      rows: Math.ceil(size.rows),
      bytes: Array(partitions).fill(size.bytes / partitions),
      index: { name: '', size: 0, stage: String(stages.length), sections },
      taskRows: Array(tasks).fill(Math.ceil(size.rows / tasks)),
      quantiles: numbersBelow(MOST_PARTITIONS - 1).map((key) => Buffer.of(key).toString('hex')),
      keyFilters:
        output.kind === 'key filters'
          ? output.filters.map(() => ({ bitmap: { bits: 0, mask: 0 }, known: {} }))
          : undefined,
    };
  };
  await planJob(scope, { state: firstState(scope), explains: true, runStage });
  return stages;
}

function outputLine({ outputs }: BuiltJob, output: StageOutput): string {
  switch (output.kind) {
    case 'partitions': {
      const { partitioning } = output;
      const keys =
        partitioning.kind === 'hash' ? partitioning.keys.map(formatExpression) : partitioning.keys.map(formatSortKey);
      return `Shuffle into ${partitionCount(partitioning)} partitions by ${partitioning.kind} of ${keys.join(', ')}`;
    }
    case 'key filters':
      return `Find the keys ${[...new Set(output.filters.flat().map(formatExpression))].join(', ')}, to filter the probe side by`;
    case 'files': {
      const { destination } = outputs[output.output]!;
      return `Write ${quote(destination instanceof IcebergTable ? destination.label : describeAddress(destination))}`;
    }
    default: {
      const sample = output.sample && `sample ${output.sample.map(formatSortKey).join(', ')}`;
      return `${output.kind === 'rows' ? 'Write to scratch' : 'Count rows'}${sample ? `, and ${sample}` : ''}`;
    }
  }
}

function boxOf(plan: BoundPlan): Box {
  const boxes = new Map<BoundPlan, Box>();
  const drawn = new Set<number>();
  for (const step of postOrder([plan], allInputsOf)) {
    const isAgain = step.op === 'shared' && drawn.has(step.sharedId);
    if (step.op === 'shared') drawn.add(step.sharedId);
    const { title, details } = describe(step);
    const inputs = isAgain ? [] : allInputsOf(step).map((input) => boxes.get(input)!);
    const isLink = (step.op === 'union' && inputs.length === 1) || (step.op === 'shared' && step.streams);
    boxes.set(step, isLink ? inputs[0]! : { title: isAgain ? `${title}, again` : title, details, inputs });
  }
  return boxes.get(plan)!;
}

export function formatStages(job: BuiltJob, stages: readonly EstimatedStage[]): string {
  const texts = stages.map(({ rows, output }, place) => {
    const tasks = tasksOf(rows);
    const heading = `Stage ${place + 1}: ${tasks.length} ${tasks.length === 1 ? 'task' : 'tasks'} over ${formatSize(Math.round(bytesOfTasks(tasks)))}`;
    const inputs = rows.groups.slice(0, PLANS_SHOWN).map(({ plan }) => boxOf(plan));
    const more = rows.groups.length - inputs.length;
    if (more > 0) inputs.push({ title: `and ${more} more`, details: [], inputs: [] });
    const notes = [...new Set(rows.notes)].map((note) => `note: ${note}`);
    return [heading, ...notes, draw({ title: outputLine(job, output), details: [], inputs }, 'text')].join('\n');
  });
  return texts.join('\n\n');
}
