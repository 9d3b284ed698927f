import type { Field, Schema } from '../../types/data-type.js';
import { argumentsOf } from './expressions.js';
import type { BoundExpression, BoundStep } from './plan.js';

/** The columns that an expression reads, once for each time that it does. */
export function fieldsIn(expression: BoundExpression): Field[] {
  return expression.op === 'column' ? [expression] : argumentsOf(expression).flatMap(fieldsIn);
}

/** What a scan reads from a table: the columns that it puts out, then those that only its filters use, as narrowed. */
export function scanFields({ schema, filters }: BoundStep<'scan'>, table: Schema): Schema {
  const filtered = new Map(filters.flatMap(fieldsIn).map(({ name, type }) => [name, type]));
  for (const { name } of schema) filtered.delete(name);
  const others = table.filter(({ name }) => filtered.has(name));
  return [...schema, ...others.map((field) => ({ ...field, type: filtered.get(field.name)! }))];
}
