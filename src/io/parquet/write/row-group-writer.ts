import type { Allocator } from '../../../memory/allocator.js';
import { ChunkWriter, type EncodedChunk } from './chunk-writer.js';
import { branchOf } from './levels.js';
import type { ChunkFormat } from './page-encoder.js';
import type { TaskRunner } from './tasks.js';
import type { WriteBatch } from './write-batch.js';

/** The size of a write batch once it is encoded, in the file and in memory, over that of its rows. */
export interface SizeRatios {
  readonly stored: number;
  readonly held: number;
}

interface WriteBatchInWork {
  readonly writeBatch: WriteBatch;
  tasksLeft: number;
  stored: number;
  held: number;
  dictionaries: number;
}

/** One row group, which is kept in memory, encoded, until it is whole. */
export class RowGroupWriter {
  rows = 0;
  readonly #chunks: readonly ChunkWriter[];
  readonly #inWork: WriteBatchInWork[] = [];
  #stored = 0;
  #held = 0;
  #unfinished: number;

  constructor(allocator: Allocator, tasks: TaskRunner, formats: readonly ChunkFormat[]) {
    this.#chunks = formats.map((format) => new ChunkWriter(allocator, tasks, format));
    this.#unfinished = formats.length;
  }

  get writeBatchesInWork(): number {
    return this.#inWork.length;
  }

  get oldestIsDone(): boolean {
    return this.#inWork[0]!.tasksLeft === 0;
  }

  get isFinished(): boolean {
    return this.#unfinished === 0;
  }

  get chunks(): EncodedChunk[] {
    return this.#chunks.map(({ chunk }) => chunk);
  }

  /** Takes over a write batch, and starts to encode it. */
  add(writeBatch: WriteBatch): void {
    const work = { writeBatch, tasksLeft: this.#chunks.length, stored: 0, held: 0, dictionaries: 0 };
    this.#inWork.push(work);
    this.rows += writeBatch.rows;
    writeBatch.close();
    const columnOf = ({ format }: ChunkWriter) => writeBatch.columns[format.leaf.steps[0]!.position]!;
    // The largest go first, so that the threads finish together.
    for (const chunk of this.#chunks.toSorted((left, right) => columnOf(right).bytes - columnOf(left).bytes)) {
      const column = columnOf(chunk);
      const branches = column.runs.map((run) => branchOf(run, chunk.format.leaf.steps));
      chunk.add(branches, column.bytes, ({ stored, held, dictionary }) => {
        work.stored += stored;
        work.held += held;
        work.dictionaries += dictionary;
        work.tasksLeft--;
      });
    }
  }

  /** Lets go of the oldest write batch, which must be done. Sizes count only from here, so timing never moves a cut. */
  collect(): SizeRatios {
    const { writeBatch, stored, held, dictionaries } = this.#inWork.shift()!;
    this.#stored += stored;
    this.#held += held + dictionaries;
    writeBatch.free();
    return { stored: stored / writeBatch.bytes, held: held / writeBatch.bytes };
  }

  /** Its size in the file and in memory, once the write batches in work and `more` bytes of rows are encoded. */
  forecast(ratios: SizeRatios, more = 0): { stored: number; held: number } {
    const bytes = this.#inWork.reduce((sum, { writeBatch }) => sum + writeBatch.bytes, more);
    return { stored: this.#stored + ratios.stored * bytes, held: this.#held + ratios.held * bytes };
  }

  /** No write batch may follow. */
  finish(): void {
    for (const chunk of this.#chunks) chunk.finish(() => this.#unfinished--);
  }

  /** No task of its own may be running. */
  free(): void {
    for (const { writeBatch } of this.#inWork) writeBatch.free();
    for (const chunk of this.#chunks) chunk.free();
  }
}
