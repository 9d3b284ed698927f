import { connect, filterBy } from '../bound/conditions.js';
import { canFail } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';

/**
 * Conditions on their way down, in the order in which they apply. Each inner list came from one filter, and may be
 * evaluated together. A later list sees only the rows that passed the earlier ones.
 */
export type OrderedFilters = readonly (readonly BoundExpression[])[];

/** Each filter is a step that holds a batch, and the more steps a plan has, the smaller its batches are. */
const MAX_SEPARATE_STEPS = 16;

/**
 * Finds each condition a place below a step, and returns a function that gives the conditions of a place. Those of
 * `undefined` stay above the step.
 */
export function distribute<Place>(
  filters: OrderedFilters,
  placeOf: (condition: BoundExpression) => Place | undefined,
): (place: Place | undefined) => OrderedFilters {
  let someStayed = false;
  const places = filters.map((conditions) =>
    conditions.map((condition) => {
      // An earlier condition that stays behind may be what keeps this one from failing.
      const place = someStayed && canFail(condition) ? undefined : placeOf(condition);
      someStayed ||= place === undefined;
      return place;
    }),
  );
  return (place) => filters.map((conditions, filter) => conditions.filter((_, at) => places[filter]![at] === place));
}

/** The filters that have conditions. Of very many, each that cannot fail joins the one before it. */
export function compact(filters: OrderedFilters): OrderedFilters {
  const given = filters.filter((conditions) => conditions.length > 0);
  if (given.length <= MAX_SEPARATE_STEPS) return given;
  const merged: BoundExpression[][] = [];
  for (const conditions of given) {
    if (merged.length === 0 || conditions.some(canFail)) merged.push([]);
    for (const condition of conditions) merged.at(-1)!.push(condition);
  }
  return merged;
}

/** The plan under a step for each filter. */
export function applyFilters(plan: BoundPlan, filters: OrderedFilters): BoundPlan {
  return compact(filters).reduce((input, conditions) => filterBy(input, connect('and', conditions)), plan);
}
