import type { JoinInput } from '../../compute/join/table.js';
import type { KeyPart } from '../../compute/keys/sort-keys.js';
import { joinAsOf } from '../../ops/join/as-of.js';
import { mergeJoin } from '../../ops/join/merge-join.js';
import { keyed, SortedCursor } from '../../ops/join/sorted-cursor.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { timeOf, waitedFor } from '../metrics/timing.js';
import type { Run } from '../run/run.js';
import { Flow, onAllThreads } from './flow.js';
import { specOf } from './join.js';

/** The part of the free memory that one key's rows may wait in. The steps before and after need the rest. */
const ONE_KEY_SHARE = 1 / 4;

/** A join of two sorted inputs, which the calling thread walks side by side. */
export function orderedJoinFlow(run: Run, plan: BoundStep<'ordered join'>, leftFlow: Flow, rightFlow: Flow): Flow {
  const { type, schema: output } = plan;
  const isAsOf = type === 'backward' || type === 'forward';
  const metrics = isAsOf ? run.addMetrics('join as of') : run.addMetrics('merge join', 'gathering');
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

  return new Flow(run, output, async function* (operators) {
    const left = new SortedCursor(
      keyed(waitedFor(leftFlow.batches(), context), context, sides.left, parts, 'keep'),
      context,
    );
    const right = new SortedCursor(
      keyed(waitedFor(rightFlow.batches(), context), context, sides.right, parts, 'drop'),
      context,
    );
    try {
      // Both inputs start first, so that the later steps are funded from what their sorts leave.
      if (!(await timeOf(context, async () => left.hasRows()))) return;
      await timeOf(context, async () => right.hasRows());
      run.grantMemory([metrics], ONE_KEY_SHARE);
      const joined = isAsOf
        ? joinAsOf(left, right, context, { ...sides, parts, direction: type, output })
        : mergeJoin(left, right, context, specOf({ ...plan, op: 'join', type, build: 'right' }));
      yield* onAllThreads(run, metrics, joined, operators);
    } finally {
      await Promise.all([left.close(), right.close()]);
    }
  });
}
