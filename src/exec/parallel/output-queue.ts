import type { Report } from './driver.js';

/** A batch or an error on its way to the consumer. `consumed` gives a batch's lane its credit back. */
export type Output = Extract<Report, { kind: 'batch' | 'error' }> & { readonly consumed?: (bytes: number) => void };

interface Slot {
  readonly outputs: Output[];
  readonly progress: number;
  finished: boolean;
}

/**
 * Puts what lanes put out back in the order of the units. An error takes its turn too, so a run that stops early fails
 * alike on any thread count.
 */
export class OutputQueue {
  /** The `progress` of the last unit that has been taken in full. */
  fraction = 0;
  /** How many units may still get outputs. */
  unfinished = 0;
  /** The units from `#head` on, by index. */
  readonly #slots = new Map<number, Slot>();
  /** What lanes put out after their last unit, such as the states of aggregates. */
  readonly #tail: Output[] = [];
  /** A lane that fails outside any unit has no turn to wait for, and there may be no lane left to bring one about. */
  #urgent: Output | undefined;
  #head = 0;
  #sealed = false;

  /** How many units have not been taken in full. */
  get size(): number {
    return this.#slots.size;
  }

  /** Whether there will be no more units, and all have been taken in full. */
  get pastUnits(): boolean {
    return this.#sealed && this.#slots.size === 0;
  }

  /** Makes a place for the next unit. */
  open(progress: number): void {
    this.#slots.set(this.#head + this.#slots.size, { outputs: [], progress, finished: false });
    this.unfinished++;
  }

  /** Puts an error in the place of the next unit. */
  fail(error: unknown): void {
    const unit = this.#head + this.#slots.size;
    this.open(this.fraction);
    this.add({ kind: 'error', unit, error });
  }

  seal(): void {
    this.#sealed = true;
  }

  /** Returns whether the output may be next. */
  add(output: Output): boolean {
    if (output.unit !== undefined) this.#slots.get(output.unit)!.outputs.push(output);
    else if (output.kind === 'error') this.#urgent ??= output;
    else this.#tail.push(output);
    return output.unit === undefined || output.unit === this.#head;
  }

  finish(unit: number): void {
    this.#slots.get(unit)!.finished = true;
    this.unfinished--;
  }

  /** The next output, if it has arrived. */
  take(): Output | undefined {
    if (this.#urgent) return this.#urgent;
    for (let slot = this.#slots.get(this.#head); slot; slot = this.#slots.get(this.#head)) {
      if (slot.outputs.length > 0 || !slot.finished) return slot.outputs.shift();
      this.fraction = slot.progress;
      this.#slots.delete(this.#head++);
    }
    return this.#sealed ? this.#tail.shift() : undefined;
  }

  /** All outputs that have not been taken. */
  drain(): Output[] {
    return [...this.#slots.values()].flatMap(({ outputs }) => outputs.splice(0)).concat(this.#tail.splice(0));
  }
}
