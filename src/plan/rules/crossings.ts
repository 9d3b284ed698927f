// How a condition on a step's result reads in terms of that step's input.

import type { DataType } from '../../types/data-type.js';
import { findType } from '../../types/nested-types.js';
import { isWithin, sizeOf } from '../bound/conditions.js';
import { argumentsOf, canFail, columnReference, expressionKey, replaceColumns } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, definitionsOf, passThrough } from '../bound/projections.js';
import { depthOf } from '../nodes/depth.js';
import { columnsOfReshaping } from '../nodes/reshaping.js';

/** The condition as it reads below a step, or undefined if it cannot go there. */
export type Crossing = (condition: BoundExpression) => BoundExpression | undefined;

/**
 * A condition that crosses a projection repeats the work of the columns it uses. Up to this many nodes that is cheap.
 * Without a bound, each step of `x: x + x` would double the condition.
 */
const MAX_INLINED_NODES = 64;
/** With more steps than this beneath it, such a condition would stop short of its scan, and repeat that work for nothing. */
const MAX_STEPS_BENEATH = 64;

/** Whether equal values are alike in every way. -0 equals 0, yet a cast to text tells them apart. */
export function equalsAreAlike(type: DataType): boolean {
  return !findType(type, ({ kind }) => kind === 'float');
}

export function crossingOf(step: BoundStep<'explode' | 'project' | 'aggregate' | 'window'>): Crossing {
  if (step.op === 'window') return acrossWindows(step);
  if (step.op === 'explode') {
    // Below, a condition also meets the rows that have no items.
    const cross = inline(passThrough(columnsOfReshaping(step).carried));
    return (condition) => (canFail(condition) ? undefined : cross(condition));
  }
  if (step.op === 'project')
    return inline(definitionsOf(step), depthOf(step.input) > MAX_STEPS_BENEATH ? 0 : MAX_INLINED_NODES);
  // A condition on the keys alone keeps or drops whole groups. Without keys there is a row even when no input is left.
  if (step.keys.length === 0) return () => undefined;
  const keys = step.keys.map((key, index): Definition => [step.schema[index]!.name, key]);
  return inline(keys.filter(([, key]) => equalsAreAlike(key.type)));
}

/** A condition on keys that all windows are partitioned by keeps or drops whole partitions. */
function acrossWindows({ windows }: BoundStep<'window'>): Crossing {
  const keys = windows.map(({ partitionBy }) => new Set(partitionBy.map(expressionKey)));
  const isKey = (node: BoundExpression): boolean =>
    equalsAreAlike(node.type) && keys.every((own) => own.has(expressionKey(node)));
  const isOfKeys = (node: BoundExpression): boolean =>
    isKey(node) || (node.op !== 'column' && argumentsOf(node).every(isOfKeys));
  return (condition) => (isOfKeys(condition) ? condition : undefined);
}

/** Conditions on a union as they read on one of its inputs, whose columns match by position. */
export function intoUnion(
  { schema }: BoundStep<'union'>,
  input: BoundPlan,
  conditions: readonly BoundExpression[],
): BoundExpression[] {
  const columns = new Map(schema.map(({ name }, position) => [name, columnReference(input.schema[position]!)]));
  return conditions.map((condition) => replaceColumns(condition, (name) => columns.get(name)!));
}

/** Rewrites a condition in terms of what its columns are computed from, unless it would grow past `maxNodes`. */
function inline(definitions: readonly Definition[], maxNodes = MAX_INLINED_NODES): Crossing {
  const known = new Map(definitions.map(([name, expression]) => [name, { expression, size: sizeOf(expression) }]));
  return (condition) => {
    if (!isWithin(condition, known)) return undefined;
    const inlinedSize = sizeOf(condition, (name) => known.get(name)!.size);
    if (inlinedSize > Math.max(sizeOf(condition), maxNodes)) return undefined;
    return replaceColumns(condition, (name) => known.get(name)!.expression);
  };
}
