// Replays the file actions of a Delta log, where the newest action on each file decides.
//
// One pass over the commits notes the place of that action for each file that they name. A second streams the checkpoint
// and the commits, and keeps the actions that were not overruled. If the notes would not fit their part of the budget, the
// files are divided by hash, and both passes are made for each part.
import { DIGEST_ENTRY_BYTES, digestOf } from '../lakehouse/digests.js';
import { asObject, asText, type JsonObject } from '../lakehouse/shapes.js';
import type { TableStore } from '../lakehouse/table-store.js';
import { ListMemory } from '../store/file-list.js';
import { type ActionFilter, actionsIn, type DeltaAction } from './actions.js';
import { absolutePath, type DeltaLog } from './log.js';

/** The part of the run's memory that the notes may take. */
const NOTES_SHARE = 1 / 4;

/** A file is known by its path together with its deletion vector, so one commit may remove and add the same path. */
function identityOf({ root }: DeltaLog, { path, deletionVector }: JsonObject): string {
  const file = absolutePath(root, asText(path, "A file's path"));
  if (!deletionVector) return digestOf(file);
  const { storageType, pathOrInlineDv, offset } = asObject(deletionVector, 'A deletion vector');
  return digestOf(JSON.stringify([file, storageType, pathOrInlineDv, offset ?? null]));
}

/** The file actions of the filter's kinds that stand, roughly from the oldest on. */
export async function* replayFiles(
  store: TableStore,
  log: DeltaLog,
  filter: ActionFilter,
): AsyncGenerator<readonly DeltaAction[], void> {
  const { budget } = store.context;
  const parts = Math.ceil((log.commitActions * DIGEST_ENTRY_BYTES) / (NOTES_SHARE * budget.fairShare())) || 1;
  const inCommits = () => actionsIn(store, log.commits, { kinds: ['add', 'remove'] });
  for (let part = 0; part < parts; part++) {
    const isInPart = (digest: string): boolean => (256 * digest.charCodeAt(0) + digest.charCodeAt(1)) % parts === part;
    const memory = new ListMemory(budget.account);
    try {
      const newest = new Map<string, number>();
      let place = 0;
      for await (const actions of inCommits()) {
        const before = newest.size;
        for (const { body } of actions) {
          const identity = identityOf(log, body);
          if (isInPart(identity)) newest.set(identity, place);
          place++;
        }
        memory.grow((newest.size - before) * DIGEST_ENTRY_BYTES);
      }

      const stands = ({ body }: DeltaAction): boolean => {
        if (place === 0) return part === 0;
        const identity = identityOf(log, body);
        return isInPart(identity) && !newest.has(identity);
      };
      for await (const actions of actionsIn(store, [...log.checkpoint, ...log.sidecars], filter))
        yield actions.filter(stands);

      const places = Float64Array.from(newest.values()).sort();
      newest.clear();
      let [next, first] = [0, 0];
      for await (const actions of places.length > 0 ? inCommits() : []) {
        const standing: DeltaAction[] = [];
        for (; places[next]! < first + actions.length; next++) standing.push(actions[places[next]! - first]!);
        first += actions.length;
        yield standing.filter(({ kind }) => filter.kinds.includes(kind));
      }
    } finally {
      memory.close();
    }
  }
}
