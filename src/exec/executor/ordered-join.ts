import type { JoinInput } from '../../compute/join/table.js';
import type { KeyPart } from '../../compute/keys/sort-keys.js';
import { joinAsOf } from '../../ops/join/as-of.js';
import { mergeJoin } from '../../ops/join/merge-join.js';
import { keyed, SortedCursor } from '../../ops/join/sorted-cursor.js';
import { timeOf, waitedFor } from '../metrics/timing.js';
import type { PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import { specOf } from './join.js';
import { type Execution, OperatorChain, onAllThreads } from './operator-chain.js';

/** A join of two sorted inputs, which the calling thread walks side by side. */
export function orderedJoinChain({ run, chainOf }: Execution, plan: PhysicalNode<'ordered join'>): OperatorChain {
  const chains = { left: chainOf(plan.left), right: chainOf(plan.right) };
  const { type, schema: output } = plan;
  const isAsOf = type === 'backward' || type === 'forward';
  const metrics = isAsOf ? run.metrics.add(plan.id, 'join as of') : run.metrics.add(plan.id, 'merge join', 'blocking');
  const context = run.context(metrics);
  const sideOf = (name: 'left' | 'right'): JoinInput => ({
    schema: plan[name].schema,
    keys: plan.keys.map((pair) => pair[name]),
  });
  const sides = { left: sideOf('left'), right: sideOf('right') };
  // The keys of both sides must be laid out alike, whichever can be null.
  const parts = plan.keys.map(
    ({ left, descending, nullsFirst }): KeyPart => ({ type: left.type, nullable: true, descending, nullsFirst }),
  );
  const cursorOf = (name: 'left' | 'right', nulls: 'keep' | 'drop'): SortedCursor =>
    new SortedCursor(keyed(waitedFor(chains[name].start(), context), context, sides[name], parts, nulls), context);

  return new OperatorChain(output, async function* (operators) {
    const [left, right] = [cursorOf('left', 'keep'), cursorOf('right', 'drop')];
    try {
      // Both inputs start first, so that the later operators are granted what their sorts leave.
      if (!(await timeOf(context, async () => left.hasRows()))) return;
      await timeOf(context, async () => right.hasRows());
      run.memory.grant([metrics], PORTIONS['merge join']);
      const joined = isAsOf
        ? joinAsOf(left, right, context, { ...sides, parts, direction: type, output })
        : mergeJoin(left, right, context, specOf({ ...plan, type, build: 'right' }));
      yield* onAllThreads(run, metrics, joined, operators);
    } finally {
      await Promise.all([left.close(), right.close()]);
    }
  });
}
