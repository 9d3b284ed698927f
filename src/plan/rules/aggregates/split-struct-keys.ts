import { childFields, namesOf } from '../../../types/data-type.js';
import { aggregatesOf, groupBy, keysOf } from '../../bound/aggregates.js';
import { columnReference } from '../../bound/expressions.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../../bound/plan.js';
import { type Definition, passThrough, project } from '../../bound/projections.js';
import { freshName } from '../../fresh-name.js';
import { bindField } from '../../typing/access.js';

/** A struct that can be null differs from one whose fields all are. */
function isSplit({ type, nullable }: BoundExpression): boolean {
  return type.kind === 'struct' && type.fields.length > 0 && !nullable;
}

/**
 * Groups by the fields of a struct, and builds the struct again for each group. A struct as a key is encoded as bytes
 * for each row, whereas its fields may be dictionary codes and small integers that need no hashing.
 */
export function splitStructKeys(step: BoundStep<'aggregate'>): BoundPlan {
  if (!step.keys.some(isSplit)) return step;
  const taken = new Set(namesOf([...step.input.schema, ...step.schema]));
  const fields: Definition[] = [];
  const keys: Definition[] = [];
  const columns = new Map(passThrough(step.schema));
  for (const [name, key] of keysOf(step)) {
    if (!isSplit(key)) {
      keys.push([name, key]);
      continue;
    }
    const args = childFields(key.type).map((field) => {
      const value = bindField(key, field.name);
      const column = { name: freshName(`${name}_${field.name}`, taken), type: value.type, nullable: value.nullable };
      fields.push([column.name, value]);
      keys.push([column.name, columnReference(column)]);
      return columnReference(column);
    });
    columns.set(name, { op: 'call', fn: 'struct', args, options: {}, canFail: false, type: key.type, nullable: false });
  }
  const input = project(step.input, [...passThrough(step.input.schema), ...fields]);
  return project(groupBy(input, keys, aggregatesOf(step)), [...columns]);
}
