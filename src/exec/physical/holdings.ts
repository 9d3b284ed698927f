import { type Pile, releasePile } from '../../compute/spill/spillable-batches.js';
import type { Run } from '../run/run.js';

/** The piles that lanes have delivered to a step, until it is done with them. */
export class Holdings {
  readonly #run: Run;
  readonly #piles = new Set<Pile>();

  constructor(run: Run) {
    this.#run = run;
  }

  add(piles: readonly Pile[]): readonly Pile[] {
    for (const pile of piles) this.#piles.add(pile);
    return piles;
  }

  release(piles: Iterable<Pile>): void {
    for (const pile of piles) if (this.#piles.delete(pile)) releasePile(this.#run.allocator, pile);
  }

  free(): void {
    this.release(this.#piles);
  }
}
