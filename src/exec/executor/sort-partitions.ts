// Runs a sort whose rows are partitioned by hash, and the operators that need its order. `ops/sort/partitions.ts` gives
// an account of it.

import type { Batches } from '../../compute/column/column.js';
import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { replay } from '../../ops/materialize.js';
import { partitionedSorting } from '../../ops/sort/partitions.js';
import { columnReference } from '../../plan/bound/expressions.js';
import { waitedFor } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { applyOperators, type PhysicalOperator } from '../parallel/operators.js';
import { spillableSplits } from '../parallel/split-source.js';
import { WORTH_A_WORKER } from '../parallel/worker-channel.js';
import type { PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import type { Run } from '../run/run.js';
import { exhaust, OperatorChain, onAllThreads } from './operator-chain.js';
import { PartitionMerger } from './partitions.js';
import { sorted } from './sort.js';

/** Sorting a partition and passing over it takes about this many times as long as decoding its bytes. */
const SORT_COST = 8;
/** A partition is sorted by all threads if it has more than this many threads' part of the rows, or `most` of them. */
const SKEWED = { threads: 3, most: 0.75 };

const needsOrder = ({ op }: PhysicalOperator): boolean => op === 'window' || op === 'aggregate in order';

function makesLists(operator: PhysicalOperator): boolean {
  const calls = 'windows' in operator ? operator.windows : 'aggregates' in operator ? operator.aggregates : [];
  return calls.some(({ fn }) => fn === 'list' || fn === 'set');
}

export function sortedInPartitions(run: Run, node: PhysicalNode<'sort'>, input: OperatorChain): OperatorChain {
  const { id, schema } = node;
  const sorting = partitionedSorting(input.schema, node.keys, node.hashedKeys!);
  const { partitioning } = sorting;
  const firstMetrics = run.metrics.add(id, 'sort', 'blocking');
  const metrics = run.metrics.add(id, 'sort partitions', 'blocking');

  function isSkewed({ rows, bytes }: SpillableBatches, total: number): boolean {
    const { threads } = run.memory;
    const isLarge = bytes > WORTH_A_WORKER || run.options.tuning.forceWorkers;
    return threads > 1 && isLarge && rows > total * Math.min(SKEWED.most, SKEWED.threads / threads);
  }

  /** One partition, sorted by all threads. */
  function sortTogether(rows: SpillableBatches, release: () => void): OperatorChain {
    const replayMetrics = run.metrics.add(id, 'replay');
    const replayed = new OperatorChain(partitioning.schema, async function* (operators) {
      yield* onAllThreads(run, replayMetrics, replay(run.context(replayMetrics), rows, 'last'), operators);
      release();
    });
    const columns = { op: 'project', expressions: schema.map(columnReference) } as const;
    return sorted(run, { id, keys: sorting.keys }, replayed).through(columns, run.metrics.add(id, 'project'), schema);
  }

  return new OperatorChain(schema, async function* (all): Batches {
    const end = all.findLastIndex(needsOrder) + 1;
    const [inOrder, operators] = [all.slice(0, end), all.slice(end)];
    const grant = (): void =>
      run.memory.grant(
        inOrder.map((operator) => operator.metrics),
        PORTIONS.window,
      );
    using merger = new PartitionMerger(run.allocator);
    const merge = merger.merge.bind(merger);
    await exhaust(input.through({ op: 'sort partitions', sorting, merge }, firstMetrics).start());
    const { all: whole, partitions } = await merger.finish(run.context(firstMetrics), partitioning, () => true);
    const skewed = partitions?.filter((rows) => isSkewed(rows, whole.rows)) ?? [];
    const others = (partitions ?? [whole]).filter((rows) => rows.rows > 0 && !skewed.includes(rows));

    if (others.length > 0) {
      const splits = spillableSplits(
        others.map((rows) => ({ rows })),
        (split) => [split.rows],
        SORT_COST,
        (split) => merger.release(split.rows),
      );
      // A list may be as large as its partition, and must fit in memory, so large partitions take turns.
      const largest = Math.max(...others.map(({ bytes }) => bytes));
      const depth = Math.max(1, Math.floor((run.memory.threads * run.memory.partitionBytes) / largest));
      grant();
      yield* exchange(run, inOrder.some(makesLists) ? { ...splits, depth } : splits, {
        input: { kind: 'sort partitions', sorting, operators: inOrder },
        metrics,
        operators,
      });
    }
    for (const rows of skewed) {
      grant();
      const batches = sortTogether(rows, () => merger.release(rows)).start();
      const results = applyOperators(batches, inOrder, (handle) => run.context(handle));
      yield* onAllThreads(run, metrics, waitedFor(results, run.context(metrics)), operators);
    }
  });
}
