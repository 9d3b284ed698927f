import type { DataType, Schema } from '../../types/data-type.js';
import { findType } from '../../types/nested-types.js';
import { columnReference } from '../bound/expressions.js';
import { mapInputs, stepsBeneath } from '../bound/inputs.js';
import type { BoundPlan } from '../bound/plan.js';
import { sortBy } from '../bound/sorts.js';
import { definitionOf } from '../nodes/definitions.js';

const UNSORTABLE: ReadonlySet<DataType['kind']> = new Set(['null', 'interval', 'variant']);

/**
 * The plan, with a sort after each step that puts out its rows in no set order. A step that picks rows by their
 * position needs this, if threads and memory are not to change its result.
 */
export function inFixedOrder(plan: BoundPlan): BoundPlan {
  // The input of a shared step has other uses, so it is left as it is.
  if (plan.op !== 'shared' && definitionOf(plan).followsInput) return mapInputs(plan, inFixedOrder);
  if (plan.op === 'aggregate') return sortedBy(plan, plan.schema.slice(0, plan.keys.length));
  if (plan.op === 'join' && plan.keepsOrder) return { ...plan, left: inFixedOrder(plan.left) };
  return promisesOrder(plan) ? plan : sortedBy(plan, plan.schema);
}

/** Whether a user may count on the order of the plan's rows, so that sorting them would be wrong. */
function promisesOrder(plan: BoundPlan): boolean {
  if (plan.op === 'scan' || plan.op === 'sort') return true;
  if (plan.op === 'join' && plan.keepsOrder) return promisesOrder(plan.left);
  return definitionOf(plan).followsInput && stepsBeneath(plan).some(promisesOrder);
}

function sortedBy(input: BoundPlan, fields: Schema): BoundPlan {
  const sortable = fields.filter(({ type }) => !findType(type, ({ kind }) => UNSORTABLE.has(kind)));
  return sortBy(input, sortable.map(columnReference));
}
