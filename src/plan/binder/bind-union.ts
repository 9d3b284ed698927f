import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { commonType } from '../../types/common-type.js';
import { meetingAdvice } from '../../types/conversion-advice.js';
import { type DataType, NULL, typeName } from '../../types/data-type.js';
import { constant } from '../bound/expressions.js';
import type { BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { blame } from '../logical/origins.js';
import type { LogicalPlan } from '../logical/plan.js';
import { leavesOf } from '../post-order.js';
import { convertExactly } from '../typing/operands.js';
import { undeclaredInUnion, withUndeclared } from './columns/undeclared-columns.js';

/** An input of a chain of unions. `addedBy` is the union that puts it after those before it. */
interface Member<Plan> {
  readonly plan: Plan;
  readonly addedBy: LogicalPlan;
}

/** Binds a union, and each input with `bindInput`. A union among those gives its own instead, unless it is shared. */
export async function bindUnions(
  union: LogicalPlan,
  shared: { has(plan: LogicalPlan): boolean },
  bindInput: (input: LogicalPlan) => Promise<BoundPlan>,
): Promise<BoundPlan> {
  const members = leavesOf<Member<LogicalPlan>>({ plan: union, addedBy: union }, ({ plan, addedBy }) =>
    plan.op === 'union' && (plan === union || !shared.has(plan))
      ? [{ plan: plan.input, addedBy }, ...plan.others.map((other) => ({ plan: other, addedBy: plan }))]
      : undefined,
  );
  const bound: Member<BoundPlan>[] = [];
  for (const { plan, addedBy } of members) bound.push({ plan: await bindInput(plan), addedBy });
  return unite(bound);
}

/** Columns match by name and meet in their common type, and are null in an input that lacks them. */
function unite(members: readonly Member<BoundPlan>[]): BoundPlan {
  const plans = members.map(({ plan }) => plan);
  const undeclared = undeclaredInUnion(plans);
  const types = new Map<string, DataType>();
  for (const { plan, addedBy } of members) {
    for (const { name, type } of plan.schema) {
      const before = types.get(name) ?? NULL;
      const common = commonType(before, type);
      if (!common) {
        const mixed = `${typeName(before)} and ${typeName(type)} in column ${quote(name)}`;
        const advice = meetingAdvice([`the ${typeName(before)}`, before], [`the ${typeName(type)}`, type]);
        throw blame(invalidPlan(`union() cannot mix ${mixed}. ${advice}`), addedBy);
      }
      types.set(name, common);
    }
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
