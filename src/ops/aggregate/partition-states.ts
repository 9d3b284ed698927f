import { carriesHashes } from '../../compute/aggregate/aggregator.js';
import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { type Batch, type Batches, type Column, int32Column } from '../../compute/column/column.js';
import { type Context, canKeep, roomOf } from '../../compute/context.js';
import { partitionsOf, roomForBuffers } from '../../compute/spill/partitioner.js';
import { type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import { KIB } from '../../memory/sizes.js';
import { HashPartitioner, type HashPartitioning } from '../hash-partitioner.js';
import { areFew } from '../repartition.js';
import { type OrderedBlock, orderBlock, releaseBlocks } from './ordered-blocks.js';
import { sizeOf } from './states.js';

/** Small batches are buffered up to so many `bytes` for each partition, a `share` of the room, or so many `batches` of rows. */
const BUFFERED = { bytes: 32 * KIB, share: 1 / 8, batches: 4 };

/** The states that a driver has put out. */
export interface PartitionedStates {
  /** Those that the heap had room for. */
  readonly blocks: readonly OrderedBlock[];
  /** The others of each partition, if there were any. */
  readonly partitions: readonly SpillableBatches[] | undefined;
}

/** The second phase of a grouping. Without keys there is one partition. */
export async function partitionStates(
  input: Batches,
  context: Context,
  partitioning: HashPartitioning,
): Promise<PartitionedStates> {
  if (partitioning.keys.length === 0) return { blocks: [], partitions: [await materialize(input, context)] };
  using partitioner = new StatePartitioner(context, partitioning);
  for await (const batch of input) await partitioner.add(batch);
  return await partitioner.finish();
}

/** The values of quantiles may be too many to keep. */
async function materialize(input: Batches, context: Context): Promise<SpillableBatches> {
  using arena = new Arena(context.account);
  using writer = new SpillableWriter(context);
  for await (const batch of input) {
    writer.add(arena, batch, writer.rows === 0 || canKeep(context));
    arena.reset();
  }
  return writer.finish();
}

class StatePartitioner extends Composite {
  readonly #context: Context;
  readonly #partitioning: HashPartitioning;
  readonly #arena: Arena;
  readonly #buffer: BatchBuilder;
  readonly #blocks: OrderedBlock[] = [];
  #overflow: HashPartitioner | undefined;

  constructor(context: Context, partitioning: HashPartitioning) {
    super();
    this.#context = context;
    this.#partitioning = partitioning;
    this.#arena = this.own(new Arena(context.account));
    this.#buffer = this.own(new BatchBuilder(context.account));
    this.own({ free: () => releaseBlocks(context.account.allocator, this.#blocks.splice(0)) });
  }

  async add(batch: Batch): Promise<void> {
    const { limits } = this.#context;
    const buffer = this.#buffer;
    const enough = Math.min(
      BUFFERED.bytes << this.#partitioning.bits,
      limits.bytes,
      BUFFERED.share * roomOf(this.#context),
    );
    if (this.#overflow && buffer.length > 0) await this.#flush(false);
    if (this.#overflow || sizeOf(this.#arena, batch) >= enough / 2) return this.#write(batch, false);
    buffer.append(this.#arena, batch);
    this.#arena.reset();
    if (buffer.bytes >= enough || buffer.length >= BUFFERED.batches * limits.rows) await this.#flush(false);
  }

  /** Hands over the states. */
  async finish(): Promise<PartitionedStates> {
    const { length: rows, bytes } = this.#buffer;
    await this.#flush(this.#blocks.length === 0 && areFew({ rows, bytes }, this.#context));
    const partitions = await this.#overflow?.finish();
    return { blocks: this.#blocks.splice(0), partitions };
  }

  async #flush(isFew: boolean): Promise<void> {
    if (this.#buffer.length > 0) await this.#write(this.#buffer.batch, isFew);
    this.#buffer.free();
  }

  /** A few rows are likely to be merged all at once, so they need not be moved into order. */
  async #write(batch: Batch, isFew: boolean): Promise<void> {
    const context = this.#context;
    const partitions = this.#partitionsOf(batch);
    if (isFew || (!this.#overflow && canKeep(context, roomForBuffers(context))))
      this.#blocks.push(orderBlock(this.#arena, batch, partitions, 2 ** this.#partitioning.bits, isFew));
    else {
      this.#overflow ??= this.own(new HashPartitioner(context, this.#partitioning));
      await this.#overflow.add(batch, partitions);
      this.#overflow.arena.reset();
    }
    this.#arena.reset();
  }

  #partitionsOf({ columns, length }: Batch): Column {
    const arena = this.#arena;
    const types = this.#partitioning.keys.map(({ type }) => type);
    if (!carriesHashes(types))
      return partitionsOf(arena, columns.slice(0, types.length), types, length, this.#partitioning);
    const partitions = arena.allocate(4 * length);
    arena.kernels.hashesToPartitions(partitions, columns.at(-1)!.values, 0, this.#partitioning.bits, length);
    return int32Column(partitions, length);
  }
}
