import { concatSpillable, readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { bitsForGroups, GroupTable } from '../../ops/aggregate/groups.js';
import type { PartialGroups } from '../../ops/aggregate/partial.js';
import { aggregateSorted } from '../../ops/aggregate/sorted.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { waitedFor } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { spillableSplits } from '../parallel/split-source.js';
import type { Run } from '../run/run.js';
import { Flow, onAllThreads } from './flow.js';
import { Holdings } from './holdings.js';

/** At least 64 partitions, so that each is likely to fit the cache and the threads get even shares. */
const LEAST_BITS = 6;
/** Merging states takes about this many times as long as decoding their bytes. */
const MERGE_COST = 4;
/** The part of the free memory that one group's values may wait in. The sort that they come from needs the rest. */
const OPEN_GROUP_SHARE = 1 / 4;

/** A grouping of rows that come group by group. */
export function sortedAggregateFlow(run: Run, { keys, aggregates, schema }: BoundStep<'aggregate'>, input: Flow): Flow {
  const metrics = run.addMetrics('aggregate in order', 'gathering');
  return new Flow(run, schema, (operators) => {
    run.grantMemory([metrics], OPEN_GROUP_SHARE);
    const context = run.context(metrics);
    const groups = aggregateSorted(waitedFor(input.batches(), context), context, input.schema, { keys, aggregates });
    return onAllThreads(run, metrics, groups, operators);
  });
}

export function aggregateFlow(
  run: Run,
  { keys, aggregates, schema, estimatedBytes = 0 }: BoundStep<'aggregate'>,
  input: Flow,
): Flow {
  const plan = { keys, aggregates };
  const partitioning = { level: 0, bits: bitsForGroups(plan, estimatedBytes, run.partitionBytes, LEAST_BITS) };
  const fold = input.operator({ op: 'partial aggregate', plan, partitioning });
  const metrics = run.addMetrics('aggregate', keys.length > 0 ? 'gathering' : 'streaming');

  /** Some drivers may have had few groups where others had many. */
  async function partition(loose: SpillableBatches): Promise<SpillableBatches[]> {
    const context = run.context(fold.metrics);
    const groups = new GroupTable(context, plan, partitioning);
    const arena = new Arena(context.account);
    try {
      for (const states of readSpillable(context, loose, 'last')) {
        await groups.partition(arena, states);
        arena.reset();
      }
      return await groups.partitions();
    } finally {
      arena.clear();
      groups.free();
    }
  }

  return new Flow(run, schema, async function* (operators) {
    const holdings = new Holdings(run);
    const loose: SpillableBatches[] = [];
    const divided: (readonly SpillableBatches[])[] = [];
    try {
      await input.drain<PartialGroups>(fold, (result) => {
        if ('loose' in result) loose.push(...holdings.add([result.loose]));
        else divided.push(holdings.add(result.partitions));
      });
      if (divided.length > 0) {
        divided.push(holdings.add(await partition(concatSpillable(loose))));
        holdings.release(loose);
      }
      const parts = divided[0]?.map((_, index) => divided.flatMap((spillables) => spillables[index] ?? [])) ?? [loose];
      const splits = parts.map((spillables) => ({ spillable: concatSpillable(spillables) }));
      const source = spillableSplits(
        splits,
        ({ spillable }) => [spillable],
        MERGE_COST,
        (split) => holdings.release(parts[splits.indexOf(split)]!),
      );
      yield* exchange(run, source, { input: { kind: 'groups', plan }, metrics, operators, settings: run.settings });
    } finally {
      holdings.free();
    }
  });
}
