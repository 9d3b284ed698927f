import type { Report } from './driver.js';

/** A batch, a notice or an error on its way to the consumer. `consumed` gives its driver its credit back. */
export type DriverOutput = Extract<Report, { kind: 'batch' | 'notice' | 'error' }> & {
  readonly consumed?: (bytes: number) => void;
};

interface Slot {
  readonly outputs: DriverOutput[];
  readonly progress: number;
  finished: boolean;
}

/**
 * Puts what drivers put out back in the order of the splits. An error takes its turn too, so a run that stops early
 * fails alike on any thread count.
 */
export class OutputQueue {
  /** The `progress` of the last split that has been taken in full. */
  fraction = 0;
  /** How many splits may still get outputs. */
  unfinished = 0;
  /** The splits from `#head` on, by index. */
  readonly #slots = new Map<number, Slot>();
  /** What drivers put out after their last split, such as the states of aggregates. */
  readonly #tail: DriverOutput[] = [];
  /** An error from outside any split. It goes first, since no driver may be left to finish the splits. */
  #urgent: DriverOutput | undefined;
  #head = 0;
  #sealed = false;

  /** How many splits have not been taken in full. */
  get size(): number {
    return this.#slots.size;
  }

  /** Whether there will be no more splits, and all have been taken in full. */
  get pastSplits(): boolean {
    return this.#sealed && this.#slots.size === 0;
  }

  /** Makes a place for the next split. */
  open(progress: number): void {
    this.#slots.set(this.#head + this.#slots.size, { outputs: [], progress, finished: false });
    this.unfinished++;
  }

  /** Puts an error in the place of the next split. */
  fail(error: unknown): void {
    const split = this.#head + this.#slots.size;
    this.open(this.fraction);
    this.add({ kind: 'error', split, error });
  }

  seal(): void {
    this.#sealed = true;
  }

  /** Returns whether the output may be next. */
  add(output: DriverOutput): boolean {
    if (output.split !== undefined) this.#slots.get(output.split)!.outputs.push(output);
    else if (output.kind === 'error') this.#urgent ??= output;
    else this.#tail.push(output);
    return output.split === undefined || output.split === this.#head;
  }

  finish(split: number): void {
    this.#slots.get(split)!.finished = true;
    this.unfinished--;
  }

  /** The next output, if it has arrived. */
  take(): DriverOutput | undefined {
    if (this.#urgent) return this.#urgent;
    for (let slot = this.#slots.get(this.#head); slot; slot = this.#slots.get(this.#head)) {
      if (slot.outputs.length > 0 || !slot.finished) return slot.outputs.shift();
      this.fraction = slot.progress;
      this.#slots.delete(this.#head++);
    }
    return this.#sealed ? this.#tail.shift() : undefined;
  }

  /** All outputs that have not been taken. */
  drain(): DriverOutput[] {
    return [...this.#slots.values()].flatMap(({ outputs }) => outputs.splice(0)).concat(this.#tail.splice(0));
  }
}
