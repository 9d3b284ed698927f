import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import type { Allocator } from '../../memory/allocator.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';

/** The heap's blocks of the rows that drivers have handed to a sink's `merge`, until they are done with. */
export class HeldBlocks extends Freeable {
  readonly #allocator: Allocator;
  readonly #blocks = new Set<Address>();

  constructor(allocator: Allocator) {
    super();
    this.#allocator = allocator;
  }

  add(rows: SpillableBatches): SpillableBatches {
    for (const part of rows.parts) if (typeof part === 'number') this.#blocks.add(part);
    return rows;
  }

  /** Call it once for any rows, since their blocks may then be reused. */
  release({ parts }: SpillableBatches): void {
    for (const part of parts) if (typeof part === 'number' && this.#blocks.delete(part)) this.#allocator.release(part);
  }

  free(): void {
    for (const block of this.#blocks) this.#allocator.release(block);
    this.#blocks.clear();
  }
}
