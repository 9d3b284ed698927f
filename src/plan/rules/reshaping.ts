// How the steps in bound-reshaping.ts take part in pruning columns and narrowing types.

import { childFields, type Field, INT32, namesOf } from '../../types/data-type.js';
import { columnReference, columnsOf, constant } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { type ColumnUsage, noteUsage, SHAPE } from '../bound/usage.js';
import { columnsOfReshaping, type ReshapingStep } from '../nodes/reshaping.js';

type Names = ReadonlySet<string>;

/** The step with only the `needed` columns of its input. `pruneInput` gives an input that has at least some names. */
export function pruneReshaping(step: ReshapingStep, needed: Names, pruneInput: (names: Names) => BoundPlan): BoundPlan {
  const { carried, added } = columnsOfReshaping(step);
  const kept = carried.filter(({ name }) => needed.has(name));
  const input = pruneInput(new Set([...namesOf(kept), ...namesReadBy(step)]));
  if (step.op === 'sample') return { ...step, input, schema: input.schema };
  if (step.op !== 'if empty') return { ...step, input, schema: [...kept, ...added] };
  const rows = step.rows.map((row) => row.filter((_, position) => needed.has(carried[position]!.name)));
  return { ...step, input: project(input, passThrough(kept)), rows, schema: kept };
}

function namesReadBy(step: ReshapingStep): string[] {
  if (step.op === 'expand') return step.variants.flat().flatMap((value) => [...columnsOf(value)]);
  return step.op === 'explode' ? [step.column] : [];
}

/** The step over an input that has no more parts of its nested columns than are `needed`. */
export function narrowReshaping(
  step: ReshapingStep,
  needed: ColumnUsage,
  narrowInput: (used: ColumnUsage) => BoundPlan,
): BoundPlan {
  const fieldOf = ({ schema }: BoundPlan, name: string): Field => schema.find((field) => field.name === name)!;
  const { carried, added } = columnsOfReshaping(step);
  const used = new Map(needed);
  for (const name of namesReadBy(step)) used.set(name, 'whole');
  // Literals have whole types.
  if (step.op === 'if empty') for (const { name } of carried) used.set(name, 'whole');
  const list = step.op === 'explode' ? fieldOf(step.input, step.column) : undefined;
  if (list?.type.kind === 'list') {
    const item: BoundExpression = { op: 'get', args: [columnReference(list), constant('0', INT32)], ...list.type.item };
    used.delete(list.name);
    noteUsage(used, item, needed.get(list.name) ?? SHAPE);
  }
  const input = narrowInput(used);
  const typeOf = (name: string) => fieldOf(input, name).type;
  const schema = [
    ...carried.map((field) => ({ ...field, type: typeOf(field.name) })),
    ...added.map((field) =>
      field.name === list?.name ? { ...field, type: childFields(typeOf(field.name))[0]!.type } : field,
    ),
  ];
  return { ...step, input, schema };
}
