import { releaseSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import type { Run } from '../run/run.js';

/** The spillable lists that drivers have delivered to a step, until it is done with them. */
export class Holdings {
  readonly #run: Run;
  readonly #spillables = new Set<SpillableBatches>();

  constructor(run: Run) {
    this.#run = run;
  }

  add(spillables: readonly SpillableBatches[]): readonly SpillableBatches[] {
    for (const spillable of spillables) this.#spillables.add(spillable);
    return spillables;
  }

  release(spillables: Iterable<SpillableBatches>): void {
    for (const spillable of spillables)
      if (this.#spillables.delete(spillable)) releaseSpillable(this.#run.allocator, spillable);
  }

  free(): void {
    this.release(this.#spillables);
  }
}
