import type { Kernels } from '../kernels/module.generated.js';
import { Account } from './account.js';
import type { Allocator } from './allocator.js';
import type { Address } from './heap.js';

/** A scan tests `rowsFiltered` rows, then decodes its other columns over `spans` that pass, of `rowsSpanned` rows. */
const COUNTS = [
  'rows',
  'nanoseconds',
  'bytesRead',
  'pagesSkipped',
  'rowsFiltered',
  'rowsSpanned',
  'spans',
  'spilledBytes',
  'extraPasses',
  'emptyRowsSkipped',
  'rowsRejected',
  'formulasEscaped',
] as const;
export type Count = (typeof COUNTS)[number];

const OFFSETS = Object.fromEntries(COUNTS.map((count, index) => [count, 8 * index])) as Record<Count, number>;
const COUNTERS_SIZE = 8 * COUNTS.length;

/** Counters for the stats, in the heap so that every thread adds to the same ones. */
export class Counters {
  readonly #kernels: Kernels;
  readonly #address: Address;

  /** The address of new counters, which are charged to nobody. The caller releases it. */
  static allocate(allocator: Allocator): Address {
    const address = new Account(allocator, 0).allocate(COUNTERS_SIZE);
    allocator.heap.kernels.fill(address, 0, COUNTERS_SIZE);
    return address;
  }

  constructor({ heap }: Allocator, address: Address) {
    this.#kernels = heap.kernels;
    this.#address = address;
  }

  add(count: Count, amount: number): void {
    this.#kernels.addToCounter(this.#address + OFFSETS[count], amount);
  }

  get(count: Count): number {
    return this.#kernels.readCounter(this.#address + OFFSETS[count]);
  }
}
