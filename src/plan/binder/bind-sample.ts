import type { DataType, Schema } from '../../types/data-type.js';
import { findType } from '../../types/nested-types.js';
import { columnReference } from '../bound/expressions.js';
import { inputsOf, mapInputs } from '../bound/inputs.js';
import type { BoundPlan } from '../bound/plan.js';

/** Steps whose order follows from that of their inputs alone. */
const FOLLOWS_INPUT: ReadonlySet<BoundPlan['op']> = new Set([
  'scan',
  'filter',
  'project',
  'limit',
  'sort',
  'union',
  'explode',
  'sample',
  'if empty',
]);

const UNSORTABLE: ReadonlySet<DataType['kind']> = new Set(['null', 'interval', 'variant']);

/** Binds `sample`. It picks rows by their place, so it needs them in an order that threads and memory cannot change. */
export function bindSample(input: BoundPlan, fraction: number, seed: number): BoundPlan {
  return { op: 'sample', input: inFixedOrder(input), fraction, seed, schema: input.schema };
}

/** The plan, with a sort after each step that puts out its rows in no set order. */
function inFixedOrder(plan: BoundPlan): BoundPlan {
  if (FOLLOWS_INPUT.has(plan.op)) return mapInputs(plan, inFixedOrder);
  if (plan.op === 'aggregate') return sortedBy(plan, plan.schema.slice(0, plan.keys.length));
  if (plan.op === 'join' && plan.keepsOrder) return { ...plan, left: inFixedOrder(plan.left) };
  return promisesOrder(plan) ? plan : sortedBy(plan, plan.schema);
}

/** Whether a user may count on the order of the plan's rows, so that sorting them would be wrong. */
function promisesOrder(plan: BoundPlan): boolean {
  if (plan.op === 'scan' || plan.op === 'sort') return true;
  if (plan.op === 'shared') return promisesOrder(plan.input);
  if (plan.op === 'join' && plan.keepsOrder) return promisesOrder(plan.left);
  return FOLLOWS_INPUT.has(plan.op) && inputsOf(plan).some(promisesOrder);
}

function sortedBy(input: BoundPlan, fields: Schema): BoundPlan {
  const keys = fields
    .filter(({ type }) => !findType(type, ({ kind }) => UNSORTABLE.has(kind)))
    .map((field) => ({ expression: columnReference(field), descending: false, nullsFirst: false }));
  return keys.length > 0 ? { op: 'sort', input, keys, schema: input.schema } : input;
}
