// Runs the three nodes of a hash aggregate. `ops/aggregate/states.ts` gives an account of them.

import { bitsForGroups } from '../../ops/aggregate/states.js';
import type { HashPartitioning } from '../../ops/hash-partitioner.js';
import { isSelected } from '../../plan/bound/aggregates.js';
import { exchange } from '../parallel/exchange.js';
import { spillableSplits } from '../parallel/split-source.js';
import type { PhysicalNode } from '../physical/plan.js';
import { type Execution, exhaust, OperatorChain } from './operator-chain.js';
import { PartitionMerger } from './partitions.js';

/** At least 64 partitions, so that each is likely to fit the cache and the threads get even shares. */
const LEAST_BITS = 6;
/** Merging states takes about this many times as long as decoding their bytes. */
const MERGE_COST = 4;

export function aggregateChain(
  { run, find, chainOf }: Execution,
  node: PhysicalNode<'final aggregate'>,
): OperatorChain {
  const { input, schema, keys, estimatedBytes } = find(node.input) as PhysicalNode<'repartition'>;
  const partial = find(input) as PhysicalNode<'partial aggregate'>;
  const bits = bitsForGroups(node, estimatedBytes, run.memory.partitionBytes, LEAST_BITS);
  const partitioning: HashPartitioning = { level: 0, bits, schema, keys, purpose: 'grouping' };
  const kind = keys.length > 0 || node.aggregates.some(isSelected) ? 'blocking' : 'streaming';
  const rows = chainOf(partial.input);
  // The repartition empties the partial aggregate's table, so the two work within one allowance.
  const partialMetrics = run.metrics.add(partial.id, 'partial aggregate', kind);
  const metrics = run.metrics.add(node.id, 'aggregate', kind);

  return new OperatorChain(node.schema, async function* (operators) {
    using merger = new PartitionMerger(run.allocator);
    const sink = rows
      .through(partial, partialMetrics, schema)
      .through({ op: 'repartition', partitioning, merge: (result) => merger.merge(result) }, partialMetrics);
    await exhaust(sink.start());
    const { all, partitions = [all] } = await merger.finish(run.context(partialMetrics), partitioning, () => true);
    const splits = spillableSplits(
      partitions.map((rows) => ({ rows })),
      (split) => [split.rows],
      MERGE_COST,
      (split) => merger.release(split.rows),
    );
    const plan = { keys: node.keys, aggregates: node.aggregates };
    yield* exchange(run, splits, { input: { kind: 'groups', plan, partitioning }, metrics, operators });
  });
}
