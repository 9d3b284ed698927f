// One Parquet file: batches in, bytes out.
//
// The calling thread gathers rows into write batches of a few pages' worth, and hands each leaf of a write batch out as
// a task. Only a few write batches are ever held as rows. The row group that they join is held encoded and compressed,
// until it reaches its size and is copied out. So the memory is fixed, but for the footer's, and the order is the
// input's.

import { splitRows } from '../../../compute/column/batch-limits.js';
import type { Batch } from '../../../compute/column/column.js';
import { sliceBatch } from '../../../compute/column/take.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import { FileLayout } from './file-layout.js';
import type { ParquetFormat } from './options.js';
import type { ChunkFormat } from './page-encoder.js';
import { RowGroupWriter, type SizeRatios } from './row-group-writer.js';
import type { OutputSchema } from './schema.js';
import { type WriterSizes, writerSizes } from './sizes.js';
import type { LeafStatistics } from './statistics.js';
import type { TaskRunner } from './tasks.js';
import { WriteBatch } from './write-batch.js';

/** What a writer works with. Several may share an account and tasks. */
export interface WriterHost {
  readonly account: Account;
  readonly tasks: TaskRunner;
  /** About how many bytes this writer may hold. */
  readonly memory: number;
  /** Asks to hold so many more, for a row group that would otherwise end short of its size. */
  extend(bytes: number): boolean;
}

/** Copies pieces into chunks of about `size` bytes, which belong to whoever gets them. */
function* copyOut(pieces: Iterable<Uint8Array>, size: number): Generator<Uint8Array> {
  let chunk = Buffer.allocUnsafeSlow(size);
  let used = 0;
  for (const piece of pieces) {
    for (let done = 0; done < piece.length; ) {
      if (used === size) {
        yield chunk;
        [chunk, used] = [Buffer.allocUnsafeSlow(size), 0];
      }
      const length = Math.min(piece.length - done, size - used);
      chunk.fill(piece.subarray(done, done + length), used, used + length);
      done += length;
      used += length;
    }
  }
  // A view of the last chunk would show whatever its memory held before.
  if (used > 0) yield new Uint8Array(chunk.subarray(0, used));
}

/** Call `write` for each batch and then `end`, draining each before the next; and `free` whatever happens. */
export class ParquetWriter {
  readonly #host: WriterHost;
  readonly #sizes: WriterSizes;
  readonly #formats: readonly ChunkFormat[];
  readonly #layout: FileLayout;
  readonly #scratch: Arena;
  /** Those that are not in the file yet, oldest first. */
  readonly #groups: RowGroupWriter[] = [];
  /** The last of them, if it takes more rows. */
  #open: RowGroupWriter | undefined;
  #writeBatch: WriteBatch | undefined;
  /** What the host has granted beyond the sizes. */
  #extension = 0;
  #ratios: SizeRatios = { stored: 0, held: 1 };

  constructor(host: WriterHost, schema: OutputSchema, format: ParquetFormat) {
    this.#host = host;
    this.#sizes = writerSizes(format, schema.leaves.length, host.memory);
    const { pageBytes, dictionaryBytes, indexBytes } = this.#sizes;
    this.#formats = schema.leaves.map((leaf) => ({ leaf, codec: format.codec, pageBytes, dictionaryBytes }));
    this.#layout = new FileLayout(host.account, schema, format, indexBytes);
    this.#scratch = new Arena(host.account);
  }

  /** Of each leaf, once the file has ended. */
  get statistics(): readonly LeafStatistics[] {
    return this.#layout.statistics;
  }

  /** Takes a batch, which it only borrows, and gives the bytes of any row groups that are then whole. */
  async *write(batch: Batch): AsyncGenerator<Uint8Array, void> {
    const scratch = this.#scratch;
    const { writeBatch: limits, rowGroup } = this.#sizes;
    for (const { start, count, bytes } of splitRows(scratch, batch, limits)) {
      if (this.#writeBatch && this.#writeBatch.bytes + bytes > limits.bytes) yield* this.#dispatch();
      for (let done = 0; done < count; ) {
        this.#writeBatch ??= new WriteBatch(this.#host.account, batch.columns.length);
        const room = rowGroup.rows - (this.#open?.rows ?? 0) - this.#writeBatch.rows;
        const rows = Math.min(count - done, room);
        this.#writeBatch.add(scratch, sliceBatch(scratch, batch, start + done, rows));
        scratch.reset();
        done += rows;
        if (rows === room || this.#writeBatch.rows >= limits.rows) yield* this.#dispatch();
      }
    }
  }

  /** Gives the rest of the file. */
  async *end(): AsyncGenerator<Uint8Array, void> {
    if (this.#writeBatch) yield* this.#dispatch();
    this.#open?.finish();
    this.#open = undefined;
    yield* this.#catchUp(0);
    yield* copyOut(this.#layout.end(), this.#sizes.pageBytes);
  }

  /** Gives all memory back. Unless `end` has finished, the tasks must have been stopped first. */
  free(): void {
    this.#writeBatch?.free();
    for (const group of this.#groups.splice(0)) group.free();
    this.#layout.free();
    this.#scratch.free();
  }

  /** Hands the write batch to the tasks before it waits for earlier ones, so that they never run out of work. */
  async *#dispatch(): AsyncGenerator<Uint8Array, void> {
    const { account, tasks } = this.#host;
    if (!this.#open) {
      this.#open = new RowGroupWriter(account.allocator, tasks, this.#formats);
      this.#groups.push(this.#open);
    }
    const [group, writeBatch] = [this.#open, this.#writeBatch!];
    this.#writeBatch = undefined;
    group.add(writeBatch);
    yield* this.#catchUp(this.#sizes.writeBatchesAhead);
    if (!this.#isFull(group)) return;
    group.finish();
    this.#open = undefined;
  }

  /** Whether a row group has reached its size, or there is no memory for another write batch of it. */
  #isFull(group: RowGroupWriter): boolean {
    const { rowGroup, writeBatch } = this.#sizes;
    if (group.rows >= rowGroup.rows || group.forecast(this.#ratios).stored >= rowGroup.stored) return true;
    const missing = group.forecast(this.#ratios, writeBatch.bytes).held - rowGroup.held - this.#extension;
    if (missing <= 0) return false;
    if (!this.#host.extend(missing)) return true;
    this.#extension += missing;
    return false;
  }

  /** Waits until only so many write batches are in work, and gives the row groups that have all of theirs done. */
  async *#catchUp(writeBatches: number): AsyncGenerator<Uint8Array, void> {
    const { tasks } = this.#host;
    for (let group = this.#groups[0]; group; group = this.#groups[0]) {
      if (group.writeBatchesInWork === 0 && group !== this.#open) {
        await tasks.until(() => group.isFinished);
        yield* copyOut(this.#layout.rowGroup(group.rows, group.chunks), this.#sizes.pageBytes);
        this.#groups.shift()!.free();
      } else if (this.#groups.reduce((sum, { writeBatchesInWork }) => sum + writeBatchesInWork, 0) > writeBatches) {
        await tasks.until(() => group.oldestIsDone);
        this.#ratios = group.collect();
      } else return;
    }
  }
}
