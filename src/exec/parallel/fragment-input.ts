import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import type { RowGroupSplit as RowGroup, ScanTask } from '../../io/parquet/decode/split.js';
import { type ReadableSplit, readSplits } from '../../io/parquet/decode/split-reader.js';
import { type Progression, readProgressions } from '../../io/range.js';
import { LocalReader } from '../../io/store/local/local-file.js';
import type { Address } from '../../memory/heap.js';
import { finalAggregate } from '../../ops/aggregate/final.js';
import { joinPartition, type PartitionPair } from '../../ops/join/partition-pair.js';
import { mergeToRun } from '../../ops/sort/merge.js';
import type { Split, SplitSource } from './split-source.js';

/** What a fragment's splits are, and so what a driver does to turn each into batches. */
export type Input =
  | { readonly kind: 'row groups'; readonly task: ScanTask }
  | { readonly kind: 'batches' }
  | { readonly kind: 'range'; readonly wanted: boolean }
  | { readonly kind: 'groups'; readonly plan: Aggregation }
  | { readonly kind: 'join partitions'; readonly spec: JoinSpec }
  | { readonly kind: 'runs'; readonly limit: number | undefined };

type Read = NonNullable<SplitSource['read']>;

async function* readable(
  splits: AsyncIterable<RowGroup>,
  { account, counters }: Context,
  fetch: Read,
): AsyncGenerator<ReadableSplit> {
  for await (const split of splits) {
    const { file, loaded, windowSize } = split;
    const local = split.local && new LocalReader(split.local);
    const read = (start: number, length: number, target: Address): Promise<void> | undefined => {
      if (!local) return fetch(file, start, length, target);
      local.read(start, account.heap.bytes(target, length));
      return void counters.add('bytesRead', length);
    };
    try {
      yield { split, bytes: { loaded, windowSize, slow: !local, read } };
    } finally {
      local?.close();
    }
  }
}

/** The batches of each split in turn. The next split is asked for only once all of the last have been taken. */
export async function* readInput(input: Input, splits: AsyncIterable<Split>, context: Context, fetch: Read): Batches {
  if (input.kind === 'row groups') {
    yield* readSplits(
      context,
      context.counters,
      input.task,
      readable(splits as AsyncIterable<RowGroup>, context, fetch),
    );
    return;
  }
  if (input.kind === 'range') {
    yield* readProgressions(context, splits as AsyncIterable<Split & Progression>, input.wanted);
    return;
  }
  for await (const split of splits as AsyncIterable<
    Split & PartitionPair & { batch: Batch; spillable: SpillableBatches; runs: SpillableBatches[] }
  >) {
    await context.pause();
    if (input.kind === 'batches') yield split.batch;
    else if (input.kind === 'groups') yield* finalAggregate(context, input.plan, split.spillable);
    else if (input.kind === 'join partitions') yield* joinPartition(context, input.spec, split);
    else await mergeToRun(context, split.runs, input.limit);
  }
}
