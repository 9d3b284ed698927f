import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { commonType } from '../../types/common-type.js';
import { type DataType, NULL, typeName } from '../../types/data-type.js';
import { constant } from '../bound/expressions.js';
import type { BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import type { LogicalPlan } from '../logical/plan.js';
import { leavesOf } from '../post-order.js';
import { convertExactly } from '../typing/operands.js';
import { undeclaredInUnion, withUndeclared } from './columns/undeclared-columns.js';
import { inputPlansOf } from './step-definitions.js';

/** The plans whose rows a union puts out, in order. A union among them gives its own instead, unless it is shared. */
export function membersOfUnion(union: LogicalPlan, shared: { has(plan: LogicalPlan): boolean }): LogicalPlan[] {
  return leavesOf(union, (plan) =>
    plan.op === 'union' && (plan === union || !shared.has(plan)) ? inputPlansOf(plan) : undefined,
  );
}

/** Binds a union. Columns match by name and meet in their common type, and are null in an input that lacks them. */
export function bindUnion(plans: readonly BoundPlan[]): BoundPlan {
  const undeclared = undeclaredInUnion(plans);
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
    const columns = new Map(passThrough(plan.schema));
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
  return withUndeclared({ op: 'union', inputs, schema }, undeclared);
}
