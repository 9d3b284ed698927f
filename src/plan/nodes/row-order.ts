import { columnReference, columnsOf, replaceColumns } from '../bound/expressions.js';
import { stepsBeneath } from '../bound/inputs.js';
import type { BoundPlan, BoundSortKey } from '../bound/plan.js';
import { type Definition, definitionsOf, passThrough } from '../bound/projections.js';
import { carriedBy } from '../bound/windows.js';
import { bottomUp } from '../post-order.js';

/** The keys that a plan's rows are known to be sorted by, over its own columns. */
export const rowOrderOf = bottomUp(stepsBeneath, findOrder);

function findOrder(plan: BoundPlan): readonly BoundSortKey[] {
  switch (plan.op) {
    case 'scan':
      return across(passThrough(plan.schema), plan.order ?? []);
    case 'sort':
      return plan.keys;
    case 'filter':
    case 'limit':
    case 'shared':
      return rowOrderOf(plan.input);
    case 'project':
      return across(definitionsOf(plan), rowOrderOf(plan.input));
    case 'window':
      return plan.sorted ? across(passThrough(carriedBy(plan)), rowOrderOf(plan.input)) : [];
    case 'ordered join': {
      // The pairs of a key that fills several batches come block by block, and not in the order of their left rows.
      const kept = rowOrderOf(plan.left).slice(0, plan.type === 'inner' ? plan.keys.length : undefined);
      return across(passThrough(plan.schema), kept);
    }
    default:
      return [];
  }
}

/** As many of the first keys as are made of columns that come out unchanged, under their new names. */
function across(definitions: readonly Definition[], keys: readonly BoundSortKey[]): BoundSortKey[] {
  if (keys.length === 0) return [];
  const outputs = new Map(
    definitions.flatMap(([name, source]) =>
      source.op === 'column' ? [[source.name, columnReference({ ...source, name })] as const] : [],
    ),
  );
  const lost = keys.findIndex(({ expression }) => ![...columnsOf(expression)].every((name) => outputs.has(name)));
  return keys
    .slice(0, lost < 0 ? keys.length : lost)
    .map((key) => ({ ...key, expression: replaceColumns(key.expression, (name) => outputs.get(name)!) }));
}
