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

/** Gives a function that stores the long `isIn` lists of a plan until the run closes. Equal lists are stored once. */
export function longListStorer(run: Run): (plan: BoundPlan) => Promise<void> {
  const stored = new Map<string, Parameters<LongList['setStored']>>();

  async function store(list: LongList): Promise<Parameters<LongList['setStored']>> {
    const { account, pause } = run.context(run.metrics.add(NO_NODE, 'isIn list'));
    const memory = new ListStore(account, list);
    run.defer(() => memory.free());
    const result: Parameters<LongList['setStored']> = [
      await runWithPauses(memory.fill(), pause),
      await runWithPauses(memory.sort(), pause),
    ];
    run.memory.reservedBytes += account.used;
    return result;
  }

  return async (plan) => {
    const expressions = postOrder([plan], stepsBeneath).flatMap((step) =>
      expressionsOf(step).filter((root) => 'args' in root),
    );
    for (const node of postOrder(expressions, argumentsOf)) {
      if (node.op !== 'isIn' || !isLong(node.values)) continue;
      const list = node.values;
      if (!stored.has(list.id)) stored.set(list.id, await store(list));
      list.setStored(...stored.get(list.id)!);
    }
  };
}
