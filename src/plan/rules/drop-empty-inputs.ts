import { namesOf } from '../../types/data-type.js';
import { conjunctsOf } from '../bound/conditions.js';
import { columnReference, constant } from '../bound/expressions.js';
import { type Join, keepsUnmatched, OTHER_SIDE, SIDES } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, project } from '../bound/projections.js';
import { rewriteSteps } from '../bound/shared.js';

/** Removes the inputs of unions and joins that no row can come from, and keeps the steps above such inputs from running. */
export function dropEmptyInputs(root: BoundPlan): BoundPlan {
  return rewriteSteps(root, (step) => {
    if (step.op === 'union') return withoutEmptyInputs(step);
    return step.op === 'join' ? withoutEmptySide(step) : step;
  });
}

const isFalse = (condition: BoundExpression): boolean => condition.op === 'literal' && condition.value !== true;

/** It does not look into unions and joins, which have been rewritten by the time that it meets them. */
function isEmpty(plan: BoundPlan): boolean {
  switch (plan.op) {
    case 'scan':
      return plan.filters.some(isFalse);
    case 'filter':
      return conjunctsOf(plan.condition).some(isFalse) || isEmpty(plan.input);
    case 'limit':
      return plan.count === 0 || isEmpty(plan.input);
    case 'aggregate':
      return plan.keys.length > 0 && isEmpty(plan.input);
    case 'project':
    case 'sort':
    case 'window':
    case 'explode':
      return isEmpty(plan.input);
    default:
      return false;
  }
}

function withoutEmptyInputs(union: BoundStep<'union'>): BoundPlan {
  const inputs = union.inputs.filter((input) => !isEmpty(input));
  if (inputs.length > 1) return inputs.length < union.inputs.length ? { ...union, inputs } : union;
  const input = inputs[0] ?? union.inputs[0]!;
  const columns = union.schema.map(
    ({ name, nullable }, position): Definition => [name, { ...columnReference(input.schema[position]!), nullable }],
  );
  return { ...project(input, columns), schema: union.schema };
}

function withoutEmptySide(join: Join): BoundPlan {
  const empty = SIDES.find((side) => isEmpty(join[side]));
  if (!empty || (join.type === 'mark' && empty === 'right')) return join;
  const other = OTHER_SIDE[empty];
  if (!keepsUnmatched(join.type, other)) return { op: 'limit', input: join, schema: join.schema, count: 0, offset: 0 };
  const kept = namesOf(join[other].schema);
  return project(
    join[other],
    join.schema.map((field) => [
      field.name,
      kept.has(field.name) ? columnReference(field) : constant(null, field.type),
    ]),
  );
}
