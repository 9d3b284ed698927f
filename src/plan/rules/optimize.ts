import type { BoundPlan } from '../bound/plan.js';
import type { Sources } from '../estimates/estimate.js';
import { type Estimator, estimatorFor } from '../nodes/definitions.js';
import { groupBeforeJoins } from './aggregates/group-before-joins.js';
import { simplifyAggregates } from './aggregates/simplify-aggregates.js';
import { chooseBuilds } from './choose-builds.js';
import { dropEmptyInputs } from './drop-empty-inputs.js';
import { dropIdentityProjects } from './drop-identity-projects.js';
import { fetchTopRows } from './fetch-top-rows.js';
import { narrowTypes } from './narrow-types.js';
import { pruneColumns } from './prune-columns.js';
import { pushFilters } from './push-filters.js';
import { pushLimits } from './push-limits.js';
import { reorderJoins } from './reorder-joins.js';
import { reduceBuilds } from './semi-joins/reduce-builds.js';
import { shareScans } from './semi-joins/share-scans.js';
import { useOrder } from './use-order.js';

type Rule = (plan: BoundPlan, estimator: Estimator, sources: Sources, batchRows: number) => BoundPlan;

/**
 * Each rule prepares the next. A filter inside a scan needs none of its output columns, stands in no limit's way and
 * tells a join its size. Joins are quicker to reorder with few columns, and carry other ones afterwards. It is pruning
 * that turns a projection into an identity, and that says how wide a build side would be. A sort that is dropped
 * lets a limit through to the one below. The last rules add semi joins, for which they must know the build sides.
 */
const RULES: readonly Rule[] = [
  pushFilters,
  dropEmptyInputs,
  (plan, _, sources) => simplifyAggregates(plan, sources),
  pruneColumns,
  reorderJoins,
  pruneColumns,
  (plan, estimator, _, batchRows) => groupBeforeJoins(plan, estimator, batchRows),
  narrowTypes,
  dropIdentityProjects,
  useOrder,
  pushLimits,
  chooseBuilds,
  shareScans,
  reduceBuilds,
  fetchTopRows,
];

/**
 * The rules in their order, apart so that other work can run between them. They make a plan that gives the same rows
 * with less work, and in the same order wherever one is promised. It never fails where the original would not.
 * A rewrite that adds steps is made only for inputs that are large beside `batchRows`, the most rows in a batch.
 */
export function optimizations(sources: Sources, batchRows = 0): ((plan: BoundPlan) => BoundPlan)[] {
  const estimator = estimatorFor(sources);
  return RULES.map((rule) => (plan) => rule(plan, estimator, sources, batchRows));
}
