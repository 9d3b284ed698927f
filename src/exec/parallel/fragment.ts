import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context, Settings } from '../../compute/context.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import type { KeyRange } from '../../compute/keys/key-ranges.js';
import type { OrderedBlock } from '../../compute/spill/ordered-blocks.js';
import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { type RowGroupSplit, rowGroupsOf, type ScanTask } from '../../io/parquet/decode/split.js';
import { type ReadableSplit, readSplits } from '../../io/parquet/decode/split-reader.js';
import { type Progression, readProgressions } from '../../io/range.js';
import { decodeFrames } from '../../io/shuffle/frames.js';
import { LocalReader } from '../../io/store/local/local-file.js';
import { type ChunkSplit, readChunks, type TextTask } from '../../io/text/read-chunks.js';
import type { Address } from '../../memory/heap.js';
import { finalAggregate } from '../../ops/aggregate/final.js';
import type { StateSplit } from '../../ops/aggregate/state-reader.js';
import type { HashPartitioning } from '../../ops/hash-partitioner.js';
import { type BuildJob, runBuildStep } from '../../ops/join/build-steps.js';
import { joinPartition, type PartitionPair } from '../../ops/join/partition-pair.js';
import { mergeRange, mergeToRun } from '../../ops/sort/merge.js';
import { type PartitionedSorting, sortPartition } from '../../ops/sort/partitions.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { timed, waitedFor } from '../metrics/timing.js';
import { CHUNK_DECODERS } from './chunk-decoders.js';
import { applyOperators, type OperatorSink, type PhysicalOperator } from './operators.js';
import type { Split, SplitSource } from './split-source.js';

/** What a fragment's splits are, and so what a driver does to turn each into batches. */
export type FragmentInput =
  | { readonly kind: 'row groups'; readonly task: ScanTask }
  | { readonly kind: 'chunks'; readonly format: string; readonly task: TextTask }
  | { readonly kind: 'batches' }
  /** Each split is a batch whose only value is some frames of a shuffle file. `fields` are those wanted, if not all. */
  | { readonly kind: 'frames'; readonly schema: Schema; readonly fields: Schema | undefined }
  | { readonly kind: 'range'; readonly wanted: boolean }
  | {
      readonly kind: 'groups';
      readonly plan: Aggregation;
      readonly partitioning: HashPartitioning;
      readonly blocks: readonly OrderedBlock[];
    }
  | ({ readonly kind: 'join build'; readonly job: BuildJob } & OperatorSink<unknown>)
  | { readonly kind: 'join partitions'; readonly spec: JoinSpec }
  | { readonly kind: 'key ranges'; readonly schema: Schema }
  /** Its `operators` start afresh for each partition, so that all their rows come out within its split. */
  | {
      readonly kind: 'sort partitions';
      readonly sorting: PartitionedSorting;
      readonly operators: readonly PhysicalOperator[];
    }
  | ({ readonly kind: 'runs'; readonly limit: number | undefined } & OperatorSink<SpillableBatches>);

/** An input and the operators after it. Every driver runs the same chain over the splits that it takes. */
export interface Fragment {
  readonly input: FragmentInput;
  readonly metrics: MetricsHandle;
  readonly operators: readonly PhysicalOperator[];
  readonly settings: Settings;
}

/** The parts of a fragment that may be sinks. A worker names one by its place here. */
export function piecesOf({ input, operators }: Fragment): readonly (FragmentInput | PhysicalOperator)[] {
  return [input, ...operators];
}

/** The same fragment with another `merge` in each sink. With none, it is plain data, which can be sent to a worker. */
export function withMerges(
  fragment: Fragment,
  mergeAt: (part: number) => OperatorSink<unknown>['merge'] | undefined,
): Fragment {
  const [input, ...operators] = piecesOf(fragment).map((part, at) =>
    'merge' in part ? { ...part, merge: mergeAt(at) } : part,
  );
  return { ...fragment, input, operators } as Fragment;
}

type Read = NonNullable<SplitSource['read']>;

/** How a driver reaches the split source, from any thread. */
interface SourceLink {
  readonly read: Read;
  /** Sends a notice of about so many bytes, and waits until there is room for more. */
  notify(notice: unknown, bytes: number): Promise<void>;
}

async function* readable(
  splits: AsyncIterable<RowGroupSplit>,
  { account, counters }: Context,
  fetch: Read,
): AsyncGenerator<ReadableSplit> {
  for await (const claimed of splits) {
    for (const split of rowGroupsOf(claimed)) {
      const { file, loaded, windowSize, windowRoom } = split;
      const local = split.local && new LocalReader(split.local);
      const read = (start: number, length: number, target: Address): Promise<void> | undefined => {
        if (!local) return fetch(file, start, length, target);
        local.read(start, account.heap.bytes(target, length));
        return void counters.add('bytesRead', length);
      };
      try {
        yield { split, bytes: { loaded, windowSize, windowRoom, slow: !local, read } };
      } finally {
        local?.close();
      }
    }
  }
}

/** The fields of every kind of split. A split has only those that its fragment's kind of input reads. */
type AnySplit = RowGroupSplit &
  ChunkSplit &
  Progression &
  PartitionPair & {
    batch: Batch;
    rows: SpillableBatches;
    runs: SpillableBatches[];
    range: KeyRange;
    part: unknown;
    states: Omit<StateSplit, 'blocks'>;
  };

/** The batches of each split in turn. The next split is asked for only once all of the last have been taken. */
export async function* readInput(
  input: FragmentInput,
  claimed: AsyncIterable<Split>,
  context: Context,
  { read, notify }: SourceLink,
  contextOf: (metrics: MetricsHandle) => Context,
): Batches {
  const splits = claimed as AsyncIterable<AnySplit>;
  if (input.kind === 'range') return yield* readProgressions(context, splits, input.wanted);
  if (input.kind === 'row groups')
    return yield* readSplits(context, context.counters, input.task, readable(splits, context, read));
  if (input.kind === 'chunks')
    return yield* readChunks(context, input.task, await CHUNK_DECODERS[input.format]!(), splits, notify);
  for await (const split of splits) {
    await context.pause();
    if (input.kind === 'batches') yield split.batch;
    else if (input.kind === 'frames') yield* decodeFrames(context, split.batch.columns[0]!, input);
    else if (input.kind === 'groups')
      yield* finalAggregate(context, input.plan, input.partitioning, { ...split.states, blocks: input.blocks });
    else if (input.kind === 'join build') input.merge(await runBuildStep(context, input.job, split.part));
    else if (input.kind === 'join partitions') yield* joinPartition(context, input.spec, split);
    else if (input.kind === 'key ranges') yield* mergeRange(context, input.schema, split.range);
    else if (input.kind === 'sort partitions') {
      const rows = timed(sortPartition(context, input.sorting, split.rows), context);
      yield* waitedFor(applyOperators(rows, input.operators, contextOf), context);
    } else input.merge(await mergeToRun(context, split.runs, input.limit));
  }
}
