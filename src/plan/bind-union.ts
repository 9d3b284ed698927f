import { quote } from '../errors.js';
import type { BoundPlan } from './bound.js';
import { commonType } from './common-type.js';
import { columnReference } from './expressions.js';
import { constant } from './literal-types.js';
import type { LogicalPlan } from './logical.js';
import { inputPlansOf } from './logical-walks.js';
import { invalidPlan } from './mistakes.js';
import { convertExactly } from './operands.js';
import { leavesOf } from './post-order.js';
import { type Definition, project } from './projections.js';
import { type DataType, NULL, typeName } from './types.js';

/** The plans whose rows a union puts out, in order. A union among them gives its own instead, unless it is shared. */
export function membersOfUnion(
  union: LogicalPlan<unknown>,
  shared: { has(plan: LogicalPlan<unknown>): boolean },
): LogicalPlan<unknown>[] {
  return leavesOf(union, (plan) =>
    plan.op === 'union' && (plan === union || !shared.has(plan)) ? inputPlansOf(plan) : undefined,
  );
}

/** Binds a union. Columns match by name and meet in their common type, and are null in an input that lacks them. */
export function bindUnion(plans: readonly BoundPlan[]): BoundPlan {
  const types = new Map<string, DataType>();
  for (const { name, type } of plans.flatMap(({ schema }) => schema)) {
    const before = types.get(name) ?? NULL;
    const common = commonType(before, type);
    if (!common) {
      throw invalidPlan(
        `union() cannot mix ${typeName(before)} and ${typeName(type)} in column ${quote(name)}. Convert one with .cast().`,
      );
    }
    types.set(name, common);
  }
  const inputs = plans.map((plan) => {
    const columns = new Map(plan.schema.map((field) => [field.name, columnReference(field)]));
    const definitions = [...types].map(
      ([name, type]): Definition => [name, convertExactly(columns.get(name) ?? constant(null, NULL), type)],
    );
    return project(plan, definitions);
  });
  const schema = [...types].map(([name, type], position) => ({
    name,
    type,
    nullable: inputs.some((input) => input.schema[position]!.nullable),
  }));
  return { op: 'union', inputs, schema };
}
