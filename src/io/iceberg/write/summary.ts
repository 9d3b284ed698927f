// A snapshot's summary: what its commit did, and the totals that other engines plan by.
import type { JsonObject } from '../../lakehouse/shapes.js';
import type { WriteMode } from '../../write/folder-layout.js';
import { EntryStatus } from '../manifests.js';

const ROWS_BY_CONTENT = ['records', 'position-deletes', 'equality-deletes'];
const FIGURES = ['data-files', 'delete-files', 'files-size', ...ROWS_BY_CONTENT];

/** The specification calls the loss of these "deleted", and that of the others "removed". */
const DELETED = ['data-files', 'records'];

export class SnapshotSummary {
  readonly #added = new Map<string, number>();
  readonly #removed = new Map<string, number>();

  note(status: EntryStatus, file: JsonObject): void {
    const figures = status === EntryStatus.Added ? this.#added : this.#removed;
    const add = (name: string, amount: unknown): unknown =>
      figures.set(name, (figures.get(name) ?? 0) + Number(amount));
    add(file.content ? 'delete-files' : 'data-files', 1);
    add('files-size', file.file_size_in_bytes);
    add(ROWS_BY_CONTENT[Number(file.content ?? 0)]!, file.record_count);
  }

  /** A total that the `previous` summary lacks stays unknown. */
  finish(mode: WriteMode, previous: ReadonlyMap<string, string> | undefined): Record<string, string> {
    const summary: Record<string, string> = {
      operation: mode.startsWith('overwrite') ? 'overwrite' : 'append',
      'engine-name': 'spillway',
    };
    if (mode === 'overwritePartitions') summary['replace-partitions'] = 'true';
    for (const name of FIGURES) {
      const [added = 0, removed = 0] = [this.#added.get(name), this.#removed.get(name)];
      const kept = previous && mode !== 'overwrite' ? Number(previous.get(`total-${name}`)) - removed : 0;
      if (added > 0) summary[`added-${name}`] = String(added);
      if (removed > 0) summary[`${DELETED.includes(name) ? 'deleted' : 'removed'}-${name}`] = String(removed);
      if (kept >= 0) summary[`total-${name}`] = String(kept + added);
    }
    return summary;
  }
}
