import { mapInputs } from '../bound/inputs.js';
import type { Join, JoinSide } from '../bound/joins.js';
import type { BoundPlan } from '../bound/plan.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { rowWidth } from '../estimates/estimate.js';
import { definitionOf, type Estimator } from '../nodes/definitions.js';

/** What a hash table spends on a row beside its values. */
const SLOT_BYTES = 16;

/** Has each join hold its smaller side in the table, and tells joins and groupings how large their tables may be. */
export function chooseBuilds(root: BoundPlan, estimateOf: Estimator): BoundPlan {
  /** Infinite for a stream, which is then built only beside another. */
  function estimatedTableBytes(plan: BoundPlan): number {
    const estimate = estimateOf(plan);
    return estimate.known ? Math.round(estimate.rows * (rowWidth(estimate, plan.schema) + SLOT_BYTES)) : Infinity;
  }

  function sized(plan: BoundPlan): { estimatedBytes?: number } {
    const estimatedBytes = estimatedTableBytes(plan);
    return estimatedBytes < Infinity ? { estimatedBytes } : {};
  }

  function buildSide(join: Join): JoinSide {
    if (join.type === 'mark' || join.keepsOrder) return 'right';
    return estimatedTableBytes(join.left) < estimatedTableBytes(join.right) ? 'left' : 'right';
  }

  /** `orderShows` is whether the result depends on the order of this step's rows. */
  function visit(plan: BoundPlan, orderShows: boolean, use: UseShared<boolean>): BoundPlan {
    if (plan.op === 'shared') return use(plan, orderShows);
    if (plan.op === 'join') {
      // Keeping the order costs a sort if the join spills, so it is dropped where nothing would show it.
      const join = plan.keepsOrder ? { ...plan, keepsOrder: orderShows } : plan;
      const build = buildSide(join);
      const left = visit(plan.left, join.keepsOrder === true, use);
      return { ...join, left, right: visit(plan.right, false, use), build, ...sized(plan[build]) };
    }
    const { seesOrder, followsInput } = definitionOf(plan);
    const showsBelow = seesOrder(plan) || (orderShows && followsInput);
    const step = mapInputs(plan, (input) => visit(input, showsBelow, use));
    return step.op === 'aggregate' && step.keys.length > 0 ? { ...step, ...sized(plan) } : step;
  }

  return rewriteForNeeds(root, true, (uses) => uses.includes(true), visit);
}
