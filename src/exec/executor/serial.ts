// The operators with one input that must be given all its rows in order, and so run on the calling thread.
// Those that need only whole partitions run on every thread, if the sort beneath them gives each driver such.

import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { aggregateSorted } from '../../ops/aggregate/sorted.js';
import { ifEmpty } from '../../ops/expand.js';
import { limit } from '../../ops/limit.js';
import { sample } from '../../ops/sample.js';
import { computeWindows } from '../../ops/window/window.js';
import { commonKeyCount } from '../../plan/bound/windows.js';
import { waitedFor } from '../metrics/timing.js';
import type { ParallelNode } from '../parallel/operators.js';
import type { PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import { type Execution, OperatorChain, onAllThreads, onSuitableThreads } from './operator-chain.js';

/** The nodes that have code of their own in this folder. */
type OwnCode =
  | 'scan'
  | 'union'
  | 'outputs'
  | 'shared'
  | 'sort'
  | 'ordered join'
  | 'repartition'
  | `join ${string}`
  | `${string} aggregate`;

type SerialNode = Exclude<PhysicalNode, ParallelNode | { op: OwnCode }>;

type SerialOperator<Node> = (input: Batches, context: Context, node: Node) => Batches;

/** A new kind of node needs an entry here, unless it can be among the operators in `parallel/operators.ts`. */
const OPERATORS: { readonly [Op in SerialNode['op']]: SerialOperator<PhysicalNode<Op>> } = {
  limit: (input, context, { count, offset }) => limit(input, context, count, offset),
  sample: (input, context, { fraction, seed, before }) => sample(input, context, fraction, seed, before),
  'if empty': (input, context, { rows }) => ifEmpty(input, context, rows),
  aggregate: (input, context, node) => aggregateSorted(input, context, node.input.schema, node),
  window: (input, context, node) => computeWindows(input, context, node.input.schema, node),
};

/** Those of them that hold rows, with their names in the stats. */
const BLOCKING: Partial<Record<SerialNode['op'], keyof typeof PORTIONS>> = {
  aggregate: 'aggregate in order',
  window: 'window',
};

/** Whether a node's rows come from a sort in partitions, through operators that its drivers run on each partition. */
function runsOnPartitions(find: Execution['find'], node: PhysicalNode, keyCount = Infinity): boolean {
  if (node.op === 'sort') return node.hashedKeys !== undefined && node.hashedKeys <= keyCount;
  if (node.op === 'filter' || node.op === 'project') return runsOnPartitions(find, find(node.input), keyCount);
  if (node.op !== 'window') return false;
  return runsOnPartitions(find, find(node.input), Math.min(keyCount, commonKeyCount(node.windows)));
}

export function serialChain({ run, find, chainOf }: Execution, node: SerialNode): OperatorChain {
  const input = chainOf(node.input);
  const blocking = BLOCKING[node.op];
  const metrics = run.metrics.add(node.id, blocking ?? node.op, blocking && 'blocking');
  if (node.op === 'window' && runsOnPartitions(find, node))
    return input.through({ op: 'window', windows: node.windows }, metrics, node.schema);
  if (node.op === 'aggregate' && runsOnPartitions(find, find(node.input), node.keys.length))
    return input.through(
      { op: 'aggregate in order', keys: node.keys, aggregates: node.aggregates },
      metrics,
      node.schema,
    );
  return new OperatorChain(node.schema, (operators) => {
    if (blocking) run.memory.grant([metrics], PORTIONS[blocking]);
    const context = run.context(metrics);
    const rows = (OPERATORS[node.op] as SerialOperator<SerialNode>)(waitedFor(input.start(), context), context, node);
    return (blocking ? onAllThreads : onSuitableThreads)(run, metrics, rows, operators);
  });
}
