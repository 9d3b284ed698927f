import type { BoundExpression, BoundStep } from './bound.js';
import { argumentsOf } from './expressions.js';
import type { DataType, Schema } from './types.js';

/** What a scan reads from a table: the columns that it puts out, then those that only its filters use, as narrowed. */
export function scanFields({ schema, filters }: BoundStep<'scan'>, table: Schema): Schema {
  const filtered = new Map<string, DataType>();
  const visit = (node: BoundExpression): void => {
    if (node.op === 'column') filtered.set(node.name, node.type);
    argumentsOf(node).forEach(visit);
  };
  filters.forEach(visit);
  for (const { name } of schema) filtered.delete(name);
  const others = table.filter(({ name }) => filtered.has(name));
  return [...schema, ...others.map((field) => ({ ...field, type: filtered.get(field.name)! }))];
}
