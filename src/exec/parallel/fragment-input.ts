import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import type { Pile } from '../../compute/spill/spillable-batches.js';
import type { Unit as RowGroup, ScanTask } from '../../io/parquet/decode/split.js';
import { type ReadableUnit, readUnits } from '../../io/parquet/decode/split-reader.js';
import { type Progression, readProgressions } from '../../io/range.js';
import { LocalReader } from '../../io/store/local/local-file.js';
import type { Address } from '../../memory/heap.js';
import { finishGroups } from '../../ops/aggregate/final.js';
import { joinPartition, type PartitionPair } from '../../ops/join/partition-pair.js';
import { mergeToRun } from '../../ops/sort/merge.js';
import type { Feed, Unit } from './split-source.js';

/** What a fragment's units are, and so what a lane does to turn each into batches. */
export type Input =
  | { readonly kind: 'row groups'; readonly task: ScanTask }
  | { readonly kind: 'batches' }
  | { readonly kind: 'range'; readonly wanted: boolean }
  | { readonly kind: 'groups'; readonly plan: Aggregation }
  | { readonly kind: 'join partitions'; readonly spec: JoinSpec }
  | { readonly kind: 'runs'; readonly limit: number | undefined };

type Read = NonNullable<Feed['read']>;

async function* readable(
  units: AsyncIterable<RowGroup>,
  { account, tally }: Context,
  fetch: Read,
): AsyncGenerator<ReadableUnit> {
  for await (const unit of units) {
    const { file, loaded, windowSize } = unit;
    const local = unit.local && new LocalReader(unit.local);
    const read = (start: number, length: number, target: Address): Promise<void> | undefined => {
      if (!local) return fetch(file, start, length, target);
      local.read(start, account.heap.bytes(target, length));
      return void tally.add('bytesRead', length);
    };
    try {
      yield { unit, bytes: { loaded, windowSize, slow: !local, read } };
    } finally {
      local?.close();
    }
  }
}

/** The batches of each unit in turn. The next unit is asked for only once all of the last have been taken. */
export async function* readInput(input: Input, units: AsyncIterable<Unit>, context: Context, fetch: Read): Batches {
  if (input.kind === 'row groups') {
    yield* readUnits(context, context.tally, input.task, readable(units as AsyncIterable<RowGroup>, context, fetch));
    return;
  }
  if (input.kind === 'range') {
    yield* readProgressions(context, units as AsyncIterable<Unit & Progression>, input.wanted);
    return;
  }
  for await (const unit of units as AsyncIterable<Unit & PartitionPair & { batch: Batch; pile: Pile; runs: Pile[] }>) {
    await context.pause();
    if (input.kind === 'batches') yield unit.batch;
    else if (input.kind === 'groups') yield* finishGroups(context, input.plan, unit.pile);
    else if (input.kind === 'join partitions') yield* joinPartition(context, input.spec, unit);
    else await mergeToRun(context, unit.runs, input.limit);
  }
}
