import { joinPiles, type Pile, readPile } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { bitsForGroups, Groups } from '../../ops/aggregate/groups.js';
import type { Folded } from '../../ops/aggregate/partial.js';
import { aggregateSorted } from '../../ops/aggregate/sorted.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { waitedFor } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { pileFeed } from '../parallel/split-source.js';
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
  const meter = run.meter('aggregate in order', 'gathering');
  return new Flow(run, schema, (stages) => {
    run.fund([meter], OPEN_GROUP_SHARE);
    const context = run.context(meter);
    const groups = aggregateSorted(waitedFor(input.batches(), context), context, input.schema, { keys, aggregates });
    return onAllThreads(run, meter, groups, stages);
  });
}

export function aggregateFlow(
  run: Run,
  { keys, aggregates, schema, estimatedBytes = 0 }: BoundStep<'aggregate'>,
  input: Flow,
): Flow {
  const plan = { keys, aggregates };
  const partitioning = { level: 0, bits: bitsForGroups(plan, estimatedBytes, run.partitionBytes, LEAST_BITS) };
  const fold = input.stage({ op: 'partial aggregate', plan, partitioning });
  const meter = run.meter('aggregate', keys.length > 0 ? 'gathering' : 'streaming');

  /** Some lanes may have had few groups where others had many. */
  async function partition(loose: Pile): Promise<Pile[]> {
    const context = run.context(fold.meter);
    const groups = new Groups(context, plan, partitioning);
    const arena = new Arena(context.account);
    try {
      for (const states of readPile(context, loose, 'last')) {
        await groups.deal(arena, states);
        arena.reset();
      }
      return await groups.partitions();
    } finally {
      arena.clear();
      groups.free();
    }
  }

  return new Flow(run, schema, async function* (stages) {
    const holdings = new Holdings(run);
    const loose: Pile[] = [];
    const divided: (readonly Pile[])[] = [];
    try {
      await input.drain<Folded>(fold, (result) => {
        if ('loose' in result) loose.push(...holdings.add([result.loose]));
        else divided.push(holdings.add(result.partitions));
      });
      if (divided.length > 0) {
        divided.push(holdings.add(await partition(joinPiles(loose))));
        holdings.release(loose);
      }
      const parts = divided[0]?.map((_, index) => divided.flatMap((piles) => piles[index] ?? [])) ?? [loose];
      const units = parts.map((piles) => ({ pile: joinPiles(piles) }));
      const feed = pileFeed(
        units,
        ({ pile }) => [pile],
        MERGE_COST,
        (unit) => holdings.release(parts[units.indexOf(unit)]!),
      );
      yield* exchange(run, feed, { input: { kind: 'groups', plan }, meter, stages, settings: run.settings });
    } finally {
      holdings.free();
    }
  });
}
