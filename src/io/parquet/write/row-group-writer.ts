import type { Allocator } from '../../../memory/allocator.js';
import { ChunkWriter, type EncodedChunk } from './chunk-writer.js';
import { branchOf } from './levels.js';
import type { ChunkFormat } from './page-encoder.js';
import type { Stripe } from './stripe.js';
import type { TaskRunner } from './tasks.js';

/** The size of a stripe once it is encoded, in the file and in memory, over that of its rows. */
export interface Ratios {
  readonly stored: number;
  readonly held: number;
}

interface StripeInWork {
  readonly stripe: Stripe;
  tasksLeft: number;
  stored: number;
  held: number;
  dictionaries: number;
}

/** One row group, which is kept in memory, encoded, until it is whole. */
export class RowGroupWriter {
  rows = 0;
  readonly #formats: readonly ChunkFormat[];
  readonly #chunks: readonly ChunkWriter[];
  readonly #inWork: StripeInWork[] = [];
  #stored = 0;
  #held = 0;
  #unsealed: number;

  constructor(allocator: Allocator, tasks: TaskRunner, formats: readonly ChunkFormat[]) {
    this.#formats = formats;
    this.#chunks = formats.map((format) => new ChunkWriter(allocator, tasks, format));
    this.#unsealed = formats.length;
  }

  get stripesInWork(): number {
    return this.#inWork.length;
  }

  get oldestIsDone(): boolean {
    return this.#inWork[0]!.tasksLeft === 0;
  }

  get isSealed(): boolean {
    return this.#unsealed === 0;
  }

  get chunks(): EncodedChunk[] {
    return this.#chunks.map(({ chunk }) => chunk);
  }

  /** Takes over a stripe, and starts to encode it. */
  add(stripe: Stripe): void {
    const work = { stripe, tasksLeft: this.#chunks.length, stored: 0, held: 0, dictionaries: 0 };
    this.#inWork.push(work);
    this.rows += stripe.rows;
    stripe.close();
    const columns = this.#formats.map(({ leaf: { steps } }, leaf) => ({
      leaf,
      steps,
      column: stripe.columns[steps[0]!.position]!,
    }));
    // The largest go first, so that the threads finish together.
    for (const { leaf, steps, column } of columns.sort((left, right) => right.column.bytes - left.column.bytes)) {
      const branches = column.runs.map((run) => branchOf(run, steps));
      this.#chunks[leaf]!.add(branches, column.bytes, ({ stored, held, dictionary }) => {
        work.stored += stored;
        work.held += held;
        work.dictionaries += dictionary;
        work.tasksLeft--;
      });
    }
  }

  /** Lets go of the oldest stripe, which must be done. Sizes count only from here, so timing never moves a cut. */
  collect(): Ratios {
    const { stripe, stored, held, dictionaries } = this.#inWork.shift()!;
    this.#stored += stored;
    this.#held += held + dictionaries;
    stripe.free();
    return { stored: stored / stripe.bytes, held: held / stripe.bytes };
  }

  /** Its size in the file and in memory, once the stripes in work and `more` bytes of rows are encoded. */
  forecast(ratios: Ratios, more = 0): { stored: number; held: number } {
    const bytes = this.#inWork.reduce((sum, { stripe }) => sum + stripe.bytes, more);
    return { stored: this.#stored + ratios.stored * bytes, held: this.#held + ratios.held * bytes };
  }

  /** No stripe may follow. */
  seal(): void {
    for (const chunk of this.#chunks) chunk.seal(() => this.#unsealed--);
  }

  /** No task of its own may be running. */
  free(): void {
    for (const { stripe } of this.#inWork) stripe.free();
    for (const chunk of this.#chunks) chunk.free();
  }
}
