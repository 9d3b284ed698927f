import { ListStore } from '../compute/expression/stored-list.js';
import { argumentsOf } from '../plan/bound/expressions.js';
import { stepsBeneath } from '../plan/bound/inputs.js';
import type { BoundPlan } from '../plan/bound/plan.js';
import { isLong, type LongList } from '../plan/literals/long-list.js';
import { expressionsOf } from '../plan/nodes/definitions.js';
import { postOrder } from '../plan/post-order.js';
import { runWithPauses } from '../streams/run-with-pauses.js';
import { NO_NODE } from './metrics/run-metrics.js';
import type { Run } from './run/run.js';

/** Stores the long `isIn` lists of a plan until the run closes. `stored` has those of the run so far, by their ids. */
export async function storeLongLists(run: Run, plan: BoundPlan, stored: Map<string, LongList>): Promise<void> {
  const roots = postOrder([plan], stepsBeneath).flatMap((step) => expressionsOf(step).filter((root) => 'args' in root));
  for (const node of postOrder(roots, argumentsOf)) {
    if (node.op !== 'isIn' || !isLong(node.values)) continue;
    const [list, equal] = [node.values, stored.get(node.values.id)];
    if (equal) list.setStored(equal.stored!, equal.ascending!);
    else stored.set(list.id, await storeLongList(run, list));
  }
}

/** Stores one list until the run closes. */
export async function storeLongList(run: Run, list: LongList): Promise<LongList> {
  const { account, pause } = run.context(run.metrics.add(NO_NODE, 'isIn list'));
  const memory = new ListStore(account, list);
  run.defer(() => memory.free());
  list.setStored(await runWithPauses(memory.fill(), pause), await runWithPauses(memory.sort(), pause));
  run.memory.reservedBytes += account.used;
  return list;
}
