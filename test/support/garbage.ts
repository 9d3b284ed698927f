import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
export const collectGarbage: () => void = runInNewContext('gc');

/** Those of the objects that are still reachable, after some rounds of collection and finalization. */
export async function survivors<Value extends object>(references: readonly WeakRef<Value>[]): Promise<Value[]> {
  for (let round = 0; round < 10 && references.some((reference) => reference.deref()); round++) {
    // An object that was dereferenced stays alive until the end of the turn.
    await setImmediate();
    collectGarbage();
  }
  return references.flatMap((reference) => reference.deref() ?? []);
}
