import { namesOf } from '../../types/data-type.js';
import { anyOf, conjunctsOf, connect, isWithin, sizeOf, unlessKnown, weaken } from '../bound/conditions.js';
import { canFail } from '../bound/expressions.js';
import { mapInputs } from '../bound/inputs.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { ALL_CROSS, NONE_CROSS } from '../bound/projections.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { foldCondition } from '../statistics/fold-condition.js';
import { crossingOf, intoUnion } from './crossings.js';
import { routeFilters } from './join-filters.js';
import { applyFilters, compact, distribute, type OrderedFilters } from './ordered-filters.js';

type Conditions = readonly BoundExpression[];

/** Without a bound, the condition for all uses of a shared step could double at each such step below it. */
const MAX_SHARED_NODES = 256;
/** A condition that goes below a shared step also stays above it, so without a bound a long plan would pile them up. */
const MAX_SHARED_CONDITIONS = 64;
/** Each of a scan's filters is a step of its own, so more parts of one condition than this stay together. */
const MAX_SEPARATE_FILTERS = 64;

/**
 * Splits conditions at their `and`s, and moves each part as near to its scan as it can go. A part that can fail is
 * never shown a row that would not have reached it. A shared step loses only rows that none of its uses wants.
 */
export function pushFilters(plan: BoundPlan): BoundPlan {
  return rewriteForNeeds(plan, [], wantedByAny, (tree, conditions, use) => push(tree, [conditions], use));
}

function partsOf(condition: BoundExpression): BoundExpression[] {
  return conjunctsOf(foldCondition(condition));
}

function wantedByAny(uses: readonly Conditions[]): Conditions {
  if (uses.some((conditions) => conditions.length === 0)) return [];
  const either = anyOf(uses);
  return partsOf(either)
    .filter((condition) => sizeOf(condition) <= MAX_SHARED_NODES)
    .slice(0, MAX_SHARED_CONDITIONS);
}

function push(plan: BoundPlan, filters: OrderedFilters, use: UseShared<Conditions>): BoundPlan {
  switch (plan.op) {
    case 'scan': {
      const added = compact(filters).flatMap((parts) =>
        parts.length > MAX_SEPARATE_FILTERS ? [connect('and', parts)] : parts,
      );
      return { ...plan, filters: [...plan.filters, ...added] };
    }
    case 'filter':
      return push(plan.input, [partsOf(plan.condition), ...filters], use);
    case 'join': {
      const { join, left, right, above } = routeFilters(plan, filters);
      return applyFilters({ ...join, left: push(join.left, left, use), right: push(join.right, right, use) }, above);
    }
    case 'ordered join': {
      // Only an as-of join is one this early. Dropping a right row would make another the nearest.
      const onLeft = namesOf(plan.left.schema);
      const placed = distribute(filters, (condition) => (isWithin(condition, onLeft) ? 'left' : undefined));
      const sides = { left: push(plan.left, placed('left'), use), right: push(plan.right, [], use) };
      return applyFilters({ ...plan, ...sides }, placed(undefined));
    }
    case 'union':
      return mapInputs(plan, (input) => {
        const renamed = filters.map((conditions) => intoUnion(plan, input, conditions));
        return push(input, renamed, use);
      });
    case 'outputs':
      return mapInputs(plan, (input) => push(input, [], use));
    case 'shared': {
      const safe = filters.flat().filter((condition) => !canFail(condition));
      return applyFilters(use(plan, safe), filters);
    }
    default: {
      const cross = crossingOf(plan);
      // In a long plan, asking for each condition at each step would take most of this rule's time.
      if (cross === ALL_CROSS) return { ...plan, input: push(plan.input, filters, use) };
      if (cross === NONE_CROSS) return applyFilters({ ...plan, input: push(plan.input, [], use) }, filters);
      const placed = distribute(filters, (condition) => cross(condition) && 'below');
      const below = placed('below').map((conditions) => conditions.flatMap((part) => partsOf(cross(part)!)));
      const above = placed(undefined);
      // What stays above a projection is too large to repeat, and its parts would be too.
      const implied = plan.op === 'project' ? [] : above.flat().flatMap((condition) => weaken(condition, cross));
      if (implied.length > 0) below.push(unlessKnown(implied.flatMap(partsOf), below.flat()));
      return applyFilters({ ...plan, input: push(plan.input, below, use) }, above);
    }
  }
}
