import { formatSize } from '../../memory/sizes.js';
import { allInputsOf, feederOf, mapInputs } from '../../plan/bound/inputs.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import { postOrder } from '../../plan/post-order.js';
import type { MetricsNode, MetricsTree } from './metrics-tree.js';
import { type OperatorMetrics, readsOf, statsOf } from './operator-metrics.js';

/** A plan as it ran, with the filters that joins added to it, and lines that say what each step did. */
export interface Analysis {
  readonly plan: BoundPlan;
  readonly notes: ReadonlyMap<BoundPlan, readonly string[]>;
}

/** Call this once the rows are through, and before the run closes. */
export function analysisOf(roster: MetricsTree<OperatorMetrics>, root: BoundPlan): Analysis {
  const notes = new Map<BoundPlan, readonly string[]>();
  const trees = new Map<BoundPlan, BoundPlan>();

  function treeOf(plan: BoundPlan): BoundPlan {
    if (!trees.has(plan)) trees.set(plan, asRun(plan, roster.find(plan)));
    return trees.get(plan)!;
  }

  function asRun(planned: BoundPlan, post: MetricsNode<OperatorMetrics> | undefined): BoundPlan {
    const inputs = post ? roster.inputsOf(post) : [];
    // A copy, since one step may stand in several places.
    let step: BoundPlan = { ...mapInputs(post?.step ?? planned, (input) => asRun(input, inputs.shift())) };
    if (step.op === 'shared') step = { ...step, input: treeOf(step.input) };
    if (step.op === 'scan' && step.subplan) step = { ...step, subplan: treeOf(step.subplan) };
    const reads = post && step.op === 'scan' ? formatReads(post.operators) : [];
    notes.set(step, post ? [...reads, ...post.operators.map(formatOperator)] : ['never started']);
    return step;
  }

  // From the bottom up, since a chain of trees may be too long to recurse along.
  for (const step of postOrder([root], allInputsOf)) {
    const feeder = feederOf(step);
    if (feeder) treeOf(feeder);
  }
  return { plan: treeOf(root), notes };
}

function formatOperator(operator: OperatorMetrics): string {
  const { name, rows, elapsedMs, peakMemory, spilledBytes } = statsOf(operator);
  const memory = `peak ${formatSize(peakMemory)}, spilled ${formatSize(spilledBytes)}`;
  return `${name}: ${counted(rows, 'row')}, ${elapsedMs.toFixed(1)} ms, ${memory}`;
}

function formatReads(operators: readonly OperatorMetrics[]): string[] {
  const reads = readsOf(operators);
  if (Object.values(reads).every((count) => count === 0)) return [];
  const parts = (files: number, rowGroups: number): string =>
    `${counted(files, 'file')}, ${counted(rowGroups, 'row group')}`;
  return [
    `fetched: ${formatSize(reads.bytesRead)}, ${parts(reads.filesRead, reads.rowGroupsRead)}, ${counted(reads.requests, 'request')}`,
    `skipped: ${parts(reads.filesSkipped, reads.rowGroupsSkipped)}, ${counted(reads.pagesSkipped, 'page')}`,
  ];
}

function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
