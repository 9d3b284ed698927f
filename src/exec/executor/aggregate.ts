// Runs the three nodes of a hash aggregate. `ops/aggregate/states.ts` gives an account of them.

import { type OrderedBlock, releaseBlocks } from '../../compute/spill/ordered-blocks.js';
import { concatSpillable, NO_BATCHES, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Composite } from '../../memory/freeable.js';
import type { PartitionedStates } from '../../ops/aggregate/partition-states.js';
import { bitsForGroups } from '../../ops/aggregate/states.js';
import type { HashPartitioning } from '../../ops/hash-partitioner.js';
import { isSelected } from '../../plan/bound/aggregates.js';
import { exchange } from '../parallel/exchange.js';
import { spillableSplits } from '../parallel/split-source.js';
import type { PhysicalNode } from '../physical/plan.js';
import type { MemoryPolicy } from '../run/memory-policy.js';
import { HeldBlocks } from './held-blocks.js';
import { type Execution, exhaust, OperatorChain } from './operator-chain.js';

/** At least 64 partitions, so that each is likely to fit the cache and the threads get even shares. */
const LEAST_BITS = 6;
/** A split has about this part of a batch, by its rows or its bytes. If there are several, each thread gets a few. */
const SPLIT = { batches: 1 / 4, perThread: 2, leastRows: 256 };
/** Merging states takes about this many times as long as decoding their bytes. */
const MERGE_COST = 4;

export function aggregateChain(
  { run, find, chainOf }: Execution,
  node: PhysicalNode<'final aggregate'>,
): OperatorChain {
  const { input, schema, keys, estimatedBytes } = find(node.input) as PhysicalNode<'repartition'>;
  const below = find(input);
  // Otherwise the tasks of an earlier stage have made the states.
  const partial = below.op === 'partial aggregate' ? below : undefined;
  const bits = bitsForGroups(node, estimatedBytes, run.memory.partitionBytes, LEAST_BITS);
  const partitioning: HashPartitioning = { level: 0, bits, schema, keys, purpose: 'grouping' };
  const kind = keys.length > 0 || node.aggregates.some(isSelected) ? 'blocking' : 'streaming';
  const rows = chainOf(partial?.input ?? input);
  // The repartition empties the partial aggregate's table, so the two work within one allowance.
  const partialMetrics = run.metrics.add(below.id, partial?.op ?? 'repartition', kind);
  const metrics = run.metrics.add(node.id, 'aggregate', kind);

  return new OperatorChain(node.schema, async function* (operators) {
    using held = new HeldBlocks(run.allocator);
    using scope = new Composite();
    const blocks: OrderedBlock[] = [];
    const partitioned: (readonly SpillableBatches[])[] = [];
    scope.own({ free: () => releaseBlocks(run.allocator, blocks) });
    function merge(result: PartitionedStates): void {
      blocks.push(...result.blocks);
      if (result.partitions) partitioned.push(result.partitions.map((rows) => held.add(rows)));
    }
    const states = partial ? rows.through(partial, partialMetrics, schema) : rows;
    await exhaust(states.through({ op: 'repartition', partitioning, merge }, partialMetrics).start());

    const count = partitioned[0]?.length ?? Math.min(2 ** bits, splitsFor(blocks, run.memory));
    const width = 2 ** bits / count;
    const splits = Array.from({ length: count }, (_, index) => ({
      states: {
        range: { first: index * width, end: (index + 1) * width },
        rows: concatSpillable(partitioned.map((partitions) => partitions[index]!)),
      },
    }));
    // A split's cost is counted from its rows, and from its even part of the blocks.
    const part = { ...NO_BATCHES, bytes: totalOf(blocks, 'bytes') / count };
    const source = spillableSplits(
      splits,
      ({ states }) => [states.rows, part],
      MERGE_COST,
      ({ states }) => held.release(states.rows),
    );
    const plan = { keys: node.keys, aggregates: node.aggregates };
    yield* exchange(run, source, { input: { kind: 'groups', plan, partitioning, blocks }, metrics, operators });
  });
}

function totalOf(blocks: readonly OrderedBlock[], measure: 'rows' | 'bytes'): number {
  return blocks.reduce((sum, block) => sum + block[measure], 0);
}

/** A power of two of splits, each small enough for the cache. Every split has a fixed cost, so they are no smaller. */
function splitsFor(blocks: readonly OrderedBlock[], { settings: { limits }, threads }: MemoryPolicy): number {
  const batches = Math.max(
    totalOf(blocks, 'rows') / Math.max(SPLIT.leastRows, limits.rows),
    totalOf(blocks, 'bytes') / limits.bytes,
  );
  if (batches <= SPLIT.batches) return 1;
  return 2 ** Math.ceil(Math.log2(Math.max(batches / SPLIT.batches, SPLIT.perThread * threads)));
}
