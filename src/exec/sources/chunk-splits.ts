import type { Context } from '../../compute/context.js';
import { chunkBytes } from '../../io/text/chunk.js';
import type { ChunkNotice, FileChunk } from '../../io/text/read-chunks.js';
import type { TextScan } from '../../io/text/table-reader.js';
import type { Address } from '../../memory/heap.js';
import { timed } from '../metrics/timing.js';
import type { ScheduledSplit, SplitSource } from '../parallel/split-source.js';

/** A byte of text takes about as long to parse as this many of Parquet take to decode. */
const COST_OF_BYTE = 2;
/** The chunks that wait for a driver may take this much of the run's memory. */
const WAITING_SHARE = 1 / 16;
/** A thread that decodes all its own chunks gains nothing by cutting further ahead. */
const DEPTH_ON_ONE_THREAD = 2;
/** Chunks of up to this part of the usual size share a split, as those of small files do. */
const SMALL_SHARE = 1 / 4;
/** A split may have one more chunk for so many splits before it, so that a short scan still has a few for each thread. */
const SPLITS_PER_CHUNK = 4;

/** Makes splits of the chunks that the calling thread cuts, and holds their bytes until a driver has decoded them. */
export class ChunkSplits implements SplitSource {
  /** It starts low, so that a run that wants only the first rows reads little else. */
  depth = 1;
  readonly backlog = 3;
  readonly #mostDepth: number;
  readonly #scan: TextScan;
  readonly #context: Context;
  readonly #stop = new AbortController();
  readonly #held = new Map<number, Address>();
  #heldBytes = 0;

  constructor(scan: TextScan, context: Context, threads: number) {
    this.#mostDepth = threads > 1 ? Infinity : DEPTH_ON_ONE_THREAD;
    this.#scan = scan;
    this.#context = context;
  }

  get hasRoom(): boolean {
    const { account } = this.#context;
    return this.#heldBytes < WAITING_SHARE * account.fairShare && !account.underPressure;
  }

  async *work(): AsyncGenerator<ScheduledSplit> {
    const { account, limits } = this.#context;
    const size = chunkBytes(limits);
    let [index, cut, counted, used] = [0, 0, 0, 0];
    let chunks: FileChunk[] = [];

    const take = (): ScheduledSplit => {
      // The size of files is known beforehand, so that workers can load while the first chunks are decoded.
      const known = Math.max(cut, this.#scan.storedBytes);
      const work = { split: { chunks, index: index++ }, cost: COST_OF_BYTE * (known - counted), footprint: 0 };
      [chunks, used, counted] = [[], 0, known];
      return work;
    };

    try {
      for await (const chunk of timed(this.#scan.chunks(this.#stop.signal), this.#context)) {
        const { address, length } = chunk;
        const shares = this.#scan.isLocal && length <= SMALL_SHARE * size && index >= SPLITS_PER_CHUNK;
        if (chunks.length > 0 && (!shares || used + length >= size)) yield take();
        cut += length;
        if (shares) {
          if (chunks.length === 0) this.#hold(index, account.allocate(size));
          const copy = this.#held.get(index)! + used;
          account.heap.write(copy, account.heap.bytes(address, length));
          used += length;
          chunks.push({ ...chunk, address: copy });
        } else {
          account.allocator.retain(address);
          this.#hold(index, address);
          chunks.push(chunk);
        }
        if (!shares || chunks.length > index / SPLITS_PER_CHUNK) yield take();
      }
    } catch (error) {
      // The rows before a fault come first.
      if (chunks.length > 0) yield take();
      throw error;
    }
    if (chunks.length > 0) yield take();
  }

  receive(notice: unknown): Promise<void> | void {
    return this.#scan.receive(notice as ChunkNotice);
  }

  finish(split: number): void {
    const { allocator } = this.#context.account;
    const address = this.#held.get(split)!;
    this.#held.delete(split);
    this.#heldBytes -= allocator.capacityOf(address);
    allocator.release(address);
    this.depth = Math.min(this.depth + 1, this.#mostDepth);
  }

  cancel(): void {
    this.#stop.abort();
  }

  close(): void {
    for (const split of this.#held.keys()) this.finish(split);
  }

  #hold(split: number, address: Address): void {
    this.#held.set(split, address);
    this.#heldBytes += this.#context.account.allocator.capacityOf(address);
  }
}
