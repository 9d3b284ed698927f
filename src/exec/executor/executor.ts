import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { SortBound } from '../../plan/statistics/sort-bound.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import { isParallel } from '../parallel/operators.js';
import { type NodeRef, nodeFinder, type PhysicalNode, type PhysicalPlan } from '../physical/plan.js';
import type { Run } from '../run/run.js';
import type { OpenSource } from '../sources/source.js';
import { aggregateChain } from './aggregate.js';
import { joinChain } from './join.js';
import { type Execution, OperatorChain } from './operator-chain.js';
import { orderedJoinChain } from './ordered-join.js';
import type { Pacing } from './pacing.js';
import { filled, scanChain } from './scan.js';
import { serialChain } from './serial.js';
import { sharedChain, teedChains } from './shared.js';
import { sorted } from './sort.js';
import { sortedInPartitions } from './sort-partitions.js';

/**
 * Makes the operators that carry out a physical plan: a chain for each of its results. `sources` are those that the run
 * has opened, by their ids. With `pacing`, results are computed side by side, and rows that they share stream to them.
 */
export function chainsOfPlan(
  run: Run,
  plan: PhysicalPlan,
  sources: readonly OpenSource[],
  pacing?: Pacing,
): OperatorChain[] {
  const find = nodeFinder(plan);
  const execution: Execution = { run, buildKeys: new Map(), sortBounds: new Map(), find, chainOf };
  const root = find(plan.root);
  const results = root.op === 'outputs' ? root.inputs : [root];
  const teed = pacing && teedChains(execution, results, pacing);
  const materialized = new Map<number, Promise<SpillableBatches>>();

  function chainOf(ref: NodeRef): OperatorChain {
    const node = find(ref);
    run.metrics.reach(node.id);
    if (isParallel(node)) {
      const operation = node.op === 'filter' ? { ...node, condition: filled(execution, node.condition) } : node;
      return chainOf(node.input).through(operation, run.metrics.add(node.id, node.op), node.schema);
    }
    switch (node.op) {
      case 'scan':
        return scanChain(execution, node, sources[node.source]!);
      case 'union': {
        const inputs = node.inputs.map(chainOf);
        return new OperatorChain(node.schema, async function* (operators) {
          for (const input of inputs) yield* onFreshStack(() => input.start(operators));
        });
      }
      case 'shared':
        if (!node.streams) return teed?.(node) ?? sharedChain(execution, node, materialized);
        return new OperatorChain(node.schema, (operators) => onFreshStack(() => chainOf(node.input).start(operators)));
      case 'sort':
        return sortChain(execution, node);
      case 'final aggregate':
        return aggregateChain(execution, node);
      case 'join probe':
        return joinChain(execution, node);
      case 'ordered join':
        return orderedJoinChain(execution, node);
      case 'outputs':
        throw new Error('Outputs have no rows.');
      case 'partial aggregate':
        return chainOf(node.input).through(node, run.metrics.add(node.id, node.op, 'blocking'), node.schema);
      case 'repartition':
      case 'join build':
        throw new Error(`A ${node.op} is run by the node that it feeds.`);
      default:
        return serialChain(execution, node);
    }
  }

  return results.map(chainOf);
}

function sortChain({ run, chainOf, sortBounds }: Execution, node: PhysicalNode<'sort'>): OperatorChain {
  const bound = SortBound.of(node);
  if (bound) sortBounds.set(node.id, bound);
  const [input, top] = [chainOf(node.input), node.perGroup];
  const rows = top
    ? input.through({ op: 'top per group', top }, run.metrics.add(node.id, 'top per group', 'blocking'))
    : input;
  return node.hashedKeys ? sortedInPartitions(run, node, rows) : sorted(run, node, rows, bound);
}
