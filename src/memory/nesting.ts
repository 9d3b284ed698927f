// Tells which runs were started by another run's callback or source, however much later.
import { AsyncLocalStorage } from 'node:async_hooks';

interface Parent {
  readonly depth: number;
  isOver: boolean;
}

const parents = new AsyncLocalStorage<Parent>();
let tracked = 0;

/** How many runs the calling code is inside, of those that track their nested runs. */
export function currentDepth(): number {
  const parent = parents.getStore();
  return parent && !parent.isOver ? parent.depth + 1 : 0;
}

/** Passes a run's items through, and makes all the work that produces them count as inside a run of this depth. */
export async function* trackingNested<Item>(
  items: AsyncGenerator<Item, void>,
  depth: number,
): AsyncGenerator<Item, void> {
  const parent = { depth, isOver: false };
  const next = () => parents.run(parent, () => items.next());
  tracked++;
  try {
    yield* { [Symbol.asyncIterator]: () => ({ next, return: () => items.return() }) };
  } finally {
    parent.isOver = true;
    // Before Node 24, a storage that is in use slows every promise in the process.
    if (--tracked === 0) parents.disable();
  }
}
