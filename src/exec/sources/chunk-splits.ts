import type { Context } from '../../compute/context.js';
import type { ChunkNotice, ChunkSplit } from '../../io/text/read-chunks.js';
import type { TextScan } from '../../io/text/table-reader.js';
import type { Address } from '../../memory/heap.js';
import { timed } from '../metrics/timing.js';
import type { ScheduledSplit, SplitSource } from '../parallel/split-source.js';

/** A byte of text takes about as long to parse as this many of Parquet take to decode. */
const COST_OF_BYTE = 2;
/** The chunks that wait for a driver may take this much of the run's memory. */
const WAITING_SHARE = 1 / 16;

/** Makes a split of each chunk that the calling thread cuts, and holds its bytes until a driver has decoded it. */
export class ChunkSplits implements SplitSource {
  /** It starts low, so that a run that wants only the first rows reads little else. */
  depth = 1;
  readonly backlog = 3;
  readonly #scan: TextScan;
  readonly #context: Context;
  readonly #stop = new AbortController();
  readonly #held = new Map<number, Address>();
  #heldBytes = 0;

  constructor(scan: TextScan, context: Context) {
    this.#scan = scan;
    this.#context = context;
  }

  get hasRoom(): boolean {
    const { account } = this.#context;
    return this.#heldBytes < WAITING_SHARE * account.fairShare && !account.underPressure;
  }

  async *work(): AsyncGenerator<ScheduledSplit> {
    const { allocator } = this.#context.account;
    let [index, cut, counted] = [0, 0, 0];
    for await (const chunk of timed<ChunkSplit>(this.#scan.chunks(this.#stop.signal), this.#context)) {
      allocator.retain(chunk.address);
      this.#held.set(index, chunk.address);
      this.#heldBytes += allocator.capacityOf(chunk.address);
      // The size of files is known beforehand, so that workers can load while the first chunks are decoded.
      cut += chunk.length;
      const known = Math.max(cut, this.#scan.storedBytes);
      yield { split: { ...chunk, index: index++ }, cost: COST_OF_BYTE * (known - counted), footprint: 0 };
      counted = known;
    }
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
    this.depth++;
  }

  cancel(): void {
    this.#stop.abort();
  }

  close(): void {
    for (const split of this.#held.keys()) this.finish(split);
  }
}
