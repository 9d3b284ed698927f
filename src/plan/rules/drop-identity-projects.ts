import type { Field } from '../../types/data-type.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { rewriteSteps } from '../bound/shared.js';

/** Removes projections that put out exactly their input, as a `select` does once the scan reads only its columns. */
export function dropIdentityProjects(plan: BoundPlan): BoundPlan {
  return rewriteSteps(plan, (step) => (step.op === 'project' && isIdentity(step) ? step.input : step));
}

function isIdentity({ input, expressions, schema }: BoundStep<'project'>): boolean {
  const isKept = ({ name, nullable }: Field, index: number): boolean => {
    const [expression, field] = [expressions[index]!, schema[index]!];
    return field.name === name && field.nullable === nullable && expression.op === 'column' && expression.name === name;
  };
  return schema.length === input.schema.length && input.schema.every(isKept);
}
