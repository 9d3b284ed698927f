import { carriesHashes } from '../../compute/aggregate/aggregator.js';
import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { flatSizeOf } from '../../compute/column/batch-limits.js';
import type { Batch, Batches, Column } from '../../compute/column/column.js';
import { type Context, canKeep, roomOf } from '../../compute/context.js';
import { type OrderedBlock, orderBlock, releaseBlocks } from '../../compute/spill/ordered-blocks.js';
import { partitionsOf, partitionsOfHashes, roomForBuffers } from '../../compute/spill/partitioner.js';
import { type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import { KIB } from '../../memory/sizes.js';
import { HashPartitioner, type HashPartitioning } from '../hash-partitioner.js';
import { areFew } from '../repartition.js';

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
  /** Of all the states so far. */
  readonly #size = { rows: 0, bytes: 0 };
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
    const context = this.#context;
    const { limits } = context;
    const buffer = this.#buffer;
    const enough = Math.min(BUFFERED.bytes << this.#partitioning.bits, limits.bytes, BUFFERED.share * roomOf(context));
    const bytes = flatSizeOf(this.#arena, batch);
    this.#size.rows += batch.length;
    this.#size.bytes += bytes;
    if (this.#overflow && buffer.length > 0) await this.#flush();
    if (this.#overflow || bytes >= enough / 2) return this.#write(batch);
    buffer.append(this.#arena, batch);
    this.#arena.reset();
    if (buffer.bytes >= enough || buffer.length >= BUFFERED.batches * limits.rows) await this.#flush();
  }

  /** Hands over the states. */
  async finish(): Promise<PartitionedStates> {
    await this.#flush();
    const partitions = await this.#overflow?.finish();
    return { blocks: this.#blocks.splice(0), partitions };
  }

  async #flush(): Promise<void> {
    if (this.#buffer.length > 0) await this.#write(this.#buffer.batch);
    this.#buffer.free();
  }

  async #write(batch: Batch): Promise<void> {
    const context = this.#context;
    const partitions = this.#partitionsOf(batch);
    const isFew = areFew(this.#size, context);
    if (!this.#overflow && (isFew || canKeep(context, roomForBuffers(context)))) {
      // A few rows are likely to be merged all at once, so they need not be moved into order.
      const asTheyCame = isFew && this.#blocks.length === 0;
      this.#blocks.push(orderBlock(this.#arena, batch, partitions, 2 ** this.#partitioning.bits, asTheyCame));
    } else {
      this.#overflow ??= this.own(new HashPartitioner(context, this.#partitioning));
      await this.#overflow.add(batch, partitions);
      this.#overflow.arena.reset();
    }
    this.#arena.reset();
  }

  #partitionsOf({ columns, length }: Batch): Column {
    const types = this.#partitioning.keys.map(({ type }) => type);
    return carriesHashes(types)
      ? partitionsOfHashes(this.#arena, columns.at(-1)!, this.#partitioning)
      : partitionsOf(this.#arena, columns.slice(0, types.length), types, length, this.#partitioning);
  }
}
