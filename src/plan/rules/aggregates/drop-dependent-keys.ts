import { equalsAreAlike } from '../../../types/nested-types.js';
import { aggregatesOf, groupBy, keysOf } from '../../bound/aggregates.js';
import { isWithin } from '../../bound/conditions.js';
import { columnReference, replaceColumns } from '../../bound/expressions.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../../bound/plan.js';
import { type Definition, definitionsOf, project } from '../../bound/projections.js';

/** Computes a key that is constant, or that follows from other keys, once for each group instead of grouping by it. */
export function dropDependentKeys(step: BoundStep<'aggregate'>): BoundPlan {
  if (step.keys.length < 2 || step.input.op !== 'project') return step;
  const definitions = new Map(definitionsOf(step.input));
  const sources = step.keys.map((key) => (key.op === 'column' ? definitions.get(key.name) : undefined));
  // The keys that are plain columns beneath the projection, by their names there.
  const plain = new Map<string, BoundExpression>();
  for (const [position, source] of sources.entries()) {
    if (source?.op === 'column' && equalsAreAlike(source.type))
      plain.set(source.name, columnReference(step.schema[position]!));
  }
  const dependent = new Map<string, BoundExpression>();
  for (const [position, source] of sources.entries()) {
    if (source && source.op !== 'column' && equalsAreAlike(source.type) && isWithin(source, plain))
      dependent.set(step.schema[position]!.name, replaceColumns(source, plain));
  }
  // Without any key, even no input would give a row.
  if (dependent.size === step.keys.length) dependent.delete(step.schema[0]!.name);
  if (dependent.size === 0) return step;
  const keys = keysOf(step).filter(([name]) => !dependent.has(name));
  const columns = step.schema.map(
    (field): Definition => [field.name, dependent.get(field.name) ?? columnReference(field)],
  );
  return project(groupBy(step.input, keys, aggregatesOf(step)), columns);
}
