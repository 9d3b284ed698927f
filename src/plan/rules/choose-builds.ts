import { mapInputs } from '../bound/inputs.js';
import { type Join, type JoinSide, OTHER_SIDE } from '../bound/joins.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { rowWidth } from '../estimates/estimate.js';
import { shareMatched } from '../estimates/join-size.js';
import { definitionOf, type Estimator } from '../nodes/definitions.js';
import { crossingOf, intoUnion } from './crossings.js';
import { filterableKeys } from './dynamic-filters.js';
import { sideFor } from './join-filters.js';

/** What a hash table spends on a row beside its values. */
const SLOT_BYTES = 16;
/** Joining or grouping a row takes about as long as putting this many bytes into a table. */
const SPARED_ROW_BYTES = 8;
/** Each join looks no further down than this for work to spare, which keeps a long chain of joins quick to plan. */
const MOST_STEPS = 16;

/** Has each join hold the side that costs less, usually the smaller, and tells joins and groupings how large their tables may be. */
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
    return costOfBuilding(join, 'left') < costOfBuilding(join, 'right') ? 'left' : 'right';
  }

  /** The bytes of the table, less the work that its keys spare the other side as a dynamic filter. */
  function costOfBuilding(join: Join, build: JoinSide): number {
    const probe = OTHER_SIDE[build];
    const sides = { left: estimateOf(join.left), right: estimateOf(join.right) };
    const keys = filterableKeys({ ...join, build }).map((key) => key[probe]);
    const rows = sides[probe].known ? Math.max(0, ...keys.map((key) => rowsReached(join[probe], key, 0))) : 0;
    const spared = rows > 0 ? rows * (1 - shareMatched(join, probe, sides)) : 0;
    return estimatedTableBytes(join[build]) - SPARED_ROW_BYTES * spared;
  }

  /** How many rows go into groupings and come out of joins in a plan, above where a filter on `key` would stand. */
  function rowsReached(plan: BoundPlan, key: BoundExpression, depth: number): number {
    if (
      depth > MOST_STEPS ||
      plan.op === 'scan' ||
      plan.op === 'shared' ||
      plan.op === 'ordered join' ||
      plan.op === 'outputs'
    )
      return 0;
    if (plan.op === 'union')
      return plan.inputs.reduce(
        (sum, input) => sum + rowsReached(input, intoUnion(plan, input, [key])[0]!, depth + 1),
        0,
      );
    if (plan.op === 'join') {
      const side = sideFor(plan, key);
      return side ? estimateOf(plan).rows + rowsReached(plan[side], key, depth + 1) : 0;
    }
    const below = crossingOf(plan)(key);
    if (!below) return 0;
    return (plan.op === 'aggregate' ? estimateOf(plan.input).rows : 0) + rowsReached(plan.input, below, depth + 1);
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
