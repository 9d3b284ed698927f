import type { BoundPlan, BoundStep } from '../bound.js';

/** Removes projections that put out exactly their input, as a `select` does once the scan reads only its columns. */
export function dropIdentityProjects(plan: BoundPlan): BoundPlan {
  if (plan.op === 'scan') return plan;
  const input = dropIdentityProjects(plan.input);
  return plan.op === 'project' && isIdentity(plan) ? input : { ...plan, input };
}

function isIdentity({ input, expressions, schema }: BoundStep<'project'>): boolean {
  return (
    schema.length === input.schema.length &&
    input.schema.every(({ name }, index) => {
      const expression = expressions[index]!;
      return schema[index]!.name === name && expression.op === 'column' && expression.name === name;
    })
  );
}
