import { choosesRow } from '../bound/aggregates.js';
import { mapInputs } from '../bound/inputs.js';
import type { Join, JoinSide } from '../bound/joins.js';
import type { BoundPlan } from '../bound/plan.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { rowWidth } from '../estimates/estimate.js';
import type { Estimator } from '../estimates/estimator.js';

/** What a hash table spends on a row beside its values. */
const SLOT_BYTES = 16;
/** These put out the same rows in whatever order they get them. A limit, a sample or a window does not. */
const BLIND_TO_ORDER = new Set<BoundPlan['op']>(['filter', 'project', 'sort', 'union']);

/** Has each join hold its smaller side in the table, and tells joins and groupings how large their tables may be. */
export function chooseBuilds(root: BoundPlan, estimator: Estimator): BoundPlan {
  /** Infinite for a stream, which is then built only beside another. */
  function tableBytes(plan: BoundPlan): number {
    const estimate = estimator.of(plan);
    return estimate.known ? Math.round(estimate.rows * (rowWidth(estimate, plan.schema) + SLOT_BYTES)) : Infinity;
  }

  function sized(plan: BoundPlan): { estimatedBytes?: number } {
    const estimatedBytes = tableBytes(plan);
    return estimatedBytes < Infinity ? { estimatedBytes } : {};
  }

  function buildSide(join: Join): JoinSide {
    if (join.type === 'mark' || join.keepsOrder) return 'right';
    return tableBytes(join.left) < tableBytes(join.right) ? 'left' : 'right';
  }

  /** `orderShows` is whether the result depends on the order of this step's rows. */
  function visit(plan: BoundPlan, orderShows: boolean, use: UseShared<boolean>): BoundPlan {
    switch (plan.op) {
      case 'shared':
        return use(plan, orderShows);
      case 'join': {
        // Keeping the order costs a sort if the join spills, so it is dropped where nothing would show it.
        const join = plan.keepsOrder ? { ...plan, keepsOrder: orderShows } : plan;
        const build = buildSide(join);
        const left = visit(plan.left, join.keepsOrder === true, use);
        return { ...join, left, right: visit(plan.right, false, use), build, ...sized(plan[build]) };
      }
      case 'ordered join':
        return mapInputs(plan, (input) => visit(input, true, use));
      case 'aggregate': {
        const followsOrder = plan.aggregates.some((aggregate) => choosesRow(aggregate) || aggregate.fn === 'list');
        return { ...plan, input: visit(plan.input, followsOrder, use), ...(plan.keys.length > 0 && sized(plan)) };
      }
      default:
        return mapInputs(plan, (input) => visit(input, orderShows || !BLIND_TO_ORDER.has(plan.op), use));
    }
  }

  return rewriteForNeeds(root, true, (uses) => uses.includes(true), visit);
}
