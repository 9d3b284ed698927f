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

const COUNTERS_SIZE = 8 * COUNTS.length;

/** Counters for the stats, in the heap so that every thread adds to the same ones. */
export class Counters {
  readonly #counts: BigInt64Array;

  /** The address of new counters, which are charged to nobody. The caller releases it. */
  static allocate(allocator: Allocator): Address {
    const address = new Account(allocator, 0).allocate(COUNTERS_SIZE);
    allocator.heap.kernels.fill(address, 0, COUNTERS_SIZE);
    return address;
  }

  constructor({ heap }: Allocator, address: Address) {
    this.#counts = heap.view(BigInt64Array, address, COUNTS.length);
  }

  add(count: Count, amount: number): void {
    Atomics.add(this.#counts, COUNTS.indexOf(count), BigInt(amount));
  }

  get(count: Count): number {
    return Number(Atomics.load(this.#counts, COUNTS.indexOf(count)));
  }
}
