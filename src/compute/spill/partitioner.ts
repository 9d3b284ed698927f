import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { KIB, MIB } from '../../memory/sizes.js';
import type { DataType } from '../../types/data-type.js';
import { BatchBuilder } from '../column/batch-builder.js';
import { splitRows } from '../column/batch-limits.js';
import { type Batch, type Column, int32Column } from '../column/column.js';
import { type Context, canKeep, mustSpill } from '../context.js';
import { hashKeys } from '../keys/key-table.js';
import { type SpillableBatches, SpillableWriter } from './spillable-batches.js';

/** Rows are buffered until each partition's block would be about this large, if the driver has room for that. */
const BLOCK = 128 * KIB;
/** Taking rows from more than this misses the cache. */
const MOST_BUFFERED = 8 * MIB;
/**
 * The part of a driver's room that its buffer may fill, which is larger for a probe side with no table beside it.
 * Buffers grow by doubling, so one can take twice that.
 */
const BUFFER_SHARE = { usual: 1 / 4, alone: 2 / 5 };

/** How rows are partitioned. Each level hashes afresh, so that a partition can be partitioned again. */
export interface Partitioning {
  readonly level: number;
  /** There are `2 ** bits` partitions. */
  readonly bits: number;
  /** For the probe side of a join: how many of the first partitions are in the table. Their rows are not written. */
  readonly held?: number;
}

/** The bits that divide `bytes` into partitions of at most `size`, up to as many as one pass writes well. */
export function bitsFor(bytes: number, size: number, least: number): number {
  return Math.min(9, Math.max(least, Math.ceil(Math.log2(bytes / size))));
}

/** About what the buffers of a partitioner on each driver would take. */
export function roomForBuffers({ account, drivers }: Context): number {
  return Math.min(BUFFER_SHARE.usual * account.allowance, MOST_BUFFERED * drivers());
}

/** Each row's partition. Rows outside `validity` (0 for none) can go anywhere, and are spread evenly. */
export function partitionsOf(
  arena: Arena,
  keys: readonly Column[],
  types: readonly DataType[],
  length: number,
  { level, bits }: Partitioning,
  validity: Address = 0,
): Column {
  const hashes = hashKeys(arena, keys, types, length, level + 1);
  arena.kernels.hashesToPartitions(hashes, hashes, validity, bits, length);
  return int32Column(hashes, length);
}

/** Each row's partition, given its hash. */
export function partitionsOfHashes(arena: Arena, { values, length }: Column, { bits }: Partitioning): Column {
  const partitions = arena.allocate(4 * length);
  arena.kernels.hashesToPartitions(partitions, values, 0, bits, length);
  return int32Column(partitions, length);
}

/** Each row's partition, given its sort key and the keys at which the partitions after the first start. */
export function partitionsOfKeys(arena: Arena, { values, offsets, length }: Column, bounds: Column): Column {
  const [partitions, words] = [arena.allocate(4 * length), arena.allocate(8 * bounds.length)];
  arena.kernels.keysToPartitions(
    partitions,
    values,
    offsets,
    length,
    bounds.values,
    bounds.offsets,
    bounds.length,
    words,
  );
  return int32Column(partitions, length);
}

/** Buffers rows, and writes them out to their partitions in blocks. */
export class Partitioner extends Composite {
  readonly #context: Context;
  readonly #buffer: BatchBuilder;
  readonly #writers: SpillableWriter[];
  readonly #mayKeep: boolean;
  readonly #held: number;
  readonly #share: number;

  /** With `mayKeep`, blocks stay in the heap while there is room. */
  constructor(context: Context, { bits, held }: Partitioning, mayKeep: boolean) {
    super();
    this.#context = context;
    this.#buffer = this.own(new BatchBuilder(context.account));
    this.#writers = Array.from({ length: 2 ** bits }, () => this.own(new SpillableWriter(context)));
    this.#mayKeep = mayKeep;
    this.#held = held ?? 0;
    this.#share = held === 0 ? BUFFER_SHARE.alone : BUFFER_SHARE.usual;
  }

  async add(arena: Arena, { length, columns }: Batch, partitions: Column): Promise<void> {
    const buffer = this.#buffer;
    buffer.append(arena, { length, columns: [partitions, ...columns] });
    const enough = Math.min(MOST_BUFFERED, BLOCK * this.#writers.length);
    if (buffer.bytes >= enough || mustSpill(this.#context, buffer.bytes / this.#share)) await this.#flush();
  }

  /** Hands over the rows of each partition. */
  async finish(): Promise<SpillableBatches[]> {
    await this.#flush();
    this.#buffer.free();
    return this.#writers.map((writer) => writer.finish());
  }

  async #flush(): Promise<void> {
    const context = this.#context;
    const { length, columns } = this.#buffer.batch;
    if (length === 0) return;
    const batch = { length, columns: columns.slice(1) };
    using order = new Arena(context.account);
    using arena = new Arena(context.account);
    const [rows, ends] = [order.allocate(4 * length), order.allocate(4 * this.#writers.length)];
    arena.kernels.orderByPartition(rows, ends, columns[0]!.values, this.#writers.length, length);
    let first = 0;
    for (const [partition, writer] of this.#writers.entries()) {
      const own = { rows: rows + 4 * first, count: arena.heap.u32(ends + 4 * partition) - first };
      first += own.count;
      if (partition < this.#held || own.count === 0) continue;
      for (const { start, count } of splitRows(arena, batch, context.limits, own)) {
        writer.add(arena, batch, this.#mayKeep && canKeep(context), { rows: own.rows + 4 * start, count });
        arena.reset();
      }
      const turn = context.pause();
      if (turn) await turn;
    }
    this.#buffer.clear();
  }
}
