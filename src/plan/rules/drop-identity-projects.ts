import { mapInputs } from '../bound/inputs.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { rewriteTrees } from '../bound/shared.js';

/** Removes projections that put out exactly their input, as a `select` does once the scan reads only its columns. */
export function dropIdentityProjects(plan: BoundPlan): BoundPlan {
  return rewriteTrees(plan, drop);
}

function drop(plan: BoundPlan): BoundPlan {
  return plan.op === 'project' && isIdentity(plan) ? drop(plan.input) : mapInputs(plan, drop);
}

function isIdentity({ input, expressions, schema }: BoundStep<'project'>): boolean {
  return (
    schema.length === input.schema.length &&
    input.schema.every(({ name, nullable }, index) => {
      const expression = expressions[index]!;
      const field = schema[index]!;
      return (
        field.name === name && field.nullable === nullable && expression.op === 'column' && expression.name === name
      );
    })
  );
}
