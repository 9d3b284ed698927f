// A stream that ends before its first row never shows its columns. So that the steps after it give an empty result and
// not "no such column", it is assumed to have whichever columns they name.

import { quote } from '../errors.js';
import type { BoundPlan } from './bound.js';
import type { Demand } from './demand.js';
import { keepsUnmatched, type Side } from './joins.js';
import { childrenOf, type LogicalStep } from './logical.js';
import { invalidPlan } from './mistakes.js';
import { postOrder } from './post-order.js';
import { passThrough, project } from './projections.js';
import { type Field, namesOf, type Schema } from './types.js';

export function isAssumed({ type }: Field): boolean {
  return type.kind === 'null' && type.assumed !== undefined;
}

/**
 * The known columns of an input without rows, and a column of nulls for each other name that is asked for. A callback
 * that was never called is likely to have passed on the columns that it would have been `given`.
 */
export function assumeColumns(known: Schema, { named }: Demand, given: Schema = []): Schema {
  const [names, likely] = [namesOf(known), namesOf(given.filter((field) => !isAssumed(field)))];
  const assume = (name: string): Field => ({
    name,
    type: { kind: 'null', assumed: likely.has(name) ? 'likely' : 'named' },
    nullable: true,
  });
  return [...known, ...[...named].filter((name) => !names.has(name)).map(assume)];
}

/** Both sides of a join are asked for every name. A column that is only assumed must not hide the other side's. */
export function assumeOnce(
  { type, on, where, suffix }: Extract<LogicalStep, { op: 'join' }>,
  left: BoundPlan,
  right: BoundPlan,
  { named }: Demand,
): [left: BoundPlan, right: BoundPlan] {
  const [onLeft, onRight] = [namesOf(left.schema), namesOf(right.schema)];
  const suffixed = new Set([...onLeft].filter((name) => onRight.has(name)).map((name) => name + suffix));
  const conditions = postOrder(where ? [where] : [], childrenOf);

  function settle(side: Side, plan: BoundPlan, rivals: ReadonlySet<string>): BoundPlan {
    const isCertain = (name: string): boolean =>
      named.has(name + suffix) ||
      on.some((pair) => pair[side === 'left' ? 0 : 1] === name) ||
      conditions.some((node) => node.op === 'column' && node.side === side && node.name === name);
    const isStray = (field: Field): boolean =>
      isAssumed(field) && !isCertain(field.name) && (rivals.has(field.name) || suffixed.has(field.name));
    const doubtful = plan.schema.find(
      (field) => isStray(field) && field.type.kind === 'null' && field.type.assumed === 'likely',
    );
    if (doubtful && side === 'left' && keepsUnmatched(type, 'right')) {
      throw invalidPlan(
        `A callback on the left of join() gave no rows, so ${quote(doubtful.name)} may be its column or the right ` +
          "side's. Declare the callback's columns in its schema option, or rename the right side's.",
      );
    }
    return plan.schema.some(isStray)
      ? project(plan, passThrough(plan.schema.filter((field) => !isStray(field))))
      : plan;
  }
  const settledRight = settle('right', right, onLeft);
  return [settle('left', left, namesOf(settledRight.schema)), settledRight];
}
