import type { Column } from '../../../compute/column/column.js';
import type { Allocator } from '../../../memory/allocator.js';
import type { Address } from '../../../memory/heap.js';
import { Physical } from '../format.js';
import type { ChunkFormat, ChunkState, DataPage } from './page-encoder.js';
import type { FinalParts, PagesResult, TaskRunner } from './tasks.js';

/** A column chunk with all its parts in the heap. */
export interface EncodedChunk extends FinalParts {
  readonly format: ChunkFormat;
  readonly pages: readonly DataPage[];
}

/** The bytes that some rows have added to a chunk: its pages in the file and in memory, and its dictionary. */
export interface Growth {
  readonly stored: number;
  readonly held: number;
  readonly dictionary: number;
}

/**
 * The calling thread's side of one leaf in one row group. Its tasks run one after another while they build a
 * dictionary, and side by side once they do not.
 */
export class ChunkWriter {
  readonly format: ChunkFormat;
  readonly #allocator: Allocator;
  readonly #tasks: TaskRunner;
  /** Those of each `add`. */
  readonly #pages: (readonly DataPage[])[] = [];
  readonly #waiting: { start(): void; needsAll: boolean }[] = [];
  #running = 0;
  #state: ChunkState;
  #finalParts: FinalParts = { dictionaryPage: undefined, bloomFilter: undefined };

  constructor(allocator: Allocator, tasks: TaskRunner, format: ChunkFormat) {
    this.#allocator = allocator;
    this.#tasks = tasks;
    this.format = format;
    const plain = format.leaf.physical === Physical.BOOLEAN || format.dictionaryBytes === 0;
    this.#state = { dictionary: undefined, plain, coded: 0, runs: 0 };
  }

  /** Whole once `finish` is done. */
  get chunk(): EncodedChunk {
    return { format: this.format, pages: this.#pages.flat(), ...this.#finalParts };
  }

  /** Encodes the next rows, which must stay in the heap until `done`. */
  add(branches: readonly Column[], bytes: number, done: (growth: Growth) => void): void {
    const place = this.#pages.push([]) - 1;
    this.#enqueue(false, () => {
      const task = { format: this.format, state: this.#state, branches };
      this.#tasks.submit('encodePages', task, bytes, (result) => {
        done(this.#adopt(place, result));
        this.#finishTask();
      });
    });
  }

  finish(done: () => void): void {
    this.#enqueue(true, () => {
      const { dictionary } = this.#state;
      const hashes = this.#pages.flat().flatMap((page) => page.hashes ?? []);
      this.#tasks.submit('finishChunk', { format: this.format, dictionary, hashes }, 0, (parts) => {
        this.#finalParts = parts;
        done();
        this.#finishTask();
      });
    });
  }

  /** No task of its own may be running. */
  free(): void {
    const { pages, dictionaryPage, bloomFilter } = this.chunk;
    for (const span of [dictionaryPage, bloomFilter, ...pages, ...pages.map(({ hashes }) => hashes)]) {
      if (span) this.#allocator.release(span.address);
    }
    if (this.#state.dictionary) this.#allocator.release(this.#state.dictionary.block);
  }

  #adopt(place: number, { pages, state }: PagesResult): Growth {
    const sizeOf = (block: Address | undefined): number => (block ? this.#allocator.capacityOf(block) : 0);
    const before = this.#state.dictionary?.block;
    let [stored, held] = [0, 0];
    const dictionary = sizeOf(state.dictionary?.block) - sizeOf(before);
    for (const { address, length, hashes } of pages) {
      stored += length;
      held += sizeOf(address) + sizeOf(hashes?.address);
    }
    if (before) this.#allocator.release(before);
    this.#state = state;
    this.#pages[place] = pages;
    return { stored, held, dictionary };
  }

  #enqueue(needsAll: boolean, start: () => void): void {
    this.#waiting.push({ start, needsAll });
    this.#startTasks();
  }

  #finishTask(): void {
    this.#running--;
    this.#startTasks();
  }

  #startTasks(): void {
    while (this.#waiting[0] && (this.#running === 0 || (this.#state.plain && !this.#waiting[0].needsAll))) {
      this.#running++;
      this.#waiting.shift()!.start();
    }
  }
}
