import { checkReadable, faultOf } from '../../types/unreadable.js';
import { postOrder } from '../post-order.js';
import { stepsBeneath } from './inputs.js';
import type { BoundExpression, BoundPlan } from './plan.js';
import { fieldsIn } from './scan-fields.js';

/** Fails if an expression gives a column or a field that cannot be read. A struct may still have such a field. */
export function requireReadable(expression: BoundExpression): BoundExpression {
  const fault = faultOf(expression.type);
  if (fault) throw fault;
  return expression;
}

/** Fails if a scan is left with something that cannot be read, once the rules have dropped all that is not used. */
export function checkScans(plan: BoundPlan): BoundPlan {
  const scanned = postOrder([plan], stepsBeneath).flatMap((step) =>
    step.op === 'scan' ? [...step.schema, ...step.filters.flatMap(fieldsIn)] : [],
  );
  const results = plan.op === 'outputs' ? plan.inputs : [plan];
  for (const { type } of [...scanned, ...results.flatMap(({ schema }) => schema)]) checkReadable(type);
  return plan;
}
