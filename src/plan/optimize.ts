import type { BoundPlan } from './bound.js';
import { dropIdentityProjects } from './rules/drop-identity-projects.js';
import { narrowTypes } from './rules/narrow-types.js';
import { pruneColumns } from './rules/prune-columns.js';
import { pushFilters } from './rules/push-filters.js';
import { pushLimits } from './rules/push-limits.js';

/**
 * Each rule runs once, and prepares the next: a filter inside a scan needs none of its output columns and stands in no
 * limit's way, and it is pruning that turns a projection into an identity.
 */
const RULES = [pushFilters, pruneColumns, narrowTypes, dropIdentityProjects, pushLimits];

/** A plan that gives the same rows in the same order with less work. It never fails where the original would not. */
export function optimize(plan: BoundPlan): BoundPlan {
  return RULES.reduce((rewritten, rule) => rule(rewritten), plan);
}
