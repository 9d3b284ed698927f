import { connect } from '../bind-expression.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../bound.js';
import { argumentsOf, canFail, columnsOf, replaceColumns } from '../expressions.js';
import { mapInputs } from '../inputs.js';
import { findType } from '../nested-types.js';
import { type Definition, definitionsOf } from '../projections.js';

/**
 * Conditions on their way down, in the order in which they apply. Each inner list came from one filter, and may be
 * evaluated together. A later list sees only the rows that passed the earlier ones.
 */
type Stages = readonly (readonly BoundExpression[])[];

/** The condition as it reads below a step, or undefined if it cannot go there. */
type Crossing = (condition: BoundExpression) => BoundExpression | undefined;

/**
 * A condition that crosses a projection repeats the work of the columns it uses. Up to this many nodes that is cheap.
 * Without a bound, each step of `x: x + x` would double the condition.
 */
const MAX_INLINED_NODES = 64;

/**
 * Splits conditions at their `and`s, and moves each part as near to its scan as it can go. A part that can fail is never
 * shown a row that would not have reached it.
 */
export function pushFilters(plan: BoundPlan): BoundPlan {
  return push(plan, []);
}

/** Pushes conditions that only save work, and cannot fail. Those that cannot get below the plan's last step are dropped. */
export function pushHints(plan: BoundPlan, conditions: readonly BoundExpression[]): BoundPlan {
  if (conditions.length === 0) return plan;
  const pushed = push(plan, [conditions]);
  return pushed.op === 'filter' && plan.op !== 'filter' ? pushed.input : pushed;
}

function push(plan: BoundPlan, stages: Stages): BoundPlan {
  switch (plan.op) {
    case 'scan':
      return { ...plan, filters: [...plan.filters, ...stages.flat()] };
    case 'filter':
      return push(plan.input, [conjunctsOf(plan.condition), ...stages]);
    case 'sort':
      if (plan.limit !== undefined) return applyFilters({ ...plan, input: push(plan.input, []) }, stages);
      return { ...plan, input: push(plan.input, stages) };
    case 'project':
    case 'aggregate': {
      const { below, above } = divide(
        stages,
        plan.op === 'project' ? inline(definitionsOf(plan)) : acrossGrouping(plan),
      );
      return applyFilters({ ...plan, input: push(plan.input, below) }, above);
    }
    default:
      return applyFilters(
        mapInputs(plan, (input) => push(input, [])),
        stages,
      );
  }
}

function conjunctsOf(condition: BoundExpression): BoundExpression[] {
  if (condition.op === 'and') return condition.args.flatMap(conjunctsOf);
  return condition.op === 'literal' && condition.value === true ? [] : [condition];
}

function divide(stages: Stages, cross: Crossing): { below: Stages; above: Stages } {
  let someStayed = false;
  const divided = stages.map((conditions) => {
    const below: BoundExpression[] = [];
    const above: BoundExpression[] = [];
    for (const condition of conditions) {
      // An earlier condition that stays behind may be what keeps this one from failing.
      const crossed = someStayed && canFail(condition) ? undefined : cross(condition);
      if (crossed) below.push(crossed);
      else above.push(condition);
      someStayed ||= !crossed;
    }
    return { below: below.flatMap(conjunctsOf), above };
  });
  return { below: divided.map(({ below }) => below), above: divided.map(({ above }) => above) };
}

function applyFilters(plan: BoundPlan, stages: Stages): BoundPlan {
  return stages
    .filter((conditions) => conditions.length > 0)
    .reduce<BoundPlan>(
      (input, conditions) => ({ op: 'filter', input, schema: input.schema, condition: connect('and', conditions) }),
      plan,
    );
}

/** A condition on the keys alone keeps or drops whole groups. */
function acrossGrouping({ keys, schema }: BoundStep<'aggregate'>): Crossing {
  // Without keys there is a result row even when no input row is left.
  if (keys.length === 0) return () => undefined;
  // -0 and 0 share a group, yet a cast to text tells them apart.
  const exactKeys = keys
    .map((key, index): Definition => [schema[index]!.name, key])
    .filter(([, key]) => !findType(key.type, ({ kind }) => kind === 'float'));
  return inline(exactKeys);
}

/** Rewrites a condition in terms of what its columns are computed from. */
function inline(definitions: readonly Definition[]): Crossing {
  const known = new Map(definitions.map(([name, expression]) => [name, { expression, size: sizeOf(expression) }]));
  return (condition) => {
    if (![...columnsOf(condition)].every((name) => known.has(name))) return undefined;
    const inlinedSize = sizeOf(condition, (name) => known.get(name)!.size);
    if (inlinedSize > Math.max(sizeOf(condition), MAX_INLINED_NODES)) return undefined;
    return replaceColumns(condition, (name) => known.get(name)!.expression);
  };
}

function sizeOf(expression: BoundExpression, sizeOfColumn: (name: string) => number = () => 1): number {
  if (expression.op === 'column') return sizeOfColumn(expression.name);
  return argumentsOf(expression).reduce((size, argument) => size + sizeOf(argument, sizeOfColumn), 1);
}
