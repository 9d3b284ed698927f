import { connect } from '../bound/conditions.js';
import { canFail } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';

/**
 * Conditions on their way down, in the order in which they apply. Each inner list came from one filter, and may be
 * evaluated together. A later list sees only the rows that passed the earlier ones.
 */
export type Stages = readonly (readonly BoundExpression[])[];

/** Each stage is a step that holds a batch, and the more steps a plan has, the smaller its batches are. */
const MAX_SEPARATE_STAGES = 16;

/**
 * Finds each condition a place below a step, and returns a function that gives the conditions of a place. Those of
 * `undefined` stay above the step.
 */
export function distribute<Place>(
  stages: Stages,
  placeOf: (condition: BoundExpression) => Place | undefined,
): (place: Place | undefined) => Stages {
  let someStayed = false;
  const places = stages.map((conditions) =>
    conditions.map((condition) => {
      // An earlier condition that stays behind may be what keeps this one from failing.
      const place = someStayed && canFail(condition) ? undefined : placeOf(condition);
      someStayed ||= place === undefined;
      return place;
    }),
  );
  return (place) => stages.map((conditions, stage) => conditions.filter((_, at) => places[stage]![at] === place));
}

/** The stages that have conditions. Of very many, each that cannot fail joins the one before it. */
export function compact(stages: Stages): Stages {
  const given = stages.filter((conditions) => conditions.length > 0);
  if (given.length <= MAX_SEPARATE_STAGES) return given;
  const merged: BoundExpression[][] = [];
  for (const conditions of given) {
    if (merged.length === 0 || conditions.some(canFail)) merged.push([]);
    for (const condition of conditions) merged.at(-1)!.push(condition);
  }
  return merged;
}

/** The plan under a filter for each stage. */
export function applyFilters(plan: BoundPlan, stages: Stages): BoundPlan {
  return compact(stages).reduce<BoundPlan>(
    (input, conditions) => ({ op: 'filter', input, schema: input.schema, condition: connect('and', conditions) }),
    plan,
  );
}
